"""What the formulas predict for infinitely wide layers (Poole et al. 2016; Schoenholz et al. 2017).

With q the mean square of z, and u standard normal:
    forward    q[l] = n_in · Var(W) · E[a[l−1]²] + Var(b),    E[a[l]²] = E[g(√q[l] · u)²]
    backward   E[da[l−1]²] = n_out · Var(W) · E[g'(√q[l] · u)²] · E[da[l]²]
"""

import math
from functools import cache, partial

import numpy as np

from engine.activations import Activation
from engine.arrays import Array
from engine.measurement import Flow
from engine.network import Network
from engine.scaled import CURVED_DECADES, log10

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
# An activation bends within these distances of zero; a standard normal lives within the second set.
_BENDS = np.array([0, 1, 2.5, 6, 15, 40])
_BELL = np.array([2, 4.5, 9])
# Polynomials of this degree follow the moments over a decade of q to within the quadrature's own error.
_DEGREE = 16


def gaussian_moments(activation: Activation, q: Array | float) -> tuple[Array, Array]:
    """E[g(z)²] and E[g'(z)²] for z normal with mean 0 and variance q > 0, for each q.

    Gauss-Legendre panels follow the integrand. Gauss-Hermite nodes would miss the narrow peak of
    the slope when the activation saturates.
    """
    std = np.sqrt(np.asarray(q, dtype=float))[..., None]
    bell = np.broadcast_to(_BELL, (*std.shape[:-1], len(_BELL)))
    edges = np.sort(np.concatenate([np.minimum(_BENDS / std, _BELL[-1]), bell], axis=-1))[..., None]
    half = (edges[..., 1:, :] - edges[..., :-1, :]) / 2
    u = (edges[..., :-1, :] + half * (_NODES + 1)).reshape(*std.shape[:-1], -1)
    weights = (half * _WEIGHTS).reshape(u.shape) * np.exp(-(u**2) / 2) / math.sqrt(2 * math.pi)
    value, slope = activation.evaluate(np.stack([std * u, -std * u]))
    return np.vecdot(value**2, weights).sum(axis=0), np.vecdot(slope**2, weights).sum(axis=0)


def _log_moments_at(activation: Activation, log_q: float) -> tuple[float, float]:
    """log10 of `gaussian_moments`. Each layer waits for the last, so a quadrature for each would be slow."""
    decade = math.floor(log_q)
    x, value, slope = 2 * (log_q - decade) - 1, 0.0, 0.0
    for value_term, slope_term in _decade_polynomials(activation, decade):
        value, slope = value * x + value_term, slope * x + slope_term
    return value, slope


@cache
def _decade_polynomials(activation: Activation, decade: int) -> list[list[float]]:
    """Coefficients for the value and the slope, highest power first, with the decade mapped to [−1, 1]."""
    x = np.polynomial.chebyshev.chebpts2(_DEGREE + 1)
    moments = np.column_stack(gaussian_moments(activation, 10.0 ** (decade + (x + 1) / 2)))
    coefficients: list[list[float]] = np.linalg.solve(np.vander(x), np.log10(moments)).tolist()
    return coefficients


def log10_sum(first: Array | float, second: Array | float) -> Array:
    ln10 = math.log(10)
    return np.asarray(np.logaddexp(first * ln10, second * ln10) / ln10)


def predict(network: Network, batch: int, rows: Array | None = None) -> Flow | None:
    """The counterpart of `measure`. None where no formula applies."""
    if network.initializer.has_theory:
        return _mean_field(network, batch, 1.0 if rows is None else float(np.mean(rows**2)))
    is_square = len(set(network.widths)) == 1
    if network.initializer.is_diagonal and network.is_scale_free and is_square and rows is None:
        return _diagonal(network, batch)
    return None


def _mean_field(network: Network, batch: int, input_square: float) -> Flow:
    moments_at = cache(partial(_log_moments_at, network.activation))

    def log_moments(log_q: float) -> tuple[float, float]:
        if log_q == -math.inf:
            value, slope = network.activation.evaluate(np.zeros(1))
            return float(log10(value[0] ** 2)), float(log10(slope[0] ** 2))
        reach = 0 if network.activation.is_homogeneous else 2 * CURVED_DECADES
        within = min(max(log_q, -reach), reach)
        log_value, log_slope = moments_at(within)
        if network.activation.bounds and log_q > within:  # the share of z that meets a slope is ∝ 1/√q
            log_slope -= (log_q - within) / 2
        is_proportional = abs(log_value - within) < CURVED_DECADES
        return log_value + (log_q - within if is_proportional else 0), log_slope

    forward, slopes, factors = [float(log10(input_square))], [], []
    for fan_in, fan_out in network.fans:
        gain = network.gain(fan_in, fan_out)
        bias = math.sqrt(network.bias_variance(fan_in)) or network.bias_std  # whose square can underflow
        log_variance = 2 * math.log10(gain) if gain else -math.inf
        log_q = math.log10(fan_in) + log_variance + forward[-1]
        log_value, log_slope = log_moments(float(log10_sum(log_q, 2 * math.log10(bias))) if bias else log_q)
        forward.append(log_value)
        slopes.append(log_slope)
        factors.append(math.log10(fan_out) + log_variance + log_slope)
    backward = np.append(np.cumsum(factors[::-1])[::-1], 0)
    weights = math.log10(batch) + np.array(forward[:-1]) + slopes + backward[1:]
    return Flow(np.array(forward) / 2, backward / 2, weights / 2)


def _diagonal(network: Network, batch: int) -> Flow:
    """W = c·I: each unit keeps its sign, so half of them meet one slope throughout and half the other."""
    below, above = log10(network.activation.evaluate(np.array([-1.0, 1.0]))[1])
    layers = np.arange(1, network.depth + 1)
    kept = np.append(0, log10_sum(2 * layers * below, 2 * layers * above) - math.log10(2)) / 2
    forward = kept + np.arange(network.depth + 1) * math.log10(network.weight_scale)
    # Entry (i, j) of ∂J/∂W[l] pairs unit i on the way in with unit j on the way back.
    # For one entry in n, i is j, which meets every slope of a single sign.
    n = network.widths[0]
    pairs = log10_sum(2 * (kept[:-1] + kept[:0:-1]) + log10(n - 1), 2 * kept[-1]) - math.log10(n)
    weights = (pairs + math.log10(batch)) / 2 + (network.depth - 1) * math.log10(network.weight_scale)
    return Flow(forward, forward[::-1], weights)
