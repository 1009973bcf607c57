"""Times the programs of loop_steps.py: as Kiln's plain loop, through kiln.loop, and as each peer would."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import peers
from loop_steps import Arrays, Row, repeat
from timing import Contender, Result, is_kiln, seconds_side_by_side, seconds_to_warm

import kiln

PLAIN_RATIO = "plain ratio"  # the plain loop against the peers that also go step by step


@dataclass(frozen=True)
class Runner:
    name: str
    program: Callable[[Row], Callable[..., Arrays]]  # all of a row's steps, as a function of its inputs
    copy_in: Callable[[Any, str], Any]  # from the host, to the named type
    wait: Callable[[Any], Any]

    def starter(self, row: Row, inputs: list[Any]) -> Callable[[], Arrays]:
        """Steps that write to their inputs go on from where they were, which keeps their values finite."""
        return partial(self.program(row), *(self.copy_in(a, row.dtype) for a in inputs))


def stepwise(xp: Any) -> Callable[[Row], Callable[..., Arrays]]:
    return lambda row: partial(repeat, partial(row.step, xp), row.steps)


def kiln_on(device: str) -> Runner:
    def copy_in(host: Any, dtype: str) -> kiln.Array:
        """Converts on the CPU, so that a GPU has compiled nothing before a first run."""
        array = kiln.asarray(kiln.astype(kiln.asarray(host.copy(), device="cpu"), dtype), device=device)
        kiln.eval(array)
        return array

    plain = stepwise(kiln)
    return Runner(
        "kiln", lambda row: peers.evaluating(plain(row)), copy_in, lambda _: kiln.synchronize(device)
    )


def kiln_loop_on(device: str) -> Runner:
    def program(row: Row) -> Callable[..., Arrays]:
        return peers.evaluating(partial(kiln.loop, partial(row.step, kiln), row.steps))

    return replace(kiln_on(device), name="kiln.loop", program=program)


def numpy_peer(_: bool) -> Runner:
    return Runner("numpy", stepwise(np), np.array, lambda _: None)


def torch_namespace(torch: Any) -> Any:
    same = "abs clip exp fft floor imag int64 log maximum real reshape round sqrt tanh where"
    return SimpleNamespace(
        **{name: getattr(torch, name) for name in same.split()},
        add=SimpleNamespace(at=lambda x, positions, values: x.index_add_(0, positions, values)),
        astype=lambda x, dtype: x.to(dtype),
        concat=lambda parts, axis: torch.cat(parts, axis),
        cumsum=lambda x, axis: torch.cumsum(x, axis),
        max=lambda x, axis, keepdims=False: torch.amax(x, axis, keepdims),
        mean=lambda x, axis=None, keepdims=False: x.mean() if axis is None else x.mean(axis, keepdims),
        min=lambda x, axis: torch.amin(x, axis),
        roll=lambda x, shift, axis: torch.roll(x, shift, axis),
        squeeze=lambda x, axis: torch.squeeze(x, axis),
        stack=lambda parts, axis=0: torch.stack(parts, axis),
        sum=lambda x, axis=None, keepdims=False: x.sum() if axis is None else x.sum(axis, keepdims),
    )


def torch_peer(on_gpu: bool) -> Runner:
    torch = importlib.import_module("torch")
    return Runner(
        "torch",
        stepwise(torch_namespace(torch)),
        lambda host, dtype: torch.tensor(host, device="cuda" if on_gpu else "cpu").to(getattr(torch, dtype)),
        lambda _: torch.cuda.synchronize() if on_gpu else None,
    )


def compiled_torch_peer(on_gpu: bool) -> Runner:
    torch, eager = importlib.import_module("torch"), torch_peer(on_gpu)
    xp = torch_namespace(torch)

    def program(row: Row) -> Callable[..., Arrays]:
        return partial(repeat, partial(torch.compile(row.step, dynamic=False), xp), row.steps)

    return Runner("torch.compile", program, eager.copy_in, eager.wait)


def jax_loop(jax: Any, step: Callable[..., Arrays], steps: int, *arrays: Any) -> Arrays:
    carried = len(jax.eval_shape(step, *arrays))
    fixed = arrays[carried:]
    return jax.lax.fori_loop(0, steps, lambda _, state: step(*state, *fixed), arrays[:carried])


def jax_peer(on_gpu: bool) -> Runner:
    jax = importlib.import_module("jax")
    jax.config.update("jax_default_matmul_precision", "highest")  # or a GPU rounds the factors to TF32
    device = jax.devices("gpu" if on_gpu else "cpu")[0]

    def program(row: Row) -> Callable[..., Arrays]:
        step = partial(row.step, jax.numpy)
        return jax.jit(partial(jax_loop, jax, step, row.steps) if row.steps > 1 else step)

    def copy_in(host: Any, dtype: str) -> Any:
        return jax.device_put(host, device).astype(getattr(jax.numpy, dtype))

    return Runner("jax.jit", program, copy_in, jax.block_until_ready)


PEERS = {"numpy": numpy_peer, "torch": torch_peer, "torch.compile": compiled_torch_peer, "jax.jit": jax_peer}


def installed_peers(on_gpu: bool, left_out: list[str]) -> list[Runner]:
    unwanted = [*left_out, "numpy"] if on_gpu else left_out
    return peers.installed([make for name, make in PEERS.items() if name not in unwanted], on_gpu)


def reference_for(device: str) -> Runner:
    """Who computes the expected results. NumPy would take minutes at a GPU's sizes."""
    return peers.installed([torch_peer, numpy_peer] if device.startswith("cuda") else [numpy_peer], True)[0]


