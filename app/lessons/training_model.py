"""The training lesson's query and answer."""

from typing import Annotated, Literal, Self

from pydantic import Field

from app import parameters as p
from app.language import _
from app.lesson import Record, Result
from app.networks import NetworkQuery
from app.query import ControlState, Refusal, hide
from app.sources import Source
from engine.datasets import circles
from engine.training import REPORTS, TRIAL_RATES, TRIAL_STEPS, Status

# A step through a layer costs n_in·n_out·(batch + 50) + STEP_COST; a millisecond buys about 15 million.
STEP_COST = 400_000
COST_LIMIT = 600_000_000_000
MOST_WEIGHTS = 1_200_000
MOST_TEST_ROWS = 1000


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
            return Source(("circles", self.seed), circles(self.seed), "x1", "x2", "ring", "ring", ["x1", "x2"])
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
        fans, runs = query.network(query.init, 1).fans, len(query.changes())
        weights = runs * sum(fan_in * fan_out for fan_in, fan_out in fans)
        steps = query.steps + REPORTS * MOST_TEST_ROWS / 3 / (query.batch + 50)
        if query.learning_rate == "best":
            steps += len(TRIAL_RATES) * min(query.steps, TRIAL_STEPS)
        cost = steps * (weights * (query.batch + 50) + runs * (len(fans) + 1) * STEP_COST)
        rivals = [name for name in ("run_2", "run_3", "run_4") if getattr(query, name) != "off"]
        query.refuse_excess(weights / MOST_WEIGHTS, *rivals)
        query.refuse_excess(cost / COST_LIMIT, "steps", "batch", *rivals)
        return query

    def control_states(self) -> dict[str, ControlState]:
        columns = {name: name for name in self.data().table.columns}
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
