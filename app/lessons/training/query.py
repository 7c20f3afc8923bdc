"""The training lesson's parameters."""

from typing import Annotated, Literal, Self

from app.core import parameters as p
from app.core.language import _
from app.core.query import ControlState, hide
from app.core.refusal import Refusal
from app.lessons.shared.design_query import DesignQuery
from app.lessons.shared.race_cost import MOST_RACE_BYTES, MOST_SECONDS, race_bytes, run_seconds
from app.tables.source import Source
from engine.datasets import circles
from engine.optimizers import OPTIMIZERS
from engine.training import Recipe

# A table with more cells than this is sampled.
MOST_CELLS = 1_000_000
MOST_TEST_ROWS = 1000
TEST_FRACTION = 0.2
PLANE_POINTS = 48


class TrainingQuery(DesignQuery):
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
    shown_run: Annotated[str, p.SHOWN_RUN] = "1"

    def data(self) -> Source:
        if self.dataset == "circles":
            return Source(("circles", self.seed), circles(self.seed), "x1", "x2", "y", "y", ["x1", "x2"])
        return self.source(self.dataset)

    def features(self) -> list[str]:
        return self.data().features_for(self.target)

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
        sizes = [name for name in super().causes() if name != "steps" or self.peak_bytes() <= MOST_RACE_BYTES]
        return (*sizes, *rivals)

    def excess(self) -> float:
        return max(self.milliseconds(()) / 1000 / MOST_SECONDS, self.peak_bytes() / MOST_RACE_BYTES)

    def milliseconds(self, figures: tuple[str, ...]) -> float:
        rows = self.most_rows()
        predicted = min(TEST_FRACTION * rows, MOST_TEST_ROWS) + (PLANE_POINTS**2 if self.input_width() == 2 else 0)
        recipes = (self.model_copy(update=change).recipe() for change in self.changes())
        return 1000 * sum(run_seconds(recipe, rows, predicted) for recipe in recipes)

    def spare_steps(self) -> float:
        """Returns how many steps a diverged run may spend trying lower rates: 1.2 to 4 runs, as the limit allows."""
        return self.steps * min(max(1000 * MOST_SECONDS / self.milliseconds(()), 1.2), 4)

    def most_rows(self) -> int:
        return min(len(self.data().table), MOST_CELLS // self.input_width())

    def peak_bytes(self) -> int:
        return race_bytes(self.recipe(), self.most_rows(), len(self.changes()))

    def recipe(self) -> Recipe:
        rate = None if isinstance(self.learning_rate, str) else self.learning_rate
        hidden = self.network(self.init, self.weight_scale)
        return Recipe(hidden, OPTIMIZERS[self.optimizer], rate, self.batch, self.steps, self.seed)

    def panel_count(self, figure: str, declared: int) -> int:
        return declared if figure in ("race", "network") else len(self.changes())

    def control_states(self) -> dict[str, ControlState]:
        columns = self.data().options(self.data().table.columns, self.target)
        states = super().control_states() | {"target": ControlState(options=columns, hidden=self.dataset != "upload")}
        # A further run is offered once the one before it is in use.
        states |= hide("run_3") if self.run_2 == self.run_3 == "off" else {}
        return states | (hide("run_4") if self.run_3 == self.run_4 == "off" else {})
