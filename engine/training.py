"""A training loop that yields its progress."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np

from engine.arrays import Array
from engine.classifier import Classifier, cross_entropy
from engine.datasets import Rows
from engine.network import Network, Role
from engine.optimizers import Optimizer

Status: TypeAlias = Literal["running", "trained", "stalled", "diverged"]

REPORTS = 40
# A run has diverged once its cost is this many times what it began with.
RUNAWAY = 1000
# A run has stalled if it closes less than this share of the way from guessing the commonest class to no errors.
LEAST_GAIN = 0.3
TRIAL_RATES = (1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0)
TRIAL_STEPS = 100


@dataclass(frozen=True, eq=False)
class Task:
    """float32 inputs, already scaled, and classes numbered from 0."""

    train: Rows
    test: Rows
    classes: int


@dataclass(frozen=True)
class Recipe:
    hidden: Network
    optimizer: Optimizer
    rate: float | None  # None: the best of TRIAL_RATES
    batch: int
    steps: int
    seed: int


@dataclass(frozen=True)
class Report:
    step: int  # updates made so far
    cost: float  # the mean over the batches since the last report
    test_accuracy: float
    gradient_sizes: Array


@dataclass(frozen=True)
class Divergence:
    step: int
    layer: int  # the first to overflow, or else the one with the largest gradient
    is_overflow: bool


@dataclass
class Run:
    model: Classifier
    rate: float | None
    status: Status = "running"
    reports: list[Report] = field(default_factory=list)
    test_predictions: Array = field(default_factory=lambda: np.zeros(0, int))
    train_accuracy: float | None = None  # known at the end
    divergence: Divergence | None = None


def predict(model: Classifier, inputs: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(model.logits(inputs).argmax(axis=1))


def batches(count: int, size: int, seed: int) -> Iterator[Array]:
    """Row indices, shuffled anew for each pass over the data."""
    rng = np.random.default_rng([seed, 0, 0, Role.BATCHES])
    size = min(size, count)
    while True:
        yield from rng.permutation(count)[: count - count % size].reshape(-1, size)


def train(
    task: Task, recipe: Recipe, pause: Callable[[], None] = lambda: None, reports: int = REPORTS
) -> Iterator[Run]:
    """Yields the same Run after each report. `pause` is called at every step, and may raise to end the run."""
    model = Classifier(recipe.hidden, task.classes, recipe.seed)
    run = Run(model, recipe.rate)
    state = tuple(np.zeros_like(model.parameters) for _ in range(recipe.optimizer.state_arrays))
    interval, costs = math.ceil(recipe.steps / reports), []
    for step, rows in zip(range(recipe.steps + 1), batches(len(task.train), recipe.batch, recipe.seed), strict=False):
        pause()
        batch = task.train.pick(rows)
        with np.errstate(all="ignore"):  # overflow is an outcome here
            costs.append(model.backpropagate(batch.inputs, batch.target))
            ceiling = RUNAWAY * max(1, run.reports[0].cost) if run.reports else math.inf
            if not costs[-1] < ceiling:
                run.divergence = _locate_divergence(model, batch.inputs, step)
                run.test_predictions = predict(model, task.test.inputs)
                break
        if step % interval == 0 or step == recipe.steps:
            run.test_predictions = predict(model, task.test.inputs)
            test_accuracy = float(np.mean(run.test_predictions == task.test.target))
            run.reports.append(Report(step, float(np.mean(costs)), test_accuracy, model.gradient_sizes()))
            costs = []
            if step == recipe.steps:
                break
            yield run
            for array in state:  # the state of a dead unit decays into subnormal floats, which are slow
                array[np.abs(array) < 1e-30] = 0
        if run.rate is None:
            run.rate = best_rate(task, recipe, pause)
        with np.errstate(all="ignore"):
            direction, state = recipe.optimizer.step(model.gradient, state, step + 1)
            model.parameters -= run.rate * direction

    judged = task.train.sample(5000, recipe.seed)
    run.train_accuracy = float(np.mean(predict(model, judged.inputs) == judged.target))
    guessing = np.bincount(task.train.target).max() / len(task.train)
    has_learnt = run.train_accuracy - guessing >= LEAST_GAIN * (1 - guessing)
    run.status = "diverged" if run.divergence else "trained" if has_learnt else "stalled"
    yield run


def best_rate(task: Task, recipe: Recipe, pause: Callable[[], None]) -> float:
    """The rate whose short trial run ends with the lowest cost on the training rows."""
    judged = task.train.sample(500, recipe.seed)

    def final_cost(rate: float) -> float:
        trial = replace(recipe, rate=rate, steps=min(recipe.steps, TRIAL_STEPS))
        *_, run = train(replace(task, test=task.test.sample(1, 0)), trial, pause, reports=1)
        with np.errstate(all="ignore"):
            cost = cross_entropy(run.model.logits(judged.inputs), judged.target)[0]
        return cost if math.isfinite(cost) and not run.divergence else math.inf

    return min(TRIAL_RATES, key=final_cost)


def _locate_divergence(model: Classifier, inputs: Array, step: int) -> Divergence:
    layer = model.first_overflow(inputs)
    if layer is not None:
        return Divergence(step, layer, is_overflow=True)
    return Divergence(step, 1 + int(np.argmax(model.gradient_sizes())), is_overflow=False)
