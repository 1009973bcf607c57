"""Libraries that were written for NumPy's arrays, given Kiln's."""

import einops.array_api
import matplotlib.figure
import matplotlib.path
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import scipy.ndimage
import scipy.sparse
import sklearn
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier

import kiln
from support import assert_close, assert_same


@pytest.fixture
def a():
    return np.random.default_rng(0).normal(size=(12, 6))


@pytest.mark.parametrize(
    "operation",
    [
        lambda d: d.mean("x"),
        lambda d: d.sum(),
        lambda d: d.std("y", ddof=1),
        lambda d: d.max("y"),
        lambda d: d.median("x"),
        lambda d: d.argmin("y"),
        lambda d: d.count("x"),
        lambda d: d.cumsum("x"),
        lambda d: d.where(d > 0),
        lambda d: d.where(d > 0, -1).fillna(2).T,
        lambda d: d.rolling(x=3).mean(),
        lambda d: d.rolling(y=3, center=True, min_periods=1).max(),
        lambda d: np.sin(d) - d.mean("y"),
        lambda d: xr.concat([d, d.isel(x=[0, 2])], "x"),
    ],
)
def test_xarray(a, operation):
    a[3, 4] = np.nan
    ours, theirs = (operation(xr.DataArray(x, dims=("x", "y"))) for x in (kiln.asarray(a), a))
    assert ours.dims == theirs.dims
    assert_close(ours.data, theirs.data, atol=1e-14)


@pytest.mark.parametrize(
    ("name", "arguments", "extents"),
    [
        ("rearrange", ["(a b) c -> b (c a)"], {"b": 3}),
        ("reduce", ["(a b) c -> c a", "mean"], {"b": 4}),
        ("repeat", ["a c -> a (r c)"], {"r": 2}),
    ],
)
def test_einops(a, name, arguments, extents):
    ours = getattr(einops.array_api, name)(kiln.asarray(a), *arguments, **extents)
    assert_close(ours, getattr(einops, name)(a, *arguments, **extents), atol=1e-14)


@pytest.mark.parametrize(
    "operation",
    [
        lambda a, x: pd.Series(a[:, 0]) + x[:, 1],
        lambda a, x: x[:, 1] * pd.Series(a[:, 0]),
        lambda a, x: pd.Series(a[:, 0]) > x[:, 1],
        lambda a, x: pd.Series(a[:, 0]) / x.max(),
        lambda a, x: pd.DataFrame(a) - x[0],
        lambda a, x: pd.DataFrame(a) * pd.DataFrame(x),
        lambda a, x: pd.DataFrame(x).sum(),
        lambda a, x: pd.DataFrame({"p": x[:, 0], "q": x[:, 1]}),
        lambda a, x: pd.Series(x[:, 0]) ** 2,
    ],
)
def test_pandas(a, operation):
    ours, theirs = operation(a, kiln.asarray(a)), operation(a, a)
    assert type(ours) is type(theirs)
    np.testing.assert_allclose(ours.to_numpy(), theirs.to_numpy(), rtol=1e-14, strict=True)


@pytest.mark.parametrize(
    "draw",
    [
        lambda axes, x: axes.plot(x[:, 0], x[:, 1:3]),
        lambda axes, x: axes.scatter(x[:, 0], x[:, 1], c=x[:, 2], s=abs(x[:, 3]) * 30),
        lambda axes, x: axes.imshow(x, vmin=x.min(), vmax=x.max()),
        lambda axes, x: axes.hist(x),
        lambda axes, x: axes.bar(x[:, 0], x[:, 1], yerr=abs(x[:, 2])),
        lambda axes, x: axes.contourf(x),
        lambda axes, x: axes.pcolormesh(x),
        lambda axes, x: axes.quiver(x, -x),
        lambda axes, x: axes.fill_between(x[:, 0], x[:, 1], x[:, 2]),
    ],
)
def test_matplotlib(a, draw):
    def pixels(x):
        figure = matplotlib.figure.Figure(figsize=(1, 1))
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        draw(axes, x)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.array(canvas.buffer_rgba())

    np.testing.assert_array_equal(pixels(kiln.asarray(a)), pixels(a))


@pytest.mark.parametrize("estimator", [KMeans(3, random_state=0), KNeighborsClassifier(3)])
def test_scikit_learn(a, estimator):
    labels = np.arange(len(a)) % 3
    ours = sklearn.clone(estimator).fit(kiln.asarray(a), kiln.asarray(labels)).predict(kiln.asarray(a))
    assert_same(kiln.asarray(ours), sklearn.clone(estimator).fit(a, labels).predict(a))


