"""The training lesson's query and answer."""

import math
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field

from app import parameters as p
from app.language import _
from app.lesson import Record, Result
from app.networks import NetworkQuery
from app.query import ControlState, Refusal, hide
from app.sources import Source
from engine.classifier import ROWS_AT_ONCE
from engine.datasets import circles
from engine.optimizers import OPTIMIZERS
from engine.training import (
    MOST_JUDGED_ROWS,
    MOST_TRIAL_ROWS,
    REPORTS,
    TRIAL_RATES,
    Status,
    search_steps,
)

# Limits on a race's forecast, whose constants were measured on one core of an AMD EPYC server.
# The worst races exceed it by up to a fifth in time and a fifteenth in memory: about 40 s and 60 MB.
MOST_SECONDS = 34
MOST_BYTES = 56_000_000
# A larger table is sampled.
MOST_CELLS = 1_000_000
MOST_TEST_ROWS = 1000
MOST_CLASSES = 20
TEST_FRACTION = 0.2
PLANE_POINTS = 48


class TrainingQuery(NetworkQuery):
    dataset: Annotated[str, p.TRAINING_DATASET] = "digits"
    target: Annotated[str | None, p.TARGET_CLASSES] = None
    scaler: Annotated[str, p.SCALER] = "standard"
    init: Annotated[str, p.INIT] = "he_normal"
    weight_scale: Annotated[float, p.WEIGHT_SCALE] = 1
    optimizer: Annotated[str, p.OPTIMIZER] = "momentum"
    learning_rate: Annotated[float | Literal["best"], p.LEARNING_RATE] = 0.001
    batch: Annotated[int, p.BATCH] = 64
    steps: Annotated[int, p.TRAINING_STEPS] = 1000
    seed: Annotated[int, p.SEED] = 0
    run_2: Annotated[str, p.RUN_2] = "off"
    run_3: Annotated[str, p.RUN_3] = "off"
    run_4: Annotated[str, p.RUN_4] = "off"

    def data(self) -> Source:
        if self.dataset == "circles":
            return Source(("circles", self.seed), circles(self.seed), "x1", "x2", "y", "y", ["x1", "x2"])
        return self.source(self.dataset)

    def features(self) -> list[str]:
        source = self.data()
        return [name for name in source.features if name != (self.target or source.label)]

    def input_width(self) -> int:
        return len(self.features())

    def changes(self) -> list[dict[str, str]]:
        """For each run, how it differs from the first."""
        kinds = {"init": p.INIT, "scaler": p.SCALER, "activation": p.ACTIVATION}
        rivals = (self.run_2, self.run_3, self.run_4)
        return [{}, *({name: rival} for rival in rivals for name, kind in kinds.items() if rival in kind.options)]

    def resolved(self) -> Self:
        source = self.data()
        query = super().resolved().with_defaults(target=source.label)
        source.require("target", str(query.target), list(source.table.columns))
        if not query.features():
            raise Refusal("target", _("Apart from the target, the table has no numeric column to learn from."))
        query.require_affordable()
        return query

    def sizes(self) -> tuple[str, ...]:
        return (*super().sizes(), "steps", "batch")

    def causes(self) -> tuple[str, ...]:
        rivals = [name for name in ("run_2", "run_3", "run_4") if getattr(self, name) != "off"]
        # Fewer steps save no memory, so they are advised only where they can be enough.
        sizes = [name for name in super().causes() if name != "steps" or self.peak_bytes() <= MOST_BYTES]
        return (*sizes, *rivals)

    def excess(self) -> float:
        return max(self.milliseconds(()) / 1000 / MOST_SECONDS, self.peak_bytes() / MOST_BYTES)

    def milliseconds(self, figures: tuple[str, ...]) -> float:
        return 1000 * sum(self.model_copy(update=change).seconds() for change in self.changes())

    def spare_steps(self) -> float:
        """The steps that a diverged run may spend on trying lower rates: one to four more runs, as the limit allows."""
        return self.steps * min(max(1000 * MOST_SECONDS / self.milliseconds(()), 1.2), 4)

    def most_rows(self) -> int:
        return min(len(self.data().table), MOST_CELLS // self.input_width())

    def _size(self) -> tuple[tuple[int, ...], int]:
        """The widths, with the most classes that there can be, and the number of parameters."""
        widths = (*self.layer_widths(), MOST_CLASSES)
        return widths, sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(widths))

    def seconds(self) -> float:
        """A forecast of one run's processor time."""
        (widths, parameters), rows = self._size(), self.most_rows()
        network = self.network(self.init, 1)
        effort = 1 if network.activation.is_homogeneous else 3.3
        # In nanoseconds: forward and back through the layers, whatever the rows; and then for each row.
        visit, row = 12_000 * effort * len(widths), 0.075 * parameters + 4 * effort * sum(widths[1:])
        update = parameters * (2.5 + 1.5 * OPTIMIZERS[self.optimizer].state_arrays ** 2)
        step = visit + update + row * min(self.batch, rows)

        def prediction(count: float) -> float:
            return 0.6 * (visit * math.ceil(count / ROWS_AT_ONCE) + row * count)

        drawing = parameters * 125 * network.initializer.draw_cost + 100_000 * len(widths)
        whole = drawing + step + prediction(min(rows, MOST_JUDGED_ROWS))
        shown = min(TEST_FRACTION * rows, MOST_TEST_ROWS) + (PLANE_POINTS**2 if widths[0] == 2 else 0)
        report = prediction(shown) + 5 * parameters + 20_000 * len(widths)
        total = whole + self.steps * step + (1 + min(self.steps, REPORTS)) * report
        if self.learning_rate == "best":
            total += search_steps(self.steps) * step + len(TRIAL_RATES) * (whole + prediction(MOST_TRIAL_ROWS))
        return total / 1e9

    def peak_bytes(self) -> int:
        """A forecast for the whole race. Every run holds its model and its rows, but only one steps at a time."""
        (widths, parameters), runs = self._size(), len(self.changes())
        states = OPTIMIZERS[self.optimizer].state_arrays
        models = (runs + (self.learning_rate == "best")) * (2 + states) * parameters
        data = (2 + runs) * self.most_rows() * widths[0]
        history = 500 * runs * len(widths)
        # A step keeps each layer's activations and slopes; one layer at a time needs several arrays more.
        passing = 2 * self.batch * sum(widths) + 10 * max(self.batch, ROWS_AT_ONCE) * max(widths)
        return 4 * (models + data + history + max(passing, 2 * (1 + states) * parameters))

    def control_states(self) -> dict[str, ControlState]:
        columns = self.data().options(self.data().table.columns, self.target)
        states = super().control_states() | {"target": ControlState(options=columns, hidden=self.dataset != "upload")}
        # A further run is offered once the one before it is in use.
        states |= hide("run_3") if self.run_2 == self.run_3 == "off" else {}
        return states | (hide("run_4") if self.run_3 == self.run_4 == "off" else {})


