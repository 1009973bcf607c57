"""Times the gradients of gradient_losses.py's functions, beside PyTorch's and JAX's."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import loops
import peers
from gradient_losses import Row, edges, sparse_attention
from loop_steps import Arrays, repeat
from loops import Runner
from timing import Result, seconds_side_by_side, seconds_to_warm

import kiln

Function = Callable[..., Any]


def extended(library: Any, **more: Function) -> Any:
    return SimpleNamespace(**vars(library) | more)


def gradient_of(row: Row, grad: Function, xp: Any) -> Callable[..., Arrays]:
    return grad(partial(row.step, xp), tuple(range(row.varied)))


def attention_by_edges(xp: Any, rows: Any, columns: Any, fold: Function, q: Any, k: Any, v: Any) -> Any:
    """As the libraries for graph networks have it. `fold` takes each row's sum, or its constant maximum."""
    scores = xp.sum(q[rows] * k[columns], axis=1) / q.shape[1] ** 0.5
    powers = xp.exp(scores - fold(scores, "max")[rows])
    return fold((powers / fold(powers, "sum")[rows])[:, None] * v[columns], "sum")


def kiln_attention(nodes: int, device: str) -> Function:
    rows, columns = (kiln.asarray(each, device=device) for each in edges(nodes))
    return partial(kiln.sparse.attention, kiln.sparse.from_coo(rows, columns, 1.0, (nodes, nodes)))


def torch_attention(torch: Any, nodes: int, on_gpu: bool) -> Function:
    rows, columns = (torch.tensor(each, device="cuda" if on_gpu else "cpu").long() for each in edges(nodes))

    def fold(x: Any, how: str) -> Any:
        zeros = x.new_zeros((nodes, *x.shape[1:]))
        if how == "sum":
            return zeros.index_add(0, rows, x)
        return zeros.scatter_reduce(0, rows, x.detach(), "amax", include_self=False)

    return partial(attention_by_edges, loops.torch_namespace(torch), rows, columns, fold)


def jax_attention(jax: Any, nodes: int) -> Function:
    rows, columns = edges(nodes)

    def fold(x: Any, how: str) -> Any:
        if how == "sum":
            return jax.ops.segment_sum(x, rows, nodes, indices_are_sorted=True)
        return jax.ops.segment_max(jax.lax.stop_gradient(x), rows, nodes, indices_are_sorted=True)

    return partial(attention_by_edges, jax.numpy, rows, columns, fold)


def with_graph(xp: Any, row: Row, attention: Callable[[int], Function]) -> Any:
    """The graph is built before anything is timed."""
    return extended(xp, attend=attention(row.shapes[0][0])) if row.step is sparse_attention else xp


def kiln_on(device: str, name: str = "kiln") -> Runner:
    """`kiln` has Python's loop inside the function, and `kiln.loop` its own."""
    run = kiln.loop if name == "kiln.loop" else repeat
    xp = extended(kiln, loop=lambda step, *rest: run(partial(step, kiln), *rest))

    def program(row: Row) -> Callable[..., Arrays]:
        own = with_graph(xp, row, partial(kiln_attention, device=device))
        return peers.evaluating(gradient_of(row, kiln.grad, own))

    return replace(loops.kiln_on(device), name=name, program=program)


def torch_namespace(torch: Any, row: Row, on_gpu: bool) -> Any:
    return with_graph(loops.torch_namespace(torch), row, partial(torch_attention, torch, on_gpu=on_gpu))


def by_autograd(torch: Any, row: Row, on_gpu: bool, prepare_step: Function) -> Callable[..., Arrays]:
    plain = torch_namespace(torch, row, on_gpu)
    xp = extended(plain, loop=lambda step, *rest: repeat(partial(prepare_step(step), plain), *rest))

    def gradient(*arrays: Any) -> Arrays:
        varied = [array.detach().requires_grad_() for array in arrays[: row.varied]]
        return torch.autograd.grad(row.step(xp, *varied, *arrays[row.varied :]), varied)

    return gradient


def torch_peer(on_gpu: bool) -> Runner:
    torch = importlib.import_module("torch")
    return replace(
        loops.torch_peer(on_gpu), program=lambda row: by_autograd(torch, row, on_gpu, lambda step: step)
    )


def compiled_torch_peer(on_gpu: bool) -> Runner:
    torch = importlib.import_module("torch")
    compiled = cache(partial(torch.compile, dynamic=False))

    def program(row: Row) -> Callable[..., Arrays]:
        if row.steps > 1:  # unrolled, it would take many minutes to compile
            return by_autograd(torch, row, on_gpu, compiled)
        return compiled(gradient_of(row, torch.func.grad, torch_namespace(torch, row, on_gpu)))

    return replace(loops.torch_peer(on_gpu), name="torch.compile", program=program)


def jax_peer(on_gpu: bool) -> Runner:
    jax = importlib.import_module("jax")

    def loop(step: Function, steps: int, *arrays: Any) -> Arrays:
        return loops.jax_loop(jax, partial(step, jax.numpy), steps, *arrays)

    def program(row: Row) -> Callable[..., Arrays]:
        xp = with_graph(extended(jax.numpy, loop=loop), row, partial(jax_attention, jax))
        compiled: Callable[..., Arrays] = jax.jit(gradient_of(row, jax.grad, xp))
        return compiled

    return replace(loops.jax_peer(on_gpu), program=program)


PEERS = {"torch": torch_peer, "torch.compile": compiled_torch_peer, "jax.jit": jax_peer}


def installed_peers(on_gpu: bool, left_out: list[str]) -> list[Runner]:
    return peers.installed([make for name, make in PEERS.items() if name not in left_out], on_gpu)


def reference_for(device: str) -> Runner:
    """Who computes the expected gradients in float64: PyTorch, or without it Kiln."""
    return [*peers.installed([torch_peer], device.startswith("cuda")), kiln_on(device)][0]


def time_row(row: Row, device: str, others: list[Runner], reference: Runner) -> Result:
    inputs, contenders = loops.host_inputs(row), {}
    expected = loops.in_float64(row, reference, inputs)
    for name in ["kiln", "kiln.loop"] if row.steps > 1 else ["kiln"]:
        ours = kiln_on(device, name)
        start = ours.starter(row, inputs)
        loops.check(row, start(), reference, expected)
        contenders[name] = start, ours.wait
    del expected
    figures = {"launches a step": loops.launches_per_step(row, start, device)}
    contenders |= loops.contenders_among(others, row, inputs)
    return Result(row.name, seconds_side_by_side(contenders, seconds_to_warm(device != "cpu")), None, figures)
