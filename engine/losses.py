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


def _probability(z: Array) -> Array:
    return np.asarray((1 + np.tanh(z / 2)) / 2)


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
            slope=lambda z, y: _probability(z) - y,
            curvature=_logistic_curvature,
            error=lambda z, y: float(np.mean((z > 0) != y)),
            needs_classes=True,
        ),
    )
}
