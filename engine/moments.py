"""The mean squares of an activation and of its slope for a normal input, on which the whole theory rests."""

import math
from functools import cache

import numpy as np

from engine.activations import Activation
from engine.arrays import Array
from engine.scaled import CURVED_DECADES, log10

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
# The integral is cut into stretches (panels) at these distances from zero. The first set follows the bend of an
# activation, and the second, which counts in standard deviations, follows the bell curve.
_BENDS = np.array([0, 1, 2.5, 6, 15, 40])
_BELL = np.array([2, 4.5, 9])
# Over one power of ten of q, a polynomial of this degree is as accurate as the integration itself.
_DEGREE = 16


def gaussian_moments(activation: Activation, q: Array | float) -> tuple[Array, Array]:
    """E[g(z)²] and E[g′(z)²] for a normal z with mean 0 and variance q > 0, for each q.

    Each integral is a weighted sum over 16 points in every panel (Gauss-Legendre quadrature). The more usual
    Gauss-Hermite points would miss the narrow peak that the slope has when the activation saturates.
    """
    std = np.sqrt(np.asarray(q, dtype=float))[..., None]
    bell = np.broadcast_to(_BELL, (*std.shape[:-1], len(_BELL)))
    edges = np.sort(np.concatenate([np.minimum(_BENDS / std, _BELL[-1]), bell], axis=-1))[..., None]
    half = (edges[..., 1:, :] - edges[..., :-1, :]) / 2
    u = (edges[..., :-1, :] + half * (_NODES + 1)).reshape(*std.shape[:-1], -1)
    weights = (half * _WEIGHTS).reshape(u.shape) * np.exp(-(u**2) / 2) / math.sqrt(2 * math.pi)
    value, slope = activation.evaluate(np.stack([std * u, -std * u]))
    return np.vecdot(value**2, weights).sum(axis=0), np.vecdot(slope**2, weights).sum(axis=0)


def log_moments(activation: Activation, log_q: float) -> tuple[float, float]:
    """log10 of `gaussian_moments` at q = 10^log_q, which may be zero or far outside the float range."""
    if log_q == -math.inf:
        value, slope = activation.evaluate(np.zeros(1))
        return float(log10(value[0] ** 2)), float(log10(slope[0] ** 2))
    # Beyond this reach the activation is linear or flat, so its moments there follow from those at the edge.
    reach = 0 if activation.is_homogeneous else 2 * CURVED_DECADES
    within = min(max(log_q, -reach), reach)
    log_value, log_slope = _interpolated(activation, within)
    if activation.bounds and log_q > within:
        log_slope -= (log_q - within) / 2  # The share of z that meets a slope falls as 1/√q.
    is_proportional = abs(log_value - within) < CURVED_DECADES
    return log_value + (log_q - within if is_proportional else 0), log_slope


def log10_sum(first: Array | float, second: Array | float) -> Array:
    """log10(10^first + 10^second), without forming the two powers."""
    ln10 = math.log(10)
    return np.asarray(np.logaddexp(first * ln10, second * ln10) / ln10)


def _interpolated(activation: Activation, log_q: float) -> tuple[float, float]:
    """log10 of both moments, read from polynomials, because integrating afresh for every layer would be slow."""
    decade = math.floor(log_q)
    x, value, slope = 2 * (log_q - decade) - 1, 0.0, 0.0
    for value_term, slope_term in _decade_polynomials(activation, decade):
        value, slope = value * x + value_term, slope * x + slope_term
    return value, slope


@cache
def _decade_polynomials(activation: Activation, decade: int) -> list[list[float]]:
    """Fits the two log10 moments with polynomials in x, which runs from −1 to 1 over one power of ten of q.

    Each row holds a coefficient for the value and one for the slope, and the highest power comes first.
    """
    x = np.polynomial.chebyshev.chebpts2(_DEGREE + 1)
    moments = np.column_stack(gaussian_moments(activation, 10.0 ** (decade + (x + 1) / 2)))
    coefficients: list[list[float]] = np.linalg.solve(np.vander(x), np.log10(moments)).tolist()
    return coefficients
