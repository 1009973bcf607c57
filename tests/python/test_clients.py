"""SciPy and scikit-learn, run on Kiln arrays through the Array API."""

import numpy as np
import pytest
import scipy.special
import scipy.stats
import sklearn
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import kiln
from support import assert_close


@pytest.fixture(params=["float32", "float64"])
def a(request):
    return np.random.default_rng(0).normal(3, 2, (200, 7)).astype(request.param)


def assert_agrees(actual, expected):
    assert_close(actual, expected, ulps=64, atol=64 * float(np.finfo(expected.dtype).eps))


@pytest.mark.parametrize("axis", [0, 1, None])
@pytest.mark.parametrize(
    "function", [scipy.stats.zscore, scipy.stats.skew, scipy.special.logsumexp, scipy.special.softmax]
)
def test_scipy(a, function, axis):
    assert_agrees(function(kiln.asarray(a), axis=axis), function(a, axis=axis))


@pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler])
def test_scikit_learn(a, scaler):
    a[:, 2] = 5
    a[3, 4] = np.nan
    x = kiln.asarray(a)
    with sklearn.config_context(array_api_dispatch=True):
        fitted = scaler().fit(x)
        scaled = fitted.transform(x)
        assert_agrees(scaled, scaler().fit_transform(a))
        assert_agrees(fitted.inverse_transform(scaled), a)
    assert_agrees(x, a)


def test_scaling_the_digits(real_data):
    path = real_data / "npy" / "digits.npy"
    with sklearn.config_context(array_api_dispatch=True):
        scaled = StandardScaler().fit_transform(kiln.astype(kiln.load(path), kiln.float64))
    assert_close(scaled, StandardScaler().fit_transform(np.load(path).astype(float)), ulps=4096, atol=1e-12)