def host_inputs(row: Row) -> list[Any]:
    """In float32, with values that the row's type holds exactly."""
    generator, (low, high) = np.random.default_rng(1), row.bounds
    inputs = [
        np.asarray(generator.random(shape, dtype=np.float32) * (high - low) + low) for shape in row.shapes
    ]
    if row.dtype == "bfloat16":
        return [(a.view(np.uint32) & np.uint32(0xFFFF0000)).view(np.float32) for a in inputs]
    return inputs


def in_float64(row: Row, reference: Runner, inputs: list[Any]) -> Arrays:
    return reference.program(row)(*(reference.copy_in(a, "float64") for a in inputs))


def check(row: Row, results: Arrays, reference: Runner, expected: Arrays) -> None:
    for ours, wanted in zip(results, expected, strict=True):
        got = reference.copy_in(
            np.array(kiln.astype(ours, "float32") if ours.dtype == kiln.bfloat16 else ours), "float64"
        )
        error = float(((got - wanted) ** 2).sum() / (wanted**2).sum()) ** 0.5
        if not error < row.tolerance:
            raise ArithmeticError(f"Kiln's result is wrong by {error:.2g}")


def launches_per_step(row: Row, start: Callable[[], Arrays], device: str) -> float:
    kiln.synchronize(device)
    before = kiln.stats(device)["launches"]
    start()
    kiln.synchronize(device)
    return (kiln.stats(device)["launches"] - before) / row.steps


def contenders_among(others: list[Runner], row: Row, inputs: list[Any]) -> dict[str, Contender]:
    """The peers that can run the row."""
    contenders = {}
    for peer in others:
        try:
            theirs = peer.starter(row, inputs)
            peer.wait(theirs())
            contenders[peer.name] = theirs, peer.wait
        except Exception as error:  # each compiler has its own kinds
            print(f"{row.name}: skipping {peer.name}: {error!r:.300}", file=sys.stderr)
    return contenders


def time_row(row: Row, device: str, others: list[Runner], reference: Runner) -> Result:
    inputs, ours = host_inputs(row), kiln_on(device)
    start, expected = ours.starter(row, inputs), in_float64(row, reference, inputs)
    check(row, start(), reference, expected)
    contenders = {ours.name: (start, ours.wait)}
    if row.steps > 1:
        looped = kiln_loop_on(device)
        contenders[looped.name] = looped.starter(row, inputs), looped.wait
        check(row, contenders[looped.name][0](), reference, expected)
    del expected
    contenders |= contenders_among(others, row, inputs)
    seconds = seconds_side_by_side(contenders, seconds_to_warm(device != "cpu"))
    figures = {"launches a step": launches_per_step(row, start, device)}
    if stepwise_times := [t for name, t in seconds.items() if not is_kiln(name) and name != "jax.jit"]:
        figures = {PLAIN_RATIO: min(stepwise_times) / seconds["kiln"]} | figures
    return Result(row.name, seconds, None, figures)
