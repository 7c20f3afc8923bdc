"""The depth lesson's results in words."""

import math

import numpy as np

from app.core.labels import OWN
from app.core.language import _
from app.core.notation import magnitude, magnitude_tex, mathml, multiple, percent
from app.core.result import Note
from app.lessons.depth.query import DepthQuery
from app.lessons.depth.result import DepthResult
from app.lessons.shared.curves import Band, theory_caveats
from app.lessons.shared.design_notes import block_formula, design_caveats
from app.lessons.shared.subjects import joined, stack_subject, trials_subject
from app.lessons.shared.verdicts import Fate
from engine.diagnosis import is_level
from engine.network import Network


def notes(query: DepthQuery, result: DepthResult, fate: Fate) -> dict[str, Note]:
    made = {"flow": _flow_note(query, result, fate)}
    if gradients := result.weight_gradient_log10_rms:
        made["weight_gradients"] = _weight_gradient_note(gradients, _curve_labels(query, result, fate.network))
    if result.dead_share and result.saturated_share and result.too_many:
        made["units"] = _unit_note(result.dead_share[-1], result.saturated_share[-1], result.too_many)
    subject = stack_subject(query, fate.network)
    for note in made.values():
        note.subject = joined(subject, trials_subject(query))
    if (spreads := result.activation_log10_std) and result.histograms:
        caption = _("The activations' standard deviation is {first} after layer 1 and {last} after layer {depth}.")
        note = _spread_note(caption, {each.layer: spreads[each.layer] for each in result.histograms})
        whose = _("bars: the first of {networks}, std: their median").format(networks=trials_subject(query))
        note.subject = joined(subject, whose if query.trial_count > 1 else trials_subject(query))
        made["distributions"] = note
    if result.gradient_histograms:
        caption = _("The gradients' standard deviation is {last} at layer {depth}, and {first} back at layer 1.")
        note = _spread_note(caption, {each.layer: each.log10_std for each in result.gradient_histograms})
        made["gradient_distributions"] = note.model_copy(update={"subject": subject})
    return made


def _flow_note(query: DepthQuery, result: DepthResult, fate: Fate) -> Note:
    network = fate.network
    caveats = design_caveats([network], query.batch, query.dataset != "gaussian")
    sentences = [*fate.sentences(), *theory_caveats(result), *caveats]
    halves = [f"{fate.forward_sentence()} {fate.reason()}".strip(), fate.backward_sentence()]
    labels = {
        "forward": _("Activations, forward: {verdict}").format(verdict=fate.forward_word()),
        "backward": _("Gradients, backward: {verdict}").format(verdict=fate.backward_word()),
        **_curve_labels(query, result, network),
    }
    if result.compared:
        first, *_rest, last = result.compared.activation_log10_rms.median
        total = -math.inf if last is None else last - (first or 0)
        sentence = _("At scale {scale} the activations end at {total}.")
        if query.is_beside_he:
            sentence = _("With {name} the activations end at {total}.")
        scale = f"{result.compared.weight_scale:g}"
        sentences.append(sentence.format(scale=scale, name=labels["compared"], total=multiple(total)))
    return Note(
        caption=" ".join(sentences),
        panel_captions=halves,
        labels=labels,
        formula="".join(map(mathml, _formulas(result, network))),
    )


def _curve_labels(query: DepthQuery, result: DepthResult, network: Network) -> dict[str, str]:
    if query.is_beside_he:
        return {"main": _("yours"), "compared": "He + ReLU" if query.activation == OWN else "He"}
    label = "W = {scale}·I" if network.initializer.is_diagonal else _("scale {scale}")
    if result.compared is None and not network.initializer.is_diagonal:
        return {"main": _("measured")}
    curves = {"main": result, "compared": result.compared}
    return {key: label.format(scale=f"{curve.weight_scale:g}") for key, curve in curves.items() if curve}


def _formulas(result: DepthResult, network: Network) -> list[str]:
    """Returns the lecture's formula where it holds, and otherwise a layer's equation and its weight variance."""
    is_linear = (network.activation.evaluate(np.array([-1.0, 1.0]))[1] == 1).all()
    if network.initializer.is_diagonal and network.is_scale_free and is_linear and len(set(network.widths)) == 1:
        depth = network.depth
        return [
            rf"\hat y = W^{{[L]}} \cdot {scale:g}^{{{depth - 1}}} \cdot x = {scale:g}^{{{depth}}} \cdot x"
            rf" = {magnitude_tex(depth * math.log10(scale))} \cdot x"
            for scale in (curve.weight_scale for curve in (result, result.compared) if curve)
        ]
    formulas = [block_formula(network.design)]
    gain = network.gain(*network.fans[0])
    if network.initializer.has_theory and gain > 0:
        spread = magnitude_tex(math.log10(network.widths[0] * gain**2))
        formulas.append(rf"n^{{[0]}} \cdot \mathrm{{Var}}(W^{{[1]}}) = {spread}")
    return formulas


def _size(log10_size: float | None) -> str:
    return magnitude(-math.inf if log10_size is None else log10_size)


def _weight_gradient_note(gradients: Band, labels: dict[str, str]) -> Note:
    sizes = gradients.median
    caption = _("The weights' gradient has a typical size of {first} in the first layer and {last} in the last.")
    sentences = [caption.format(first=_size(sizes[0]), last=_size(sizes[-1]))]
    if is_level(np.array(sizes, dtype=float)) and abs(sizes[0] or 0) > 3:
        sentences.append(_("The curve is level, but level is not healthy: look at its height."))
    return Note(caption=" ".join(sentences), labels=labels)


def _spread_note(caption: str, spreads: dict[int, float | None]) -> Note:
    """`spreads` holds log10 of the standard deviation for each layer that has a histogram."""
    labels = {}
    for layer, spread in spreads.items():
        labels[str(layer)] = _("layer {layer}").format(layer=layer)
        labels[f"spread{layer}"] = _("std {size}").format(size=_size(spread))
    depth = max(spreads)
    return Note(caption=caption.format(first=_size(spreads[1]), last=_size(spreads[depth]), depth=depth), labels=labels)


def _unit_note(dead: float, saturated: float, too_many: float) -> Note:
    caption = _("In the last layer {dead} of the units are dead, and {saturated} of the activations are saturated.")
    verdict = (
        _("That is over {limit}, which is too many.")
        if max(dead, saturated) > too_many
        else _("Over {limit} would be too many.")
    )
    return Note(
        caption=f"{caption} {verdict}".format(dead=percent(dead), saturated=percent(saturated), limit=percent(too_many))
    )
