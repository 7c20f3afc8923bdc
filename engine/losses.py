"""Losses of one example, as functions of the model's output z = w·x + b and the target y."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array


@dataclass(frozen=True)
class Loss:
    name: str
    value: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array]  # ∂loss/∂z
    curvature: Callable[[Array], Array]  # ∂²loss/∂z²
    error: Callable[[Array, Array], float]  # a figure that people can read, over many examples
    is_quadratic: bool = False
    needs_classes: bool = False


def _logistic_value(z: Array, y: Array) -> Array:
    against = z * (1 - 2 * y)
    return np.asarray(np.maximum(against, 0) + np.log1p(np.exp(-np.minimum(np.abs(z), 60))))


def _logistic_slope(z: Array, y: Array) -> Array:
    """sigmoid(z) − y, without the subtraction, which would round a confident answer's slope to zero."""
    sign = 2 * y - 1
    return np.asarray(-sign / (1 + np.exp(np.minimum(sign * z, 600))))


def _logistic_curvature(z: Array) -> Array:
    e = np.exp(-np.abs(z))
    return np.asarray(e / (1 + e) ** 2)


LOSSES = {
    loss.name: loss
    for loss in (
        Loss(
            "squared",
            value=lambda z, y: (z - y) ** 2 / 2,
            slope=lambda z, y: z - y,
            curvature=np.ones_like,
            error=lambda z, y: float(np.sqrt(np.mean((z - y) ** 2))),
            is_quadratic=True,
        ),
        Loss(
            "logistic",
            value=_logistic_value,
            slope=_logistic_slope,
            curvature=_logistic_curvature,
            error=lambda z, y: float(np.mean((z > 0) != y)),
            needs_classes=True,
        ),
    )
}
