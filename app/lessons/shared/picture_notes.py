"""Puts the picture of a network into words that a beginner can follow."""

import math

import numpy as np

from app.core.labels import ACTIVATION_LABELS
from app.core.language import N_, _
from app.core.notation import magnitude, number, percent
from app.core.result import Note
from app.lessons.shared.design_notes import width_caveats
from app.lessons.shared.links import link_to_training
from app.lessons.shared.picture import Picture
from app.lessons.shared.stack_query import StackQuery
from app.lessons.shared.subjects import joined, stack_subject
from app.lessons.shared.verdicts import Fate
from engine import sizes
from engine.diagnosis import Trend
from engine.parts import Activate, Dense, Normalize, Residual
from engine.portrait import MOST_UNITS, CloseUp, Portrait, first_units
from engine.scaled import Scaled, log10

PICTURE_WORDS = {
    "goes_forward": N_("The signal goes forward"),
    "comes_back": N_("The gradient comes back"),
    "signal_size": N_("typical size of the signal"),
    "gradient_size": N_("typical size of the gradient"),
    "signal": N_("signal"),
    "gradient": N_("gradient"),
    "input": N_("input"),
    "output": N_("output"),
    "nth_layer": N_("layer {layer}"),
    "unit": N_("unit"),
    "size": N_("size"),
    "dead": N_("dead"),
    "saturated": N_("saturated"),
    "zero": N_("exactly 0"),
    "share": N_("share"),
    "curve": N_("activation g(z)"),
    "slope": N_("its slope g′(z)"),
    "norm": N_("norm"),
    "skip": N_("skip"),
    "sums": N_("bars: this layer's sums z"),
}
PICTURE_PANELS = {"forward": N_("The signal"), "backward": N_("The gradient")}
# A weighted sum is written out with this many of its terms, or whole if it has just one more.
_TERMS = 2
# The dots would seem to contradict a curve that ends this many powers of ten above them.
_UNTYPICAL = 2


def picture_note(query: StackQuery, portrait: Portrait, picture: Picture, fate: Fate) -> Note:
    close_up = portrait.close_up
    if not close_up:
        halves, labels = [_forward(fate), _backward(fate)], {}
    elif fate.network.design.is_plain:
        halves, labels = _layer_sentences(close_up, picture, fate), _arithmetic(close_up)
    else:
        halves, labels = _block_sentences(close_up), _block_arithmetic(close_up)
    ends = (portrait.activations[-1], portrait.gradients[0])
    for half, (typical, drawn) in enumerate(zip(ends, portrait.example_ends, strict=True)):
        if not close_up and drawn < typical - _UNTYPICAL:
            halves[half] += " " + _("A few examples carry most of it, and the one that is drawn gets far less.")
    return Note(
        caption=" ".join([*halves, *width_caveats(fate.network)]),
        panel_captions=halves,
        subject=joined(stack_subject(query, fate.network), drawn_subject(picture)),
        labels=labels,
        links=[link_to_training(query, fate.network)],
    )


def drawn_subject(picture: Picture) -> str:
    """Says how much of the network the picture leaves out."""
    layers = picture.layers
    if len(layers) <= layers[-1].layer:
        return _("a few units in {many} layers drawn").format(many=len(layers) - 1)
    return _("a few units drawn") if max(each.width for each in layers) > MOST_UNITS else ""


def _forward(fate: Fate) -> str:
    trend = fate.forward
    if trend.verdict == "dead":
        return fate.forward_sentence()
    if trend.verdict == "saturated":
        sentence = _("The units saturate: {saturated} of the last layer's values sit where the activation is flat.")
    elif trend.course == "levels_off" and not trend.is_creeping:
        sentence = _("The signal settles at a size of about {level}.")
    elif _holds(trend):
        sentence = _("The signal stays in range: it reaches the output at {multiple} its size.")
    elif trend.log10_total < 0 and trend.course == "straight":
        sentence = _("Each layer keeps about {share}% of the signal, so {fraction} of it reaches the output.")
    elif trend.log10_total < 0:
        sentence = _("The signal fades: {fraction} of it reaches the output.")
    elif trend.course == "straight":
        sentence = _("Each layer multiplies the signal by about {factor}, so it ends {times} times as large.")
    else:
        sentence = _("The signal grows: it ends {times} times as large.")
    digits = 4 if fate.network.depth > 100 else 3
    share, factor = (magnitude(trend.log10_per_layer + shift, digits) for shift in (2, 0))
    states = {"saturated": percent(fate.saturated_share), "level": magnitude(trend.log10_level, 2)}
    return f"{sentence.format(share=share, factor=factor, **states, **_totals(trend))} {fate.reason()}".strip()


def _backward(fate: Fate) -> str:
    trend = fate.backward
    if trend.verdict == "dead":
        return fate.backward_sentence()
    if _holds(trend):
        sentence = _("The gradient comes back at {multiple} its size.")
    elif trend.log10_total < 0:
        sentence = _("Only {fraction} of the gradient comes back.")
    else:
        sentence = _("The gradient comes back {times} times as large.")
    return sentence.format(**_totals(trend))


def _holds(trend: Trend) -> bool:
    """A steady factor is worth stating even while the signal is in range, as in a network of two or three layers."""
    return trend.verdict == "stable" and (trend.course != "straight" or abs(trend.log10_total) < math.log10(2))


