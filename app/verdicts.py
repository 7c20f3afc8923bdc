"""A stack's fate in words."""

import math

from app.language import N_, _, ngettext
from app.notation import magnitude, multiple, percent
from app.stacks import Curves
from engine.diagnosis import STABLE_FACTOR, Trend

_FORWARD = {
    "stable": N_("Activations stay in range, {factor}× a layer: {total} after {layers}."),
    "vanishing": N_("Activations vanish, {factor}× a layer: {total} after {layers}."),
    "exploding": N_("Activations explode, {factor}× a layer: {total} after {layers}."),
    "saturated": N_("Activations saturate: {share} of the last layer sits where g is flat."),
    "dead": N_("The network is dead: every activation ends at exactly zero."),
}
_BACKWARD = {
    "stable": N_("Gradients stay in range on the way back, {factor}× a layer: {total} at the input."),
    "vanishing": N_("Gradients vanish on the way back, {factor}× a layer: {total} at the input."),
    "exploding": N_("Gradients explode on the way back, {factor}× a layer: {total} at the input."),
    "dead": N_("No gradient at all reaches the input."),
}


def layer_count(count: int) -> str:
    return ngettext("{count} layer", "{count} layers", count).format(count=f"{count:,}")


def factor_per_layer(trend: Trend) -> str:
    # Near 1 the third decimal is what compounds.
    return magnitude(trend.log10_per_layer, 4 if 0 < trend.log10_per_layer < 0.01 else 3)


def forward_sentence(trend: Trend, depth: int, saturated: float) -> str:
    return _(_FORWARD[trend.verdict]).format(
        factor=factor_per_layer(trend),
        total=multiple(trend.log10_total),
        layers=layer_count(depth),
        share=percent(saturated),
    )


def backward_sentence(trend: Trend) -> str:
    return _(_BACKWARD[trend.verdict]).format(factor=factor_per_layer(trend), total=multiple(trend.log10_total))


def theory_caveats(curves: Curves) -> list[str]:
    """What to say where the dashed theory runs the other way from the measurement."""
    theory, verdict = curves.gradient_log10_rms.theory, curves.verdict
    theory_explodes = theory is not None and (theory[0] or 0) > math.log10(STABLE_FACTOR)
    if theory_explodes and verdict.forward == "saturated" and verdict.backward in ("vanishing", "dead"):
        return [_("The theory rises: it assumes infinite width, where some units always keep a slope.")]
    return []
