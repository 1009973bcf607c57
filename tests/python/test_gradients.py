"""Derivatives and vmap, as Python spells them."""

import pickle
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import kiln
from kiln import grad, hessian, jacobian, jvp, value_and_grad, vjp, vmap
from support import settled_live_bytes

Layer = namedtuple("Layer", "w b")
X = np.array([0.5, 1.0, 2.0])


def close(got, expected):
    assert isinstance(got, kiln.Array)
    assert got.shape == np.shape(expected)
    np.testing.assert_allclose(np.asarray(got), expected, rtol=1e-9)


def cubes(x):
    return (x * x * x).sum()


def test_a_gradient_is_nested_as_its_argument_is():
    def loss(model, x, *, scale):
        return scale * (model["layer"].w * x + model["layer"].b).sum()

    model = {"layer": Layer(kiln.ones(3), 0.5), "unused": [kiln.ones(2), None]}
    value, (of_model, of_x) = value_and_grad(loss, (0, 1))(model, X, scale=2)
    close(value, 10), close(of_x, [2, 2, 2]), close(of_model["unused"][0], [0, 0])
    close(of_model["layer"].w, 2 * X), close(of_model["layer"].b, 6)
    assert of_model["unused"][1] is None


def test_derivatives_compose():
    close(grad(grad(grad(kiln.sin)))(0.3), -np.cos(0.3))
    close(grad(lambda x: x * grad(lambda y: x + y)(1.0))(1.0), 1)
    close(jvp(grad(cubes), (X,), (X,))[1], 6 * X * X)
    close(vmap(grad(cubes))(np.stack([X, 2 * X])), [3 * X * X, 12 * X * X])
    close(grad(lambda x: vmap(cubes)(x).sum())(X), 3 * X * X)


def test_auxiliary_results_come_back_as_ordinary_arrays():
    def f(x):
        return cubes(x), {"double": 2 * x, "name": "f"}

    for aux in (
        grad(f, has_aux=True)(X)[1],
        value_and_grad(f, has_aux=True)(X)[0][1],
        jvp(f, [X], [X], has_aux=True)[2],
        vjp(f, X, has_aux=True)[2],
        jacobian(f, has_aux=True)(X)[1],
        hessian(f, has_aux=True)(X)[1],
    ):
        close(aux["double"], 2 * X)
        assert aux["name"] == "f"
    close(grad(lambda x: jvp(f, [x], [x], has_aux=True)[2]["double"].sum())(X), [2, 2, 2])


def test_jvp_and_vjp_take_nested_directions():
    def f(pair, n):
        return {"product": pair[0] * pair[1] * n, "first": pair[0]}

    _, tangent = jvp(f, ((X, X), 2), ((X, None), None))
    close(tangent["product"], 2 * X * X), close(tangent["first"], X)
    outputs, pull_back = vjp(f, (X, X), 2)
    close(outputs["product"], 2 * X * X)
    for scale in 1, 3:
        (of_a, of_b), of_n = pull_back({"first": scale * X, "product": None})
        close(of_a, scale * X), close(of_b, 0 * X)
        assert of_n is None
    with pytest.raises(TypeError, match="cotangent should be a dict"):
        pull_back((X, X))
    with pytest.raises(ValueError, match=r"shape \(2,\)"):
        pull_back({"first": X[:2], "product": X})


def test_jacobians_and_hessians_have_a_block_for_each_pair():
    blocks = jacobian(lambda x, s: {"scaled": x * s, "sum": x.sum()}, (0, 1))(X, 2.0)
    close(blocks["scaled"][0], 2 * np.eye(3)), close(blocks["scaled"][1], X), close(blocks["sum"][1], 0)
    blocks = hessian(lambda p: cubes(p["x"]) * p["s"])({"x": X, "s": 2.0})
    close(blocks["x"]["x"], np.diag(12 * X)), close(blocks["s"]["x"], 3 * X * X), close(blocks["s"]["s"], 0)


def test_complex_functions_must_be_promised_holomorphic():
    close(grad(lambda z: z * z, holomorphic=True)(1 + 2j), 2 + 4j)
    with pytest.raises(TypeError, match="holomorphic"):
        grad(lambda z: z * z)(1 + 2j)


def test_a_function_may_branch_print_and_write(capsys):
    def f(x):
        print(x, f"{x[0]:.1f}", float(x[1]))
        x[::2] *= 2
        x.reshape(3, 1)[1] += x[0]
        return cubes(x) if x[0] > 0 else x.sum()

    x = kiln.asarray(X)
    close(grad(f)(x), [6 + 24, 12, 96]), close(x, X), close(grad(f)(-x), [4, 1, 2])
    assert "0.5 1.0" in capsys.readouterr().out


