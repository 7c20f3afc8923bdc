"""The normalization lesson's query and answer."""

from typing import Annotated, Literal, Self

from pydantic import Field

from app import parameters as p
from app.lesson import Record, Result
from app.query import ControlState, hide
from app.sources import DataQuery, Source
from engine.datasets import synthetic, unlike_ranges
from engine.descent import Status
from engine.landscape import USUAL_START
from engine.losses import LOSSES
from engine.study import MOST_SAMPLED_ROWS


class NormalizationQuery(DataQuery):
    dataset: Annotated[str, p.SURFACE_DATASET] = "synthetic"
    x1: Annotated[str | None, p.X1] = None
    x2: Annotated[str | None, p.X2] = None
    target: Annotated[str | None, p.TARGET] = None
    scale_ratio: Annotated[float, p.SCALE_RATIO] = 4
    offset: Annotated[float, p.OFFSET] = 0.5
    correlation: Annotated[float, p.CORRELATION] = 0.1
    noise: Annotated[float, p.NOISE] = 0.5
    m: Annotated[int, p.EXAMPLES] = 200
    scaler: Annotated[str, p.SCALER] = "standard"
    loss: Annotated[str | None, p.LOSS] = None
    plane: Annotated[str, p.PLANE] = "weights"
    raw_rate: Annotated[float | Literal["best"], p.RAW_RATE] = "best"
    normalized_rate: Annotated[float | Literal["best"], p.NORMALIZED_RATE] = "best"
    steps: Annotated[int, p.DESCENT_STEPS] = 100
    start_x: Annotated[float, p.START_X] = USUAL_START[0]
    start_y: Annotated[float, p.START_Y] = USUAL_START[1]
    test_fraction: Annotated[float, p.TEST_FRACTION] = 0.2
    split: Annotated[str, p.SPLIT] = "random"
    test_scaling: Annotated[str, p.TEST_SCALING] = "train"
    seed: Annotated[int, p.SEED] = 0
    view: Annotated[str, p.VIEW] = "contour"
    at_step: Annotated[int, p.AT_STEP] = int(p.AT_STEP.high)

    def data(self) -> Source:
        if self.dataset == "synthetic":
            table = synthetic(self.m, self.scale_ratio, self.offset, self.correlation, self.noise, self.seed)
        elif self.dataset == "ranges":
            table = unlike_ranges(self.m, self.noise, self.seed)
        else:
            return self.source(self.dataset)
        key = (self.dataset, self.m, self.scale_ratio, self.offset, self.correlation, self.noise, self.seed)
        return Source(key, table, "x1", "x2", "y", "y", ["x1", "x2"])

    @property
    def is_made_up(self) -> bool:
        return self.dataset in ("synthetic", "ranges")

    @property
    def columns(self) -> tuple[str, str, str]:
        """x1, x2 and the target of a resolved query."""
        return self.x1 or "", self.x2 or "", self.target or ""

    def resolved(self) -> Self:
        source = self.data()
        query = self.with_defaults(x1=source.x1, x2=source.x2, target=source.target)
        x1, x2, target = query.columns
        source.require("x1", x1, source.table.numeric)
        source.require("x2", x2, source.table.numeric)
        source.require("target", target, list(source.table.columns))
        return query.with_defaults(loss="logistic" if source.holds_classes(target) else "squared")

    def control_states(self) -> dict[str, ControlState]:
        source = self.data()
        menus = {"x1": source.table.numeric, "x2": source.table.numeric, "target": list(source.table.columns)}
        return {
            **{
                name: ControlState(options=source.options(columns, getattr(self, name)), hidden=self.is_made_up)
                for name, columns in menus.items()
            },
            "at_step": ControlState(stops=list(range(self.steps + 1))),
            **({} if self.dataset == "synthetic" else hide("scale_ratio", "offset", "correlation")),
            **({} if self.is_made_up else hide("noise", "m")),
        }

    def milliseconds(self, figures: tuple[str, ...]) -> float:
        if LOSSES[self.loss or "squared"].is_quadratic:
            return 10
        return min(len(self.data().table), MOST_SAMPLED_ROWS) * (0.05 + self.steps / 20_000)


class Optimum(Record):
    weights: list[float]
    bias: float
    cost: float


class SurfaceGrid(Record):
    x: list[float]
    y: list[float]
    cost: list[list[float]] = Field(description="cost[iy][ix]")
    stretch: float = Field(description="How many times longer a unit of x is drawn than a unit of y.")
    floor: float = Field(description="The cost that descent approaches.")
    finest_gap: float = Field(description="Contours nearer the floor than this fall between grid points.")


class Path(Record):
    x: list[float]
    y: list[float]
    cost: list[float]
    log10_gap: list[float | None] = Field(description="The gap to the floor, as a share of the first.")


class SideResult(Record):
    shift: list[float]
    scale: list[float]
    matrix: list[list[float]] | None = Field(description="Whitening: x' = ((x − shift)/scale) @ matrix.")
    optimum: Optimum
    centre: list[float] = Field(description="The optimum on the plane drawn.")
    to_start: list[list[float]] = Field(description="(start_x, start_y) = to_start @ (point − centre).")
    condition_number: float | None
    full_condition_number: float | None
    max_stable_rate: float
    surface: SurfaceGrid | None
    path: Path
    log10_first_gap: float | None = Field(description="The start's cost above the floor. Null at the optimum.")
    log10_finish_gap: float | None = Field(description="The gap that counts as converged. Null if there is none.")
    learning_rate: float
    steps_to_converge: int | None = Field(description="Null if descent never converges.")
    steps_are_estimated: bool = Field(description="Logistic loss: followed in leaps beyond the steps simulated.")
    steps_are_lower_bound: bool = Field(description="The leaps gave out, and descent needs more steps than that.")
    status: Status


class Points(Record):
    x: list[float]
    y: list[float]


class Stage(Record):
    """The data at one step of normalizing. `mean` and `std` are of all the training rows."""

    train: Points
    test: Points
    mean: list[float]
    std: list[float]


class TestScore(Record):
    cost: float
    error: float = Field(description="RMS error for the squared loss; the share misclassified for the logistic.")
    outputs: list[float] = Field(description="w·x + b for the test rows drawn.")


class TestResult(Record):
    by_training_statistics: TestScore
    by_own_statistics: TestScore
    targets: list[float]


class NormalizationResult(Result):
    rows_used: int = Field(description="Training and test rows together.")
    rows_dropped: int = Field(description="For a missing value in a chosen column.")
    rows_train: int
    rows_test: int
    rows_on_surface: int = Field(description="The training rows, or for the logistic loss a sample of them.")
    separable: bool = Field(description="Logistic loss has no optimum then; a lightly penalized fit stands in.")
    raw: SideResult
    normalized: SideResult
    standardized_condition_number: float | None
    stages: list[Stage] | None = Field(description="Raw, shifted, and scaled.")
    test: TestResult | None
