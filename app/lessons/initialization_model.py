"""The initialization lesson's query and answer."""

from typing import Annotated, Self

from pydantic import Field

from app import parameters as p
from app.lesson import Record, Result
from app.query import ControlState
from app.stacks import COST_PER_MILLISECOND, LAYER_COST, Curves, StackQuery
from engine.network import Network

MOST_NARROW_TRIALS = 100
NARROW_BUDGET = 12_000_000
JACOBIAN_WIDTH = 128


class InitializationQuery(StackQuery):
    inits: Annotated[str | None, p.INITS] = None
    init: Annotated[str | None, p.INIT] = None
    weight_scale: Annotated[float, p.WEIGHT_SCALE] = 1
    fan_in: Annotated[int, p.FAN_IN] = 20
    input_mean: Annotated[float, p.INPUT_MEAN] = 0
    input_std: Annotated[float, p.INPUT_STD] = 1
    neuron_activation: Annotated[str, p.NEURON_ACTIVATION] = "tanh"
    narrow_width: Annotated[int, p.NARROW_WIDTH] = 16
    jacobian_depth: Annotated[int, p.JACOBIAN_DEPTH] = 8

    @property
    def schemes(self) -> list[str]:
        """Those compared. The chosen scheme is always among them."""
        listed = self.inits.split(",") if self.inits else ["he_normal", "lecun_normal", "pytorch_default"]
        return listed if self.init in (None, *listed) else [str(self.init), *listed[: p.INITS.most - 1]]

    def networks(self) -> list[Network]:
        return [self.network(init, self.weight_scale) for init in self.schemes]

    def resolved(self) -> Self:
        schemes = self.schemes
        return super().resolved().model_copy(update={"inits": ",".join(schemes), "init": self.init or schemes[0]})

    def control_states(self) -> dict[str, ControlState]:
        states = super().control_states()
        if self.is_typed:
            del states["depth"]  # the narrow networks use it even when the widths are typed
        return states

    @property
    def narrow_cost(self) -> int:
        return self.depth * (self.narrow_width**2 + LAYER_COST)

    @property
    def narrow_trials(self) -> int:
        return max(1, min(MOST_NARROW_TRIALS, NARROW_BUDGET // self.narrow_cost))

    def milliseconds(self, figures: tuple[str, ...]) -> float:
        forecasts = {
            "schemes": super().milliseconds(figures),
            "neuron": self.fan_in / 12,
            "finite_width": self.narrow_trials * self.narrow_cost / COST_PER_MILLISECOND,
            "jacobian": 20 + 3 * self.jacobian_depth,
        }
        return sum(forecasts.get(figure, 5) for figure in figures)


class Scheme(Curves):
    init: str
    weight_std: float = Field(description="Measured, in the first layer of the first network.")
    weight_mean: float
    distinct_units: int = Field(description="Units of the last layer whose outputs differ.")


class Bins(Record):
    centres: list[float]
    shares: list[float]


class NeuronCase(Bins):
    """The distribution of z. The end bins hold what lies beyond them."""

    weight_variance: float
    std: float
    predicted_std: float
    saturated_share: float


class Neuron(Record):
    z: list[float]
    activation: list[float] = Field(description="g(z)")
    flat_beyond: float | None = Field(description="The size of z past which g counts as saturated.")
    cases: list[NeuronCase] = Field(description="Var(w) = 1, 1/n and 2/n.")


class GrowthMap(Record):
    """Infinite width, no bias, and Var(W) = multiplier/n."""

    multipliers: list[float]
    weight_scales: list[float] = Field(description="What gives each multiplier with lecun_normal.")
    depths: list[int]
    log10_growth: list[list[float]] = Field(description="[depth][multiplier]: forward or backward, whichever is worse.")
    log10_stable: float = Field(description="Growth within plus or minus this is stable.")


class ChaosMap(Record):
    """tanh at infinite width."""

    weight_variances: list[float]
    bias_variances: list[float]
    weight_scales: list[float]
    bias_stds: list[float]
    chi: list[list[float]] = Field(description="[bias][weight]: the backward mean square's factor per layer.")
    edge: list[float] = Field(description="The weight variance with chi = 1, at each bias variance.")


class FiniteWidth(Record):
    """log10 of the RMS over the input's, for one input through He-initialized ReLU layers."""

    trials: int
    mean: list[float | None] = Field(description="Over the networks still alive; null if none is.")
    low: list[float | None]
    high: list[float | None]
    exact: list[float]
    infinite: list[float]
    dead_share: float
    predicted_dead_share: float


class Spectrum(Record):
    activation: str
    init: str
    log10_singular_values: list[float | None]
    spread: float = Field(description="The variance of the squared singular values, scaled to a mean of 1.")
    predicted_spread: float


class InitializationResult(Result):
    widths: list[int]
    schemes: list[Scheme] | None = None
    neuron: Neuron | None = None
    growth_map: GrowthMap | None = None
    chaos_map: ChaosMap | None = None
    finite_width: FiniteWidth | None = None
    jacobian: list[Spectrum] | None = None
    weights: Bins | None = Field(default=None, description="The chosen scheme's first layer.")
