"""Gradient descent on a bowl, and what becomes of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

import numpy as np

from engine.arrays import Array
from engine.curvature import TOLERANCE
from engine.landscape import Bowl
from engine.leaping import steps_to_reach

Status: TypeAlias = Literal["converged", "slow", "bouncing", "diverged"]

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
    is_estimate: bool  # the count goes on in leaps from the steps that were simulated
    status: Status
    is_lower_bound: bool = False  # the leaps gave out before the finish


def descend(bowl: Bowl, start: Array, steps: int, rate: float | None = None) -> Descent:
    if rate is None:
        rate = best_rate(bowl, start)
    simulated = steps if bowl.loss.is_quadratic else max(steps, TRIAL_STEPS)
    offsets, gaps = _walk(bowl, start, rate, simulated)
    if gaps[0] == 0:  # only rounding could move it
        return Descent(rate, np.tile(start, (steps + 1, 1)), np.zeros(steps + 1), 0, False, "converged")

    needed, is_lower_bound = _steps_needed(bowl, offsets, gaps, rate)
    end = 1 + min(steps, int(np.argmax(np.append(gaps > RUNAWAY * gaps[0], True))))
    end -= not np.isfinite(gaps[end - 1])
    if needed is None:
        status = _failure(bowl, gaps[:end], rate)
    else:
        status = "converged" if needed <= steps and not is_lower_bound else "slow"
    is_estimate = not bowl.loss.is_quadratic and needed is not None and needed > simulated
    return Descent(rate, offsets[:end], gaps[:end], needed, is_estimate, status, is_lower_bound)


def _steps_needed(bowl: Bowl, offsets: Array, gaps: Array, rate: float) -> tuple[int | None, bool]:
    """The steps to converge, or None for never, and whether that is only a lower bound."""
    curvature, goal = bowl.curvature, TOLERANCE * gaps[0]
    if bowl.loss.is_quadratic:
        steep_gap = curvature.largest * float(offsets[0] @ curvature.steepest) ** 2 / 2
        return curvature.steps_to_converge(rate, min(max(steep_gap / gaps[0], 1e-300), 1)), False
    if bowl.fit.is_separable:
        return None, False
    if gaps[-1] <= goal:
        return int(np.argmax(gaps <= goal)), False
    if rate >= curvature.max_stable_rate:
        return None, False
    more, has_arrived = steps_to_reach(bowl, offsets[-1], rate, goal)
    return len(gaps) - 1 + more, not has_arrived


def _failure(bowl: Bowl, gaps: Array, rate: float) -> Status:
    """The fate of a descent that never converges.

    Above the stable limit a quadratic cost grows without end. The logistic loss has a bounded slope, so
    its descent may instead bounce below the cost that it began with, and only the path can tell.
    """
    if rate < bowl.curvature.max_stable_rate:
        return "slow"
    if bowl.loss.is_quadratic:
        return "diverged" if rate > bowl.curvature.max_stable_rate else "bouncing"
    if min(gaps[-1], np.median(gaps[len(gaps) // 2 :])) > gaps[0]:
        return "diverged"
    return "slow" if bowl.fit.is_separable else "bouncing"


def best_rate(bowl: Bowl, start: Array) -> float:
    if bowl.loss.is_quadratic:
        return bowl.curvature.best_rate
    rates = bowl.curvature.best_rate * TRIAL_SHARES
    _, gaps = _walk(bowl, np.tile(start, (len(rates), 1)), rates[:, None], TRIAL_STEPS)
    if bowl.fit.is_separable:
        return float(rates[np.argmin(gaps[-1])])
    # A rate that is still bouncing above its start says nothing about the steps that remain.
    needed = [
        (_rough_steps(bowl, run, float(rate)) or math.inf) if run[-2:].max() <= run[0] else math.inf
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


def _rough_steps(bowl: Bowl, gaps: Array, rate: float) -> int | None:
    """A quick guess at the steps, good enough to rank the rates of the race. Saved links depend on the winner."""
    goal = TOLERANCE * gaps[0]
    if (gaps <= goal).any():
        return int(np.argmax(gaps <= goal))
    if goal == 0:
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


def has_fallen_back(costs: Sequence[float]) -> bool:
    """Whether a cost that rose above its start has also fallen since. A quadratic cost that takes off never does."""
    return any(costs[0] < earlier > later for earlier, later in pairwise(costs))