class DivergedAt(Record):
    step: int
    layer: int = Field(description="The first to overflow, or else the one with the largest gradient.")
    is_overflow: bool


class TrainingCurves(Record):
    step: list[int]
    cost: list[float] = Field(description="Mean cross-entropy over the batches since the previous point.")
    test_accuracy: list[float]
    gradient_log10_rms: list[list[float | None]] = Field(description="Of ∂J/∂W, [point][layer], output layer last.")


class RunResult(Record):
    init: str
    scaler: str
    activation: str
    learning_rate: float | None = Field(description="Null while the best is being sought.")
    status: Status = Field(description="Only a stream says running.")
    train_accuracy: float | None = Field(description="Null while running.")
    test_accuracy: float
    diverged_at: DivergedAt | None
    suggested_rate: float | None = Field(
        default=None, description="In a run that diverged: a lower rate that was tried and trains, if one was found."
    )
    curves: TrainingCurves
    confusion: list[list[int]] = Field(description="Test rows, [true class][predicted class].")
    boundary: list[list[int]] | None = Field(description="With two features: the class at [y][x] of the plane.")


class Plane(Record):
    x: list[float]
    y: list[float]
    test_x: list[float]
    test_y: list[float]
    test_class: list[int]


class TrainingResult(RunResult, Result):
    """The top level is the first run."""

    progress: float = Field(description="From 0 to 1.")
    widths: list[int]
    classes: list[str]
    rows_train: int
    rows_test: int
    rows_dropped: int
    plane: Plane | None
    rivals: list[RunResult] = Field(description="The runs of run_2, run_3 and run_4 that are not off.")
