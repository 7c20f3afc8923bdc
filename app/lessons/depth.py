"""Vanishing and exploding signals in a deep stack."""

import math
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from app import parameters as p
from app.language import N_, _
from app.lesson import Figure, Lesson, Note, Preset, Record, Result
from app.notation import magnitude, magnitude_tex, mathml, multiple, percent
from app.scripts import write_script
from app.stacks import Band, Curves, StackQuery, band, logs
from app.verdicts import Fate, theory_caveats
from engine.diagnosis import is_level, percentile
from engine.initializers import INITIALIZERS
from engine.measurement import Measurement
from engine.network import Network


class DepthQuery(StackQuery):
    activation: Annotated[str, p.ACTIVATION] = "linear"
    init: Annotated[str, p.INIT] = "identity"
    weight_scale: Annotated[float | None, p.WEIGHT_SCALE] = None
    compare_scale: Annotated[float | Literal["off"] | None, p.COMPARE_SCALE] = None

    def networks(self) -> list[Network]:
        return [self.network(self.init, self.weight_scale or 1)]

    def cost_per_trial(self) -> float:
        """A second scale is a second measurement, unless it is a mere shift.

        The identity compares two scales by default, and is not charged for it, so that it admits the usual sizes.
        """
        (network,) = self.networks()
        twice = isinstance(self.compare_scale, float) and not (network.is_scale_free or network.initializer.is_diagonal)
        return super().cost_per_trial() * (2 if twice else 1)

    def resolved(self) -> Self:
        if INITIALIZERS[self.init].is_diagonal:  # the course's example
            return super().resolved().with_defaults(weight_scale=1.5, compare_scale=0.5)
        return super().resolved().with_defaults(weight_scale=1.0, compare_scale="off")


class Distribution(Record):
    layer: int
    log10_unit: float = Field(description="The centres are in units of 10 to this power.")
    centres: list[float]
    shares: list[float]


class DepthCurves(Curves):
    weight_gradient_log10_rms: Band | None


class DepthResult(DepthCurves, Result):
    widths: list[int]
    compared: DepthCurves | None = Field(description="The same networks at compare_scale.")
    activation_log10_std: list[float | None] | None = None
    dead_share: list[float] | None = Field(
        None, description="Of units with no slope for any example, layers 1 to depth."
    )
    saturated_share: list[float] | None = Field(
        None, description="Of activations where the slope is under a tenth of its peak."
    )
    histograms: list[Distribution] | None = Field(None, description="Of the first network.")


def run(query: DepthQuery, figures: Collection[str]) -> DepthResult:
    is_brief = set(figures) <= {"flow"}

    def measured(network: Network) -> tuple[Measurement, DepthCurves]:
        measurement, theory = query.measure(network, is_brief), query.theory(network)
        weights = None if is_brief else band(measurement.weight_gradients, theory.weight_gradients if theory else None)
        curves = query.curves(network, measurement, theory)
        return measurement, DepthCurves(**dict(curves), weight_gradient_log10_rms=weights)

    (network,) = query.networks()
    measurement, curves = measured(network)
    compared = None
    if isinstance(query.compare_scale, float):
        compared = measured(query.network(query.init, query.compare_scale))[1]
    details = {} if is_brief else _details(measurement)
    result = DepthResult(
        **dict(curves), **details, settings=query.settings(), widths=list(network.widths), compared=compared
    )
    result.display["flow"] = _flow_note(result, network, measurement)
    result.display["flow"].links = [query.link_to_training(query.init, network.weight_scale)]
    if gradients := result.weight_gradient_log10_rms:
        result.display["weight_gradients"] = _weight_gradient_note(gradients, _curve_labels(result, network))
    if details:
        result.display["distributions"] = _distribution_note(details["activation_log10_std"], details["histograms"])
        result.display["units"] = _unit_note(details["dead_share"][-1], details["saturated_share"][-1])
    return result


