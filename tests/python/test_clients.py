"""SciPy and scikit-learn, run on Kiln arrays through the Array API."""

import numpy as np
import pytest
import scipy.fft
import scipy.signal
import scipy.special
import scipy.stats
import sklearn
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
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


def principal_components(x, _):
    fitted = PCA(n_components=10, svd_solver="full").fit(x)
    return fitted.explained_variance_, fitted.components_, fitted.inverse_transform(fitted.transform(x))


def principal_components_by_eigh(x, _):
    return (PCA(n_components=10, svd_solver="covariance_eigh").fit_transform(x),)


def ridge(x, labels):
    fitted = Ridge(alpha=3.0, solver="svd").fit(x, labels)
    return fitted.coef_, fitted.predict(x)


def discriminants(x, labels):
    fitted = LinearDiscriminantAnalysis().fit(x, labels)
    return fitted.predict(x), fitted.predict_proba(x), abs(fitted.transform(x))


def mixture(x, _):
    fitted = GaussianMixture(4, init_params="random", reg_covar=0.1, tol=0.5, random_state=0).fit(x)
    return fitted.means_, fitted.covariances_, fitted.score_samples(x), fitted.predict(x)


def analytic_signal(x, _):
    return scipy.signal.hilbert(x), scipy.signal.hilbert(x, axis=0)


def summaries(x, _):
    return scipy.stats.quantile(x, 0.3), scipy.fft.rfft(x)


def classifiers(x, labels):
    logistic = LogisticRegression(C=1e-3).fit(x[:200] / 16, labels[:200])
    return logistic.predict_proba(x / 16), GaussianNB().fit(x, labels).predict(x)


def metrics(x, _):
    return rbf_kernel(x[:50], gamma=1e-3), r2_score(x[1:], x[:-1], multioutput="raw_values")


@pytest.mark.parametrize(
    "client",
    [
        principal_components,
        principal_components_by_eigh,
        ridge,
        discriminants,
        mixture,
        analytic_signal,
        summaries,
        classifiers,
        metrics,
    ],
)
def test_clients_on_the_digits(real_data, client):
    digits = np.load(real_data / "npy" / "digits.npy").astype(float)
    labels = np.load(real_data / "npy" / "digits_labels.npy")
    x = kiln.asarray(digits)
    with sklearn.config_context(array_api_dispatch=True):
        results = client(x, kiln.asarray(labels))
    for ours, theirs in zip(results, client(digits, labels), strict=True):
        assert ours.device == x.device
        assert_close(ours, theirs, atol=1e-8 * np.max(np.abs(theirs)))