@pytest.mark.parametrize(
    "leak", [np.asarray, np.spacing, np.from_dlpack, np.sort_complex, lambda x: np.array([x, x])]
)
def test_numpy_cannot_take_a_derivative_away(leak):
    with pytest.raises(TypeError, match="stop_gradient"):
        grad(lambda x: (x * leak(x[1:])).sum())(X)
    close(grad(lambda x: (x * np.asarray(kiln.stop_gradient(x)) * np.asarray(x > 0)).sum())(X), X)
    close(grad(lambda x: (X * x + x @ np.eye(3)).sum())(X), X + 1)


def on_another_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


@pytest.mark.parametrize(
    "leak",
    [
        lambda x: kiln.linspace(x[0], x[1], 3),
        lambda x: kiln.arange(x[0], 3.0),
        lambda x: kiln.linalg.vector_norm(X, ord=x[2]),
        lambda x: np.asarray(x[x > 0]),
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: on_another_thread(np.asarray, x),
    ],
)
def test_nor_can_a_plain_parameter_or_another_thread(leak):
    with pytest.raises(TypeError, match="stop_gradient"):
        grad(lambda x: (x * leak(x)).sum())(X)


def test_a_traced_function_may_explain_but_not_record():
    def f(x):
        assert "multiply" in kiln.explain(x * x)
        return kiln.record(lambda y: y * x, X)(X).sum()

    with pytest.raises(ValueError, match="cannot record"):
        grad(f)(X)


def test_shared_memory_cannot_hold_a_derivative():
    shared = kiln.asarray(np.zeros(3), copy=False)
    with pytest.raises(ValueError, match="wrapped or lent"):
        grad(lambda x: shared.__iadd__(x).sum())(kiln.asarray(X, device="cpu"))


def test_a_custom_rule_is_never_passed_by():
    def scaled_by(factor):
        f = kiln.custom_vjp(lambda x: x * factor)
        f.defvjp(lambda x: (f(x), None), lambda _, g: (g * factor,))
        return f

    for loss in lambda x: scaled_by(x)(x + 1).sum(), lambda x: vmap(lambda y: scaled_by(y)(y + 1))(x).sum():
        with pytest.raises(ValueError, match="not among the arguments"):
            grad(loss)(X)
    with pytest.raises(ValueError, match="on the thread"):
        grad(lambda x: on_another_thread(scaled_by(2), x).sum())(X)
    close(grad(lambda x: vmap(lambda y, k: scaled_by(k)(y))(x, X).sum())(X), X)


def test_bad_calls_are_refused():
    for error, message, call in (
        (TypeError, "int", lambda: grad(cubes)(3)),
        (TypeError, "int64", lambda: jacobian(cubes)(kiln.arange(3))),
        (ValueError, r"shape \(3,\)", lambda: grad(kiln.sin)(X)),
        (TypeError, "has_aux", lambda: grad(lambda x: (x.sum(), x))(X)),
        (TypeError, "pair", lambda: grad(cubes, has_aux=True)(X)),
        (TypeError, "argnums", lambda: grad(cubes, 1)(X)),
        (TypeError, "str", lambda: grad(cubes)({"name": "x"})),
        (ValueError, "positions", lambda: vmap(kiln.add)(X, X[:2])),
        (ValueError, "no one value", lambda: vmap(float)(X)),
        (TypeError, "in_axes", lambda: vmap(kiln.add, (0,))(X, X)),
        (ZeroDivisionError, "zero", lambda: hessian(lambda x: 1 / 0)(X)),
    ):
        with pytest.raises(error, match=message):
            call()


def test_vmap_takes_nested_axes():
    m = np.arange(6.0).reshape(2, 3)

    def f(pair, name, *, shift):
        return {"each": pair["a"] * pair["b"] + shift, "same": pair["b"] * len(name)}

    out = vmap(f, ({"a": -1, "b": None}, None), {"each": 1, "same": None})(
        {"a": m, "b": kiln.ones(2)}, "ab", shift=X
    )
    close(out["each"], m + X), close(out["same"], [2, 2])
    close(vmap(vmap(kiln.multiply, (None, 0)), (0, None))(X, X), np.outer(X, X))
    close(vmap(lambda at, x: x[at : at + 2].sum() + x[at], (0, None))(np.arange(2), kiln.asarray(X)), [2, 4])
    close(vmap(cubes)(np.zeros((0, 3))), np.zeros(0))


def test_a_custom_rule_serves_every_mode_and_order():
    @partial(kiln.custom_vjp, nondiff_argnums=(1,))
    def sine(x, scale=1):
        return kiln.sin(x)

    sine.defvjp(lambda x, scale: (sine(x, scale), x), lambda scale, x, g: (scale * g * kiln.cos(x),))
    close(sine(kiln.asarray(X)), np.sin(X))
    close(grad(sine)(0.5, scale=3), 3 * np.cos(0.5))
    close(grad(grad(sine))(0.5, 3), -3 * np.sin(0.5))
    close(grad(grad(lambda x: sine(x, 3) ** 2))(0.5), 18 * np.cos(0.5) ** 2 - 6 * np.sin(0.5) ** 2)
    close(jvp(partial(sine, scale=3), (X,), (X,))[1], 3 * X * np.cos(X))
    close(grad(lambda x: vmap(sine, (0, None))(x, 3).sum())(X), 3 * np.cos(X))


