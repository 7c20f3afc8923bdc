"""The parameters of a measurement, in every lesson that measures a stack."""

from typing import Annotated, ClassVar, Self

from app.core import parameters as p
from app.core.query import ControlState, hide
from app.lessons.shared.network_query import NetworkQuery
from app.lessons.shared.stack_cost import COST_LIMIT, COST_PER_MILLISECOND, cost_of_trial, memory_excess
from engine.network import Network


class StackQuery(NetworkQuery):
    usual_trials: ClassVar[int] = 5

    dataset: Annotated[str, p.INPUT_DATASET] = "gaussian"
    scaler: Annotated[str, p.SCALER] = "standard"
    batch: Annotated[int, p.BATCH] = 32
    trials: Annotated[int | None, p.TRIALS] = None
    seed: Annotated[int, p.SEED] = 0

    def networks(self) -> list[Network]:
        """Returns the networks that this query measures, whose work counts towards the cost limit."""
        raise NotImplementedError

    def cost_per_trial(self) -> float:
        return sum(cost_of_trial(network, self.batch) for network in self.networks())

    def sizes(self) -> tuple[str, ...]:
        return (*super().sizes(), "batch", "trials")

    def causes(self) -> tuple[str, ...]:
        return tuple(name for name in super().causes() if name != "trials" or self.trial_count > 1)

    def excess(self) -> float:
        held = max(memory_excess(network, self.batch) for network in self.networks())
        return max(self.cost_per_trial() * self.trial_count / COST_LIMIT, held)

    def resolved(self) -> Self:
        self.require_affordable()
        return super().resolved().with_defaults(trials=min(self.usual_trials, int(COST_LIMIT / self.cost_per_trial())))

    @property
    def trial_count(self) -> int:
        return self.trials or 1

    def milliseconds(self, figures: tuple[str, ...]) -> float:
        cells = 0 if self.dataset == "gaussian" else len(self.source(self.dataset).table) * self.layer_widths()[0]
        return (self.cost_per_trial() * self.trial_count + cells) / COST_PER_MILLISECOND

    def control_states(self) -> dict[str, ControlState]:
        return super().control_states() | (hide("scaler") if self.dataset == "gaussian" else {})

    def input_width(self) -> int | None:
        return None if self.dataset == "gaussian" else len(self.source(self.dataset).features)
