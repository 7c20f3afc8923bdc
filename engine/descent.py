"""Gradient descent on a bowl, at a given rate or at the best one."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from engine.arrays import Array
from engine.curvature import TOLERANCE
from engine.landscape import Bowl

Status: TypeAlias = Literal["converged", "slow", "diverged"]

# A path ends once its gap has grown this many times over.
RUNAWAY = 1e12
# Without a closed form, the best rate is the winner of a short race among these shares of the rate
# that is best near the optimum.
TRIAL_SHARES = np.array([1, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1, 0.03, 0.01])
TRIAL_STEPS = 100


@dataclass(frozen=True)
class Descent:
    rate: float
    offsets: Array  # from the optimum, at each step
    gaps: Array
    steps_to_converge: int | None  # None if it never does
    is_estimate: bool  # the count goes on from the simulated steps with the curvature at the optimum
    status: Status


def descend(bowl: Bowl, start: Array, steps: int, rate: float | None = None) -> Descent:
    if rate is None:
        rate = best_rate(bowl, start)
    simulated = steps if bowl.loss.is_quadratic else max(steps, TRIAL_STEPS)
    offsets, gaps = _walk(bowl, start, rate, simulated)
    if gaps[0] == 0:  # only rounding could move it
        return Descent(rate, np.tile(start, (steps + 1, 1)), np.zeros(steps + 1), 0, False, "converged")

    if bowl.loss.is_quadratic:
        curvature = bowl.curvature
        steep_gap = curvature.largest * float(start @ curvature.steepest) ** 2 / 2
        needed = curvature.steps_to_converge(rate, min(max(steep_gap / gaps[0], 1e-300), 1))
    else:
        needed = _steps_from(bowl, gaps, rate)
    status: Status = "converged" if needed is not None and needed <= steps else "slow"
    if needed is None and rate > bowl.curvature.max_stable_rate and not (bowl.fit.is_separable and gaps[-1] < gaps[0]):
        status = "diverged"
    end = 1 + min(steps, int(np.argmax(np.append(gaps > RUNAWAY * gaps[0], True))))
    end -= not np.isfinite(gaps[end - 1])
    is_estimate = not bowl.loss.is_quadratic and needed is not None and needed > simulated
    return Descent(rate, offsets[:end], gaps[:end], needed, is_estimate, status)


def best_rate(bowl: Bowl, start: Array) -> float:
    if bowl.loss.is_quadratic:
        return bowl.curvature.best_rate
    rates = bowl.curvature.best_rate * TRIAL_SHARES
    _, gaps = _walk(bowl, np.tile(start, (len(rates), 1)), rates[:, None], TRIAL_STEPS)
    if bowl.fit.is_separable:
        return float(rates[np.argmin(gaps[-1])])
    # A rate that is still bouncing above its start says nothing about the steps that remain.
    needed = [
        (_steps_from(bowl, run, float(rate)) or math.inf) if run[-2:].max() <= run[0] else math.inf
        for rate, run in zip(rates, gaps.T, strict=True)
    ]
    return float(rates[np.lexsort((gaps[-1], np.array(needed, dtype=float)))[0]])


def _walk(bowl: Bowl, start: Array, rate: Array | float, steps: int) -> tuple[Array, Array]:
    path = [start]
    with np.errstate(over="ignore", invalid="ignore"):  # the caller cuts a runaway path short
        for _ in range(steps):
            path.append(path[-1] - rate * bowl.gradient(path[-1]))
        offsets = np.array(path)
        return offsets, bowl.gap(offsets)


def _steps_from(bowl: Bowl, gaps: Array, rate: float) -> int | None:
    if bowl.fit.is_separable:
        return None
    goal = TOLERANCE * gaps[0]
    if (gaps <= goal).any():
        return int(np.argmax(gaps <= goal))
    if rate > bowl.curvature.max_stable_rate or goal == 0:
        return None
    steep, flat = bowl.curvature.log_contractions(rate)
    more = bowl.curvature.steps_to_converge(rate, float(steep > flat), goal / gaps[-1])
    if more is None:
        return None
    # Far out the cost is a cone, not a bowl, and progress never gets faster than it now is.
    progress = (gaps[-3] - gaps[-1]) / 2
    if progress > 0:
        more = max(more, math.ceil((gaps[-1] - goal) / progress))
    return len(gaps) - 1 + more
