"""Optimizers. Each turns a gradient and its state into a direction d and a new state; then θ ← θ − η·d."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from engine.arrays import Array

State: TypeAlias = tuple[Array, ...]

MOMENTUM = 0.9
ADAM_DECAYS = (0.9, 0.999)
ADAM_EPSILON = 1e-8


@dataclass(frozen=True)
class Optimizer:
    name: str
    step: Callable[[Array, State, int], tuple[Array, State]]  # the step's number counts from 1
    state_arrays: int  # each starts as zeros, shaped like the gradient


def _sgd(gradient: Array, state: State, number: int) -> tuple[Array, State]:
    return gradient, ()


def _momentum(gradient: Array, state: State, number: int) -> tuple[Array, State]:
    """v ← 0.9·v + g, as in PyTorch. The course writes 0.9·v + 0.1·g, which needs ten times the rate."""
    velocity = MOMENTUM * state[0]
    velocity += gradient
    return velocity, (velocity,)


def _adam(gradient: Array, state: State, number: int) -> tuple[Array, State]:
    """Kingma and Ba (2015): the gradient's running mean over its running RMS, both corrected for their zero start."""
    first, second = ADAM_DECAYS
    mean = first * state[0] + (1 - first) * gradient
    square = second * state[1] + (1 - second) * gradient**2
    return mean / (1 - first**number) / (np.sqrt(square / (1 - second**number)) + ADAM_EPSILON), (mean, square)


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (Optimizer("sgd", _sgd, 0), Optimizer("momentum", _momentum, 1), Optimizer("adam", _adam, 2))
}