def _totals(trend: Trend) -> dict[str, str]:
    total = trend.log10_total
    times = magnitude(total)
    return {
        "times": times,
        "multiple": _("{factor}×").format(factor=times),
        "fraction": f"1/{magnitude(-total)}" if total > -7 else times,
    }


def _layer_sentences(layer: CloseUp, picture: Picture, fate: Fate) -> list[str]:
    """Splits the layer's effect on each signal into the factor of its weights and that of its activation."""
    signals = (layer.a_in, layer.z, layer.a, layer.da, layer.dz, layer.da_in)
    a_in, z, a, da, dz, da_in = sizes.log10_rms([sizes.row_squares(each) for each in signals])[0].tolist()
    names = {"layer": layer.layer, "g": _(ACTIVATION_LABELS[fate.network.activation.name])}

    if -math.inf in (a_in, z):
        forward = _("No signal passes through the weights of layer {layer}.")
    elif layer.dense.bias is None:
        forward = _(
            "Over all of layer {layer}, the weights scale the signal by {weights}. Then {g} scales it by {activation}."
        )
    else:
        forward = _(
            "Over all of layer {layer}, the weights and biases scale the signal by {weights}. "
            "Then {g} scales it by {activation}."
        )
    forward = forward.format(**names, weights=_factor(z, a_in), activation=_factor(a, z))

    if dz == -math.inf:
        backward = _("No gradient passes back through layer {layer}.")
    else:
        backward = _(
            "Coming back, the slope of {g} scales the gradient by {slope}. Then the weights scale it by {weights}."
        )
    backward = backward.format(**names, slope=_factor(dz, da), weights=_factor(da_in, dz))
    if dz > -math.inf and picture.chosen and (steepest := max(picture.chosen.slope)) < 0.5:
        backward += " " + _("The slope is never above {peak}.").format(peak=number(steepest, 2))
    return [forward, backward]


def _block_sentences(layer: CloseUp) -> list[str]:
    """A norm or a skip does not simply multiply the signal, so only the whole block's factors are given."""
    signals = (layer.a_in, layer.a, layer.da, layer.da_in)
    a_in, a, da, da_in = sizes.log10_rms([sizes.row_squares(each) for each in signals])[0].tolist()
    forward = (
        _("No signal enters layer {layer}.")
        if a_in == -math.inf
        else _("Layer {layer} as a whole scales the signal by {factor}.")
    )
    backward = (
        _("No gradient passes back through layer {layer}.")
        if da_in == -math.inf
        else _("Coming back, it scales the gradient by {factor}.")
    )
    return [
        forward.format(layer=layer.layer, factor=_factor(a, a_in)),
        backward.format(layer=layer.layer, factor=_factor(da_in, da)),
    ]


def _block_arithmetic(layer: CloseUp) -> dict[str, str]:
    """Follows the top unit's value for the first example through each part of the block."""
    names: dict[type, str] = {Dense: _("weights"), Normalize: _("norm"), Activate: "g", Residual: _("skip added")}
    steps = [f"{names[type(part)]}:\u00a0{_value(output)}" for part, output in layer.outputs]
    return {
        "forward_heading": _("Layer {layer}, top unit: after each part").format(layer=layer.layer),
        "forward_sum": " → ".join([_value(layer.a_in), *steps]),
        "backward_heading": _("Coming back: the gradient"),
        "backward_sum": f"{_value(layer.da)} → {_value(layer.da_in)}",
    }


def _factor(after: float, before: float) -> str:
    return magnitude(after - before, 2) if before > -math.inf else ""


def _arithmetic(layer: CloseUp) -> dict[str, str]:
    """Writes out what the layer's top unit does with the first example, in each direction."""
    dense, fan_in = layer.dense, layer.a_in.values.shape[-1]
    count = fan_in if fan_in == _TERMS + 1 else _TERMS
    weights = dense.gain * dense.weights[0, :count, 0].astype(float)
    terms = [
        f"{_bracketed(number(weight))} × {_bracketed(_value(layer.a_in, unit))}" for unit, weight in enumerate(weights)
    ]
    if fan_in > count:
        terms.append(_("{count} more").format(count=number(fan_in - count)))
    if dense.bias is not None:
        terms.append(_("bias {bias}").format(bias=_bracketed(number(float(np.ravel(dense.bias)[0])))))
    product = f"{_bracketed(_value(layer.da))} × {_bracketed(_value(layer.slope))} = {_value(layer.dz)}"
    return {
        "forward_heading": _("Layer {layer}, top unit: weights × inputs").format(layer=layer.layer),
        "forward_sum": f"z = {' + '.join(terms)} =\u00a0{_value(layer.z)}\ng(z) = {_value(layer.a)}",
        "backward_heading": _("Coming back: gradient × slope"),
        "backward_sum": product,
    }


def _value(signal: Scaled, unit: int = 0) -> str:
    units = first_units(signal)
    value = units.values[unit]
    return ("−" if value < 0 else "") + magnitude(float(log10(abs(value)) + units.power))


def _bracketed(text: str) -> str:
    return f"({text})" if text.startswith("−") or "×" in text else text
