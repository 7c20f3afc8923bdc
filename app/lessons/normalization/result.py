"""The normalization lesson's answer."""

from pydantic import Field

from app.core.result import Record, Result
from engine.descent import Status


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


class Sample(Record):
    """Some of the training rows, in this side's units."""

    x1: list[float]
    x2: list[float]
    y: list[float]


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
    sample: Sample | None = None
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
    feature_count: int = Field(description="With 1, x₂ counts as 0 in every row, and `stages` has the target as y.")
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
