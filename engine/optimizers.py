"""Optimizers. Each turns a gradient and its own state into a direction d and a new state. Then θ ← θ − η·d."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from engine.arrays import Array

# The arrays that an optimizer carries from one step to the next.
State: TypeAlias = tuple[Array, ...]

# The usual settings, which are PyTorch's too.
MOMENTUM = 0.9
ADAM_DECAYS = (0.9, 0.999)
ADAM_EPSILON = 1e-8


@dataclass(frozen=True)
class Optimizer:
    """A rule that turns gradients into steps.

    `step` takes the gradient, the state and the step's number, counted from 1. It returns the direction and the new
    state, and changes none of its arguments.
    """

    name: str
    step: Callable[[Array, State, int], tuple[Array, State]]
    state_arrays: int  # Each starts as zeros, shaped like the gradient.


def sgd() -> Optimizer:
    """Plain gradient descent: d = g."""
    return Optimizer("sgd", lambda gradient, state, number: (gradient, ()), 0)


def momentum(beta: float = MOMENTUM) -> Optimizer:
    """d ← β·d + g (Polyak 1964), as in PyTorch. Ng's course writes β·d + (1 − β)·g, which needs a larger rate."""

    def step(gradient: Array, state: State, number: int) -> tuple[Array, State]:
        velocity = beta * state[0]
        velocity += gradient
        return velocity, (velocity,)

    return Optimizer("momentum", step, 1)


def adam(beta1: float = ADAM_DECAYS[0], beta2: float = ADAM_DECAYS[1], epsilon: float = ADAM_EPSILON) -> Optimizer:
    """d = m̂/(√v̂ + ε) (Kingma and Ba 2015).

    m and v are running means of g and g². Both start at zero, and the hats mark the correction for that.
    """

    def step(gradient: Array, state: State, number: int) -> tuple[Array, State]:
        mean = beta1 * state[0] + (1 - beta1) * gradient
        square = beta2 * state[1] + (1 - beta2) * gradient**2
        return mean / (1 - beta1**number) / (np.sqrt(square / (1 - beta2**number)) + epsilon), (mean, square)

    return Optimizer("adam", step, 2)


# Every optimizer with its usual settings, by name.
OPTIMIZERS = {optimizer.name: optimizer for optimizer in (sgd(), momentum(), adam())}
