"""Optimizers on a linear model's bowl. Many settings of one optimizer run at once, which makes a search cheap.

A run has converged at the step from which its gap stays below the goal for as long as it is followed. It is followed
for at least twice that many steps, because RMSProp and Adam often reach the goal and then leave it again.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from engine.arrays import Array
from engine.curvature import TOLERANCE
from engine.descent import RUNAWAY, Status
from engine.inertia import best_beta, root_shifts, stable_limit, steps_left
from engine.landscape import Bowl
from engine.optimizers import Optimizer
from engine.training import batches

# The search tries about this many rates. It tries fewer where each step has to visit the rows.
MANY_RATES, FEW_RATES = 121, 21
# No formula gives Adam's best β₁, so the search tries these.
TRIAL_BETAS = np.array([0, 0.5, 0.75, 0.9, 0.97])
# Counts that a formula gives are equally good if they lie within this factor.
_AS_QUICK = 1.02
# The gaps are computed for about this many numbers at a time, which bounds the memory.
_NUMBERS_AT_ONCE = 400_000


@dataclass(frozen=True, eq=False)
class Course:
    """What all the runs of a contest share."""

    bowl: Bowl
    start: Array  # as an offset from the optimum
    steps: int  # how many are drawn
    patience: int  # A run must converge within this many, unless a formula can follow it further.
    batch: int | None = None  # None is all the rows.
    seed: int = 0
    pause: Callable[[], None] = lambda: None

    @property
    def is_quadratic(self) -> bool:
        """Whether every step sees the same quadratic cost, so that no step has to visit the rows."""
        return self.bowl.loss.is_quadratic and self.batch is None

    @property
    def goal(self) -> float:
        """The gap that counts as converged. Without an optimum there is none, and this is below any gap."""
        return -1 if self.bowl.fit.is_separable else TOLERANCE * float(self.bowl.gap(self.start))


@dataclass(frozen=True)
class Field:
    """The runs of one optimizer. The first axis of an array counts the steps, and the next one the runs."""

    offsets: Array  # These three cover only the steps that are drawn.
    gradients: Array
    velocities: Array  # They are zero for an optimizer that has none.
    gaps: Array  # These cover all the steps that were followed. After a run has run away, they are infinite.
    needed: Array  # the steps to converge, or infinity
    has_diverged: Array


@dataclass(frozen=True)
class Entry:
    """One optimizer's run, at the settings that were given or found."""

    optimizer: Optimizer
    rate: float
    offsets: Array
    gaps: Array
    # For each step, what the newest gradient and the old velocity push by. For momentum they add up to the step. An
    # adaptive rule also rescales each axis, so for it only their directions and their ratio mean something.
    pushes: Array
    carried: Array
    first_reached: int | None  # the first step at or below the goal
    first_left: int | None  # the first step after that which is above it again
    steps_to_converge: int | None
    is_estimate: bool  # True if that count goes beyond the steps that were followed, by a formula.
    status: Status