def test_a_custom_function_may_use_numpy():
    f = kiln.custom_vjp(lambda x, y: np.sinh(np.asarray(x)) + y)
    with pytest.raises(TypeError, match="defvjp"):
        grad(f)(1.0, 1.0)
    f.defvjp(lambda x, y: (f(x, y), np.cosh(np.asarray(x))), lambda slope, g: (g * slope, None))
    close(grad(f)(1.0, 1.0), np.cosh(1)), close(grad(f, 1)(1.0, 1.0), 0)
    with pytest.raises(TypeError, match="stop_gradient"):
        grad(grad(f))(1.0, 1.0)


def test_a_checkpoint_changes_no_value():
    inner = kiln.checkpoint(lambda p, n: {"y": kiln.sin(p[0] * p[1]) * n})
    close(inner((kiln.asarray(X), 1), 2)["y"], 2 * np.sin(X))
    close(grad(lambda x: inner((x, x), 2)["y"].sum())(X), 4 * X * np.cos(X * X))


def test_gradients_and_loops_nest():
    def power(x):
        return kiln.loop(lambda y, x: y * x, 11, x, x).sum()

    def root(a):
        return kiln.loop_while(lambda x: abs(x * x - a) > 1e-13, lambda x: (x + a / x) / 2, a)

    close(grad(power)(X), 12 * X**11)
    close(hessian(power)(X), np.diag(132 * X**10))
    close(grad(lambda xs: kiln.scan(lambda s, x: (s * x, s), 1.0, xs)[1].sum())(X), [2, 0.5, 0])
    close(grad(root)(2.0), 0.5 / 2**0.5), close(vmap(root)(X), X**0.5)
    descend = partial(kiln.loop, lambda x: x - 0.1 * grad(lambda y: (y * y).sum())(x), 20)
    close(descend(X), X * 0.8**20), close(grad(lambda x: descend(x).sum())(X), np.full(3, 0.8**20))
    close(kiln.record(grad(power))(X), 12 * X**11), close(grad(kiln.record(cubes))(X), 3 * X * X)


def test_threads_differentiate_side_by_side_and_leave_nothing_behind():
    before = settled_live_bytes()
    with ThreadPoolExecutor(3) as pool:
        got = list(pool.map(lambda n: grad(cubes)(n * X).tolist(), range(12)))
    assert got == [(3 * (n * X) ** 2).tolist() for n in range(12)]
    vjp(cubes, X)[1](1.0)
    assert settled_live_bytes() == before


def test_a_deep_network_computes_its_activations_again_for_the_gradient():
    layers, x = (
        12,
        kiln.random.default_rng(1).standard_normal((1 << 12, 64), dtype=kiln.float32).astype(kiln.bfloat16),
    )
    w = kiln.eye(64, dtype=kiln.bfloat16)
    kiln.eval(x, w)

    def loss(x):
        for _ in range(layers):
            x = kiln.nn.silu(x @ w)
        return x.astype(kiln.float32).sum()

    step = kiln.record(kiln.grad(loss), x)
    before = kiln.stats()["allocated_bytes"]
    kiln.eval(step(x))
    assert kiln.stats()["allocated_bytes"] - before < 6 * layers * x.nbytes  # a CPU's products are float32


def test_the_slopes_of_expit_keep_their_digits_in_both_tails():
    x = np.array([-80, -20, -1, 0, 1, 20, 80], np.float32)
    slope = kiln.grad(lambda x: kiln.expit(x).sum())
    expected = 1 / (2 * np.cosh(x.astype(np.float64) / 2)) ** 2
    np.testing.assert_allclose(slope(kiln.asarray(x)), expected, rtol=1e-5)
    np.testing.assert_allclose(
        kiln.grad(lambda x: slope(x).sum())(kiln.asarray(x)), -np.tanh(x / 2) * expected, rtol=1e-5
    )


def test_the_gradient_of_a_delay_equation_takes_no_more_kernels_for_more_steps():
    def compiles(steps):
        def final(x):
            history = [x] * 17
            for _ in range(steps):
                history = [*history[1:], history[-1] * 0.9 + 0.2 * history[0] / (1 + history[0] ** 10)]
            return history[-1].sum()

        before = kiln.stats()["compiles"]
        kiln.eval(
            kiln.grad(final)(
                kiln.linspace(0.5, 1.0, 3000, dtype=kiln.float32) + kiln.asarray(np.zeros(3000, np.float32))
            )
        )
        return kiln.stats()["compiles"] - before

    compiles(300)
    assert compiles(900) < 30
