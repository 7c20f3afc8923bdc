"""How the variance of the weights decides a wide network's fate: growth with depth, and the edge of chaos."""

import math
from collections.abc import Callable

import numpy as np

from engine.activations import Activation
from engine.arrays import Array
from engine.initializers import INITIALIZERS
from engine.network import Network
from engine.theory import gaussian_moments, predict

SMALLEST_Q = 1e-16


def growth_by_depth(activation: Activation, multiplier: float, depth: int) -> tuple[Array, Array]:
    """log10 of the forward and the backward growth through 1 to `depth` layers with Var(W) = multiplier/n."""
    network = Network((1,) * (depth + 1), activation, INITIALIZERS["lecun_normal"], math.sqrt(multiplier))
    flow = predict(network, batch=1)
    assert flow is not None
    # A layer's backward factor depends only on the layers before it, so one deep stack gives every depth.
    return flow.activations[1:], flow.gradients[0] - flow.gradients[1:]


def fixed_point(activation: Activation, weight_variance: Array, bias_variance: Array) -> tuple[Array, Array]:
    """q*, at which the mean square of z settles, and χ there, for a bounded activation."""
    q = _bisect(
        lambda q: weight_variance * gaussian_moments(activation, q)[0] + bias_variance > q,
        highest=weight_variance + bias_variance,
    )
    return q, weight_variance * gaussian_moments(activation, q)[1]


def edge_of_chaos(activation: Activation, bias_variance: Array) -> tuple[Array, Array]:
    """The σw² at which χ = 1, and its q*, for tanh-like activations."""

    def is_below_edge(q: Array) -> Array:
        value, slope = gaussian_moments(activation, q)
        return np.asarray((q - value / slope < bias_variance) & (bias_variance > 0))

    q = _bisect(is_below_edge, highest=np.full_like(bias_variance, 1e4, dtype=float))
    return 1 / gaussian_moments(activation, q)[1], q


def _bisect(is_too_low: Callable[[Array], Array], highest: Array) -> Array:
    """On a log scale, since q* can be tiny. Iterating the recursion would crawl near the edge."""
    low, high = np.full_like(highest, SMALLEST_Q, dtype=float), highest
    for _ in range(42):
        middle = np.sqrt(low * high)
        rises = is_too_low(middle)
        low, high = np.where(rises, middle, low), np.where(rises, high, middle)
    return np.asarray(np.sqrt(low * high))