def _details(measurement: Measurement) -> dict[str, Any]:
    return {
        "activation_log10_std": logs(percentile(measurement.activation_std, 0.5)),
        "dead_share": measurement.dead.mean(axis=0).tolist(),
        "saturated_share": measurement.saturated.mean(axis=0).tolist(),
        "histograms": [
            Distribution(layer=h.layer, log10_unit=h.log10_unit, centres=h.centres.tolist(), shares=h.shares.tolist())
            for h in measurement.histograms
        ],
    }


def _flow_note(result: DepthResult, network: Network, measurement: Measurement) -> Note:
    fate = Fate.of(network, measurement)
    sentences = [*fate.sentences(), *theory_caveats(result)]
    labels = {
        "forward": _("Activations, forward: {verdict}").format(verdict=fate.forward_word()),
        "backward": _("Gradients, backward: {verdict}").format(verdict=fate.backward_word()),
        **_curve_labels(result, network),
    }
    if result.compared:
        first, *_rest, last = result.compared.activation_log10_rms.median
        total = -math.inf if last is None else last - (first or 0)
        sentence = _("At scale {scale} the activations end at {total} instead.")
        sentences.append(sentence.format(scale=f"{result.compared.weight_scale:g}", total=multiple(total)))
    return Note(caption=" ".join(sentences), labels=labels, formula="".join(map(mathml, _formulas(result, network))))


def _curve_labels(result: DepthResult, network: Network) -> dict[str, str]:
    label = "W = {scale}·I" if network.initializer.is_diagonal else _("scale {scale}")
    if result.compared is None and not network.initializer.is_diagonal:
        return {"main": _("measured")}
    curves = {"main": result, "compared": result.compared}
    return {key: label.format(scale=f"{curve.weight_scale:g}") for key, curve in curves.items() if curve}


def _formulas(result: DepthResult, network: Network) -> list[str]:
    """The lecture's formula where it holds, and else the layer's equation with its numbers."""
    is_linear = (network.activation.evaluate(np.array([-1.0, 1.0]))[1] == 1).all()
    if network.initializer.is_diagonal and network.is_scale_free and is_linear and len(set(network.widths)) == 1:
        depth = network.depth
        return [
            rf"\hat y = W^{{[L]}} \cdot {scale:g}^{{{depth - 1}}} \cdot x = {scale:g}^{{{depth}}} \cdot x"
            rf" = {magnitude_tex(depth * math.log10(scale))} \cdot x"
            for scale in (curve.weight_scale for curve in (result, result.compared) if curve)
        ]
    formulas = [r"a^{[l]} = g(W^{[l]} a^{[l-1]} + b^{[l]})"]
    gain = network.gain(*network.fans[0])
    if network.initializer.has_theory and gain > 0:
        spread = magnitude_tex(math.log10(network.widths[0] * gain**2))
        formulas.append(rf"n^{{[0]}} \cdot \mathrm{{Var}}(W^{{[1]}}) = {spread}")
    return formulas


def _size(log10_size: float | None) -> str:
    return magnitude(-math.inf if log10_size is None else log10_size)


def _weight_gradient_note(gradients: Band, labels: dict[str, str]) -> Note:
    sizes = gradients.median
    caption = _("The weights' gradient has RMS {first} in the first layer and {last} in the last.")
    sentences = [caption.format(first=_size(sizes[0]), last=_size(sizes[-1]))]
    if is_level(np.array(sizes, dtype=float)) and abs(sizes[0] or 0) > 3:
        sentences.append(_("The curve is level, but level is not healthy: look at its height."))
    return Note(caption=" ".join(sentences), labels=labels)


def _distribution_note(spread: list[float | None], histograms: list[Distribution]) -> Note:
    caption = _("The activations' standard deviation is {first} after layer 1 and {last} after layer {depth}.")
    labels = {}
    for layer in (histogram.layer for histogram in histograms):
        labels[str(layer)] = _("layer {layer}").format(layer=layer)
        labels[f"spread{layer}"] = _("std {size}").format(size=_size(spread[layer]))
    first, last = _size(spread[1]), _size(spread[-1])
    return Note(caption=caption.format(first=first, last=last, depth=len(spread) - 1), labels=labels)


