"""The words that every figure of a cost surface needs."""

from app.core.language import _
from app.core.notation import number, row_count
from app.lessons.shared.bowl import BowlResult, SurfaceGrid
from app.lessons.shared.bowl_query import BowlQuery
from app.lessons.shared.subjects import data_subject, joined
from app.tables.source import dropped_sentence
from engine.losses import LOSSES


def bowl_subject(query: BowlQuery, result: BowlResult) -> str:
    x1, x2, target = ("x₁", "x₂", "y") if query.is_made_up else query.columns
    predicts = (
        _("predicting {target} from {x1}") if query.has_one_feature else _("predicting {target} from {x1} and {x2}")
    )
    return joined(
        data_subject(query.dataset), row_count(result.rows_used), predicts.format(x1=x1, x2=x2, target=target)
    )


def loss_remarks(query: BowlQuery, result: BowlResult, threshold: float | None) -> list[str]:
    remarks = []
    target = query.columns[2]
    if threshold is not None:
        words = query.data().table.words.get(target)
        condition = f"{target} = {words[int(threshold)]}" if words else f"{target} > {number(threshold)}"
        remarks.append(_("Class 1 is the rows with {condition}.").format(condition=condition))
    if result.separable:
        remarks.append(
            _(
                "A line splits off one class, or a part of one class, with no mistake. So the cost has no minimum, "
                "and the star is a lightly penalized fit."
            )
        )
    elif not LOSSES[query.loss or ""].is_quadratic:
        remarks.append(_("The curvature changes along the path; the steepness and the limit are those at the star."))
    if result.rows_on_surface < result.rows_train:
        sentence = _("The surface uses a random {sample} of the {many} training rows.")
        remarks.append(sentence.format(sample=number(result.rows_on_surface), many=number(result.rows_train)))
    if result.rows_dropped:
        remarks.append(dropped_sentence(result.rows_dropped))
    return remarks


def _symbols(query: BowlQuery) -> tuple[str, str]:
    return "w" if query.has_one_feature else "w₁", "b" if query.plane == "bias" else "w₂"


def plane_labels(query: BowlQuery, result: BowlResult) -> dict[str, str]:
    across, up = _symbols(query)
    return {
        "w1": _("weight {symbol}").format(symbol=across),
        "y": (_("bias {symbol}") if query.plane == "bias" else _("weight {symbol}")).format(symbol=up),
        "across": across,
        "up": up,
        "lowest": _("penalized fit") if result.separable else _("lowest cost"),
    }


def shape_label(condition_number: float | None) -> str:
    if condition_number is None:
        return _("level in one direction")
    return _("{kappa}× steeper across than along").format(kappa=number(condition_number))


def stretch_label(query: BowlQuery, surface: SurfaceGrid | None) -> str:
    if surface is None or surface.stretch == 1:
        return _("axes to equal scale")
    factor = number(max(surface.stretch, 1 / surface.stretch))
    return _("{axis} axis stretched {factor}×").format(axis=_symbols(query)[surface.stretch < 1], factor=factor)
