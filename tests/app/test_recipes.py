import ast
import math

import numpy as np
import pytest
import scipy.stats

from app.recipes import recipes
from engine.initializers import INITIALIZERS


@pytest.mark.parametrize("init", INITIALIZERS)
@pytest.mark.parametrize(("n_in", "n_out"), [(600, 200), (200, 600)])
def test_the_numpy_line_draws_what_the_engine_does(init, n_in, n_out):
    np.random.seed(0)  # noqa: NPY002 (the lines use the global generator, as the course does)
    names = {"np": np, "scipy": scipy, "n_in": n_in, "n_out": n_out}
    exec(recipes(init)["NumPy"], names)
    scheme, weights = INITIALIZERS[init], names["W"]
    variance = scheme.variance(n_in, n_out)
    drawn = math.sqrt(variance) * scheme.sample(np.random.default_rng(1), (n_in, n_out))
    assert weights.shape == (n_out, n_in)
    if scheme.has_theory:
        assert weights.var() == pytest.approx(variance, rel=4 * math.sqrt(2 / weights.size))
    # This tells uniform, normal and truncated apart, where the variance cannot.
    assert scipy.stats.ks_2samp(weights.ravel(), drawn.ravel(), method="asymp").pvalue > 1e-4
    if init == "orthogonal":
        assert np.linalg.svd(weights, compute_uv=False) == pytest.approx(1)


@pytest.mark.parametrize("init", INITIALIZERS)
def test_the_framework_lines_parse_and_only_pytorchs_default_keeps_its_biases(init):
    lines = recipes(init)
    for line in lines.values():
        ast.parse(line)
    assert ("zeros_(layer.bias)" in lines["PyTorch"]) == (INITIALIZERS[init].bias_variance is None)
