import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.activations import ACTIVATIONS
from engine.scaled import Scaled
from engine.stack import Layer, backward, forward

every_activation = pytest.mark.parametrize("activation", ACTIVATIONS.values(), ids=list(ACTIVATIONS))


def example(activation):
    rng = np.random.default_rng(0)
    layers = [
        Layer(rng.normal(size=(n_in, n_out)), rng.normal(size=(1, n_out)), activation, gain)
        for n_in, n_out, gain in [(3, 5, 0.6), (5, 4, 1), (4, 2, 0.3)]
    ]
    return layers, rng.normal(size=(6, 3)), rng.normal(size=(6, 2))


def finite_differences(cost, values, h=1e-6):
    result = np.zeros_like(values)
    for index in np.ndindex(values.shape):
        kept = values[index]
        for sign in (1, -1):
            values[index] = kept + sign * h
            result[index] += sign * cost() / (2 * h)
        values[index] = kept
    return result


@every_activation
def test_backpropagation_matches_finite_differences(activation):
    layers, x, entering = example(activation)

    def cost():
        return np.sum(list(forward(layers, x))[-1].a * entering)

    steps = list(backward(list(forward(layers, x)), entering))
    for visit, dz, _ in steps:
        layer = visit.layer
        assert_allclose(layer.gain * visit.a_in.T @ dz, finite_differences(cost, layer.weights), atol=1e-7)
        assert_allclose(dz.sum(axis=0, keepdims=True), finite_differences(cost, layer.bias), atol=1e-7)
    assert_allclose(steps[-1][2], finite_differences(cost, x), atol=1e-7)


@every_activation
def test_scaled_signals_give_the_same_numbers_as_plain_ones(activation):
    layers, x, entering = example(activation)
    plain = backward(list(forward(layers, x)), entering)
    scaled = backward(list(forward(layers, Scaled(x))), Scaled(entering))
    for (visit, dz, da), (scaled_visit, scaled_dz, scaled_da) in zip(plain, scaled, strict=True):
        for expected, signal in [(visit.a, scaled_visit.a), (dz, scaled_dz), (da, scaled_da)]:
            assert_allclose(signal.values * 10**signal.exponent, expected, atol=1e-13)