def _unit_note(dead: float, saturated: float) -> Note:
    caption = _(
        "In the last layer {dead} of the units are dead (no example gives them a slope), "
        "and {saturated} of the activations are saturated (under a tenth of the peak slope)."
    )
    return Note(caption=caption.format(dead=percent(dead), saturated=percent(saturated)))


def script(query: DepthQuery) -> str:
    (network,) = query.networks()
    return write_script(
        "depth",
        query=query,
        network=network,
        variances=[network.initializer.variance(*fans) for fans in network.fans],
        scales=[scale for scale in (query.weight_scale, query.compare_scale) if scale != "off"],
        rows=query.input_rows()[1],
    )


_SHARES = ("dead_share", "saturated_share")
_SIZES = ("activation_log10_rms", "gradient_log10_rms")
_WEIGHTS = "weight_gradient_log10_rms"
_SPREADS = ("histograms", "activation_log10_std")
_SLIDERS = ("depth", "weight_scale", "init")

LESSON = Lesson(
    slug="depth",
    order=3,
    name=N_("Depth"),
    title=N_("Vanishing and exploding signals"),
    summary=N_("Every layer multiplies the signal. A factor a little off 1 compounds into nothing, or into overflow."),
    query=DepthQuery,
    result=DepthResult,
    run=run,
    script=script,
    figures=(
        Figure(
            "flow",
            N_("How large is the signal at each layer?"),
            _SLIDERS,
            panels=2,
            height=390,
            omits=(_WEIGHTS, *_SPREADS, *_SHARES),
        ),
        Figure(
            "weight_gradients",
            N_("How large is the update that each layer gets?"),
            _SLIDERS,
            height=300,
            omits=(*_SIZES, *_SPREADS, *_SHARES),
        ),
        Figure(
            "distributions",
            N_("What values do the activations take?"),
            _SLIDERS,
            panels=2,
            height=280,
            omits=(*_SIZES, _WEIGHTS, *_SHARES, "compared"),
            ignores=("compare_scale",),
        ),
        Figure(
            "units",
            N_("How many units have stopped responding?"),
            ("weight_scale", "init", "activation"),
            height=260,
            omits=(*_SIZES, _WEIGHTS, *_SPREADS, "compared"),
            ignores=("compare_scale",),
        ),
    ),
    front_controls=("depth", "weight_scale", "init", "activation"),
    folded_controls={
        N_("Network"): ("width", "shape", "widths", "bias_std", "compare_scale"),
        N_("Input and trials"): ("dataset", "scaler", "batch", "trials", "seed"),
    },
    presets=(
        Preset("course", N_("1.5·I and 0.5·I"), {}),
        Preset("linear", N_("Random linear"), {"init": "lecun_normal", "weight_scale": 1.5, "compare_scale": 0.5}),
        Preset("relu_fades", N_("ReLU fades with 1/n"), {"init": "lecun_normal", "activation": "relu"}),
        Preset("relu_holds", N_("ReLU holds with 2/n"), {"init": "he_normal", "activation": "relu"}),
        Preset("tanh", N_("tanh saturates"), {"init": "unit_normal", "activation": "tanh", "depth": 10}),
        Preset("sigmoid", N_("Sigmoid loses the gradient"), {"init": "glorot_normal", "activation": "sigmoid"}),
        Preset("thousand", N_("1,000 layers"), {"depth": 1000}),
    ),
    words={
        "layer": N_("layer l"),
        "rms": N_("size (RMS)"),
        "weight_rms": N_("RMS of ∂J/∂W"),
        "theory": N_("theory"),
        "zero": N_("exactly 0"),
        "overflow": N_("overflows at layer"),
        "underflow": N_("rounds to 0 at layer"),
        "activation": N_("activation"),
        "spread": N_("standard deviation"),
        "share": N_("share"),
        "dead": N_("dead"),
        "saturated": N_("saturated"),
    },
)