def _walk(course: Course, optimizer: Optimizer, rates: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Yields each step's gradient and velocity, and the offset that it leads to, without end."""
    bowl, offsets = course.bowl, np.tile(course.start, (len(rates), 1))
    still = np.zeros_like(offsets)
    rates = rates + still  # NumPy multiplies arrays of equal shape several times faster.
    state = (still,) * optimizer.state_arrays
    picks = repeat(None) if course.batch is None else batches(len(bowl.target), course.batch, course.seed)
    for number, rows in enumerate(picks, start=1):
        gradient = bowl.gradient(offsets, rows)
        direction, state = optimizer.step(gradient, state, number)
        offsets = offsets - rates * direction
        yield gradient, still if optimizer.beta1 is None else state[0], offsets


def run_field(course: Course, optimizer: Optimizer, rates: Array, wants_all: bool = False) -> Field:
    """Runs the optimizer at each rate, with the matching row of its decays if those are arrays.

    Unless all the runs are wanted, it ends as soon as the quickest is certain.
    """
    bowl, goal, rates = course.bowl, course.goal, rates[:, None]
    stretch = min(100, max(1, _NUMBERS_AT_ONCE // (len(rates) * (2 if bowl.loss.is_quadratic else len(bowl.target)))))
    starts = np.tile(course.start, (len(rates), 1))
    walk, drawn, pieces, followed = _walk(course, optimizer, rates), [], [bowl.gap(starts)[None]], 0
    # A run may overflow, and then counts as diverged.
    with np.errstate(all="ignore"):
        while followed < 2 * course.patience:
            course.pause()
            taken = [next(walk) for _ in range(min(stretch, 2 * course.patience - followed))]
            drawn += taken[: max(0, course.steps - followed)]
            latest = np.array([offsets for *_, offsets in taken])
            pieces.append(bowl.gap(latest))
            followed += len(taken)
            # Without an adaptive rate or noise, nothing brings a run back from so far below the goal.
            is_settled = (pieces[-1] < TOLERANCE * goal).all(axis=0).any() and course.batch is None
            if is_settled and not (optimizer.is_adaptive or wants_all) and followed >= course.steps:
                break
        gaps = np.concatenate(pieces)
        gaps[np.logical_or.accumulate(~(gaps <= RUNAWAY * gaps[0]))] = np.inf
        needed = (len(gaps) - np.argmax(gaps[::-1] > goal, axis=0)).astype(float)
        # A run that has been near the optimum, and then bounces high but within bounds, has not diverged.
        is_high = np.median(gaps[-1 - followed // 4 :], axis=0) > gaps[0]
        has_diverged = np.isinf(gaps[-1]) | (is_high & (gaps.min(axis=0) > gaps[0] / 100))
        if course.is_quadratic and not optimizer.is_adaptive:
            has_diverged = (rates > stable_limit(optimizer, bowl.curvature))[:, 0]
            more = _steps_beyond(course, optimizer, rates, latest[-2:])
            needed = np.where(more > 1, followed - 1 + more, needed)
            needed[has_diverged] = np.inf
        else:
            needed[needed > min(course.patience, followed)] = np.inf
    kept: Array = np.array(drawn).reshape(-1, 3, len(rates), 2)
    return Field(np.concatenate([starts[None], kept[:, 2]]), kept[:, 0], kept[:, 1], gaps, needed, has_diverged)


def _steps_beyond(course: Course, optimizer: Optimizer, rates: Array, last_two: Array) -> Array:
    """The steps that each run needs on a quadratic, counted from its last offset but one."""
    curvature = course.bowl.curvature
    axes = np.array([curvature.steepest, curvature.steepest[::-1] * (1, -1)])
    curvatures, (before, after) = np.array([curvature.largest, curvature.smallest]), last_two @ axes.T
    return steps_left(root_shifts(optimizer, rates, curvatures), before, after - before, curvatures, course.goal)


def trial_rates(course: Course, optimizer: Optimizer, count: int) -> Array:
    """The rates that a search tries."""
    if optimizer.is_adaptive:
        # Such a rate is about the length of a step, so it is measured against the way to the optimum.
        far = np.abs(course.start).max() or 1
        return np.geomspace(max(np.abs(course.start).min(), far / 1e4) / 1000, 10 * far, count)
    # In a long bowl the best rate lies just under the limit, so the rates crowd there. One of them is half the limit.
    odds = np.exp(np.linspace(-8, 16, count) if course.is_quadratic else np.linspace(-6, 4, count))
    return np.asarray(stable_limit(optimizer, course.bowl.curvature) * odds / (1 + odds))


def enter(course: Course, optimizer: Optimizer, rate: float | None = None, seeks_beta: bool = False) -> Entry:
    """Runs the optimizer at `rate`, or with None at its best rate.

    The best is the one that converges first. If none converges, it is the one that is lowest in the last quarter of
    the steps that are drawn, and if possible one whose cost never rises above its start.
    """
    betas = None
    if seeks_beta and optimizer.beta1 is not None:
        if optimizer.is_adaptive:
            betas = TRIAL_BETAS
        else:
            optimizer = optimizer.with_decays(best_beta(optimizer, course.bowl.curvature))
    count = (MANY_RATES if course.is_quadratic else FEW_RATES) // (1 if betas is None else 2)
    rates = trial_rates(course, optimizer, count) if rate is None else np.array([rate])
    if betas is not None:
        rates, betas = (each.ravel() for each in np.meshgrid(rates, betas))
    if not course.bowl.gap(course.start):
        still, rate = np.zeros((course.steps + 1, 2)), float(np.median(rates))
        return Entry(
            optimizer, rate, still + course.start, still[:, 0], still[1:], still[1:], 0, None, 0, False, "converged"
        )

    field = run_field(
        course, optimizer if betas is None else optimizer.with_decays(np.column_stack([betas, betas])), rates
    )
    late = field.gaps[course.steps - course.steps // 4 : course.steps + 1].mean(axis=0)
    has_risen = field.gaps.max(axis=0) > field.gaps[0]
    # In a very long bowl the quickest rate swings wildly for ages, while one a hair lower is almost as quick.
    fewest = field.needed.min()
    needed = np.where((fewest >= len(field.gaps)) & (field.needed <= _AS_QUICK * fewest), fewest, field.needed)
    best = int(np.lexsort((late, has_risen, field.has_diverged, needed))[0])
    optimizer = optimizer if betas is None else optimizer.with_decays(float(betas[best]))
    return _entry(course, optimizer, float(rates[best]), field, best)


def _entry(course: Course, optimizer: Optimizer, rate: float, field: Field, index: int) -> Entry:
    gaps, needed = field.gaps[:, index], field.needed[index]
    end = int(np.isfinite(gaps[: course.steps + 1]).sum())
    offsets, gradients, velocities = (
        field.offsets[:end, index],
        field.gradients[: end - 1, index],
        field.velocities[: end - 1, index],
    )
    carried = np.zeros_like(gradients)
    if optimizer.beta1 is not None:
        carried[1:] = optimizer.beta1 * velocities[:-1]
        gradients = velocities - carried
    factor: Array | float = rate
    if optimizer.is_adaptive:
        lengths, together = (
            np.linalg.norm(each, axis=1, keepdims=True) for each in (np.diff(offsets, axis=0), gradients + carried)
        )
        factor = lengths / np.where(together > 0, together, np.inf)
    reached = np.flatnonzero(gaps <= course.goal)
    left = np.flatnonzero((gaps[:-1] <= course.goal) & (gaps[1:] > course.goal))
    return Entry(
        optimizer=optimizer,
        rate=rate,
        offsets=offsets,
        gaps=gaps[:end],
        pushes=-factor * gradients,
        carried=-factor * carried,
        first_reached=int(reached[0]) if reached.size else None,
        first_left=int(left[0]) + 1 if left.size else None,
        steps_to_converge=int(needed) if np.isfinite(needed) else None,
        is_estimate=bool(len(gaps) <= needed < np.inf),
        status=_status(course, gaps, needed, field.has_diverged[index], has_left=bool(left.size)),
    )


def _status(course: Course, gaps: Array, needed: float, has_diverged: bool, has_left: bool) -> Status:
    if np.isfinite(needed):
        return "converged" if needed <= course.steps else "slow"
    if has_diverged:
        return "diverged"
    _first, second, _third, last = np.array_split(gaps, 4)
    is_falling = last.max() < second.min() and not (has_left and last.max() > course.goal)
    return "slow" if is_falling else "bouncing"


def steps_by_setting(course: Course, optimizer: Optimizer, rates: Array, betas: Array) -> tuple[Array, Array]:
    """The steps to converge, and whether the run diverges, with a row for each β₁ and a column for each rate."""
    grid_rates, grid_betas = np.meshgrid(rates, betas)
    if not course.bowl.gap(course.start):
        return np.zeros(grid_rates.shape), np.zeros(grid_rates.shape, bool)
    at_once = optimizer.with_decays(grid_betas.reshape(-1, 1))
    field = run_field(replace(course, steps=0), at_once, grid_rates.ravel(), wants_all=True)
    return field.needed.reshape(grid_rates.shape), field.has_diverged.reshape(grid_rates.shape)