@pytest.fixture
def frame():
    return pd.DataFrame({"p": [1.0, 2, 4], "q": [3.0, 1, None]}, index=[2, 0, 1])


@pytest.mark.parametrize(
    "operation",
    [
        lambda xp, f: xp.std(f, axis=0),
        lambda xp, f: f.q - xp.mean(f.q),
        lambda xp, f: f.groupby(f.p > 1).agg(lambda column: xp.max(column)),
        lambda xp, f: xp.cumsum(f.q),
        lambda xp, f: xp.sqrt(f),
        lambda xp, f: xp.deg2rad(f.p),
        lambda xp, f: xp.maximum(xp.arange(3), f.p),
        lambda xp, f: xp.sqrt(252) * f,
        lambda xp, f: xp.ones((3, 2)) < f,
        lambda xp, f: f / xp.sqrt(252),
        lambda xp, f: f.fillna(xp.sqrt(2)),
        lambda xp, f: f.where(f > 1, xp.zeros((3, 2))),
        lambda xp, f: f[xp.arange(3) != 1],
        lambda xp, f: f.iloc[xp.arange(3) != 1],
        lambda xp, f: f.loc[xp.arange(3) != 1, "q"],
        lambda xp, f: f.assign(side=xp.where(f.p > 1, "high", "low"), wave=xp.sinc(f.p)),
    ],
)
def test_a_program_with_pandas_runs_unchanged(frame, operation):
    ours, theirs = (pd.DataFrame(operation(xp, frame)) for xp in (kiln, np))
    pd.testing.assert_frame_equal(ours, theirs)
    assert ours.to_numpy().shape == theirs.shape  # which fails if a column is Kiln's


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, lambda a: np.ma.masked_less(a, 0)])
def test_a_reduction_is_left_to_the_arrays_own_method(a, kind):
    ours, theirs = kiln.mean(kind(a), axis=0), np.mean(kind(a), axis=0)
    assert type(ours) is type(theirs)
    np.testing.assert_array_equal(ours, theirs, strict=True)


def test_pillows_images_become_arrays():
    assert kiln.array(PIL.Image.new("RGB", (2, 1), (1, 2, 3))).tolist() == [[[1, 2, 3]] * 2]


@pytest.mark.parametrize(
    "write", ["x[0, 0] = 5", "x += 1", "x.T[0] = 0", "x[x > 0] = 0", "kiln.add(x, 1, out=x)"]
)
def test_a_write_that_a_librarys_copy_misses_warns_once(a, write):
    names = {"kiln": kiln, "x": kiln.asarray(a[:, :2])}
    names["x"][0, 0] = 1
    path = matplotlib.path.Path(names["x"][:4])
    with pytest.warns(RuntimeWarning, match="matplotlib took a copy") as caught:
        exec(f"{write}\n{write}", names)
    assert len(caught) == 1
    assert path.vertices[0, 0] == 1


@pytest.mark.filterwarnings("error")
def test_other_copies_give_no_warning(a):
    x = kiln.asarray(a[:, :2])
    axes = matplotlib.figure.Figure().add_subplot()
    kept = np.asarray(x), matplotlib.path.Path(np.asarray(x)), axes.plot(x), axes.imshow(x), pd.DataFrame(x)
    matplotlib.path.Path(x)
    x += 1
    assert_same(kiln.asarray(kept[0]), a[:, :2])


@pytest.mark.parametrize("key", [..., np.s_[::2, 1:]])
def test_a_librarys_output_is_written_on_the_cpu(a, key):
    x, expected = kiln.zeros(a.shape, device="cpu"), np.zeros(a.shape)
    earlier = x + 1
    for source, target in (kiln.asarray(a, device="cpu"), x), (a, expected):
        scipy.ndimage.gaussian_filter(source[key], 1, output=target[key])
    np.testing.assert_array_equal(np.asarray(x), expected)
    assert kiln.all(earlier == 1)


def test_an_output_that_cannot_be_shared_is_refused(a):
    x = kiln.asarray(a, device="isolated:cpu")
    with pytest.raises(ValueError, match="read-only"):
        scipy.ndimage.gaussian_filter(x, 1, output=kiln.zeros_like(x))
