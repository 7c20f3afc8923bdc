"""Turns what was measured in a model into findings, each with its evidence and a line that mends it."""

import math
from collections.abc import Iterator
from statistics import median

from app.core.notation import magnitude, number, percent
from engine.diagnosis import DEAD_SHARE
from slopelab.records import Finding, Input, Layer, Recording
from slopelab.stretches import Stretch

# Small healthy networks with PyTorch's default weights leave the lessons' stable range, so an alarm takes this factor.
ALARM_FACTOR = 100
# Inputs are not normalized if their RMS is outside this range, or if one of these two ratios is exceeded.
INPUT_RANGE, MOST_SPREAD_RATIO, MOST_OFFSET = (0.03, 5), 100, 4


def findings_in(recording: Recording, both: tuple[Stretch | None, Stretch | None]) -> list[Finding]:
    layers = recording.layers
    found = list(_inputs(recording))
    causes = [*_not_a_number(recording), *_identical(layers), *_dead(layers)]
    stretches = list(_stretches(recording, both))
    # Each of these causes also stops or swamps the gradient, which needs no finding of its own.
    if causes:
        return found + causes + [each for each in stretches if each.kind == "exploding" and causes[0].kind == "nan"]
    return found + stretches + list(_no_gradient(recording, may_be_zero=bool(stretches)))


def _called(layer: Layer) -> str:
    return f"“{layer.name}”" if layer.name else "the model"


def _others(count: int) -> str:
    return f" So it is in {count} more layer{'s' * (count > 1)}." if count else ""


def _redrawn(names: list[str]) -> str:
    """A line that draws the weights of these modules anew, by He's scheme."""
    if len(names) == 1:
        return f"layer = model.get_submodule({names[0]!r}); torch.nn.init.kaiming_normal_(layer.weight)"
    return f"for name in {names}: torch.nn.init.kaiming_normal_(model.get_submodule(name).weight)"


def _fresh(layer: Layer) -> str:
    """A line that gives a layer new weights and biases."""
    if not (layer.weights and layer.weights.is_matrix):
        return f"model.get_submodule({layer.name!r}).reset_parameters()"
    return _redrawn([layer.name]) + "; torch.nn.init.zeros_(layer.bias)" * layer.weights.has_bias


def _inputs(recording: Recording) -> Iterator[Finding]:
    first = next((layer for layer in recording.layers if layer.weights), None)
    if first and "Norm" in first.module:
        return
    for each in recording.inputs:
        if fault := _input_fault(each):
            axes = each.batch_axes if len(each.batch_axes) > 1 else each.batch_axes[0]
            fix = f"x = {each.code}; x -= x.mean({axes}, keepdim=True); x /= x.std({axes}, keepdim=True) + 1e-8"
            evidence = f"The inputs are not normalized: in {each.code}, {fault}."
            yield Finding(
                "inputs",
                first.name if first else "",
                evidence,
                fix + "  # Use the training set's μ and σ.",
                "/normalization",
            )


def _input_fault(each: Input) -> str:
    if each.spread_ratio > MOST_SPREAD_RATIO:
        return f"one feature spreads {number(each.spread_ratio)} times as far as another"
    if each.offset > MOST_OFFSET:
        return f"a typical feature's mean lies {number(each.offset)} standard deviations from zero"
    if each.is_finite and not INPUT_RANGE[0] < each.rms < INPUT_RANGE[1]:
        return f"the typical size is {number(each.rms)}, and not about 1"
    return ""


def _not_a_number(recording: Recording) -> Iterator[Finding]:
    """A mask may hold infinities by design, so they count only if they reach the output or a gradient."""
    if recording.is_finite:
        return
    layers = recording.layers
    forward = [place for place, layer in enumerate(layers) if math.isnan(layer.activation_log10_rms or 0)]
    backward = [place for place, layer in enumerate(layers) if math.isnan(layer.gradient_log10_rms or 0)]
    place = forward[0] if forward else backward[-1] if backward else len(layers) - 1
    layer = layers[place]
    evidence = f"The first NaN or infinity comes out of {_called(layer)}."
    fix = "x = x.clamp(min=1e-6)  # Do this before any log, root or division just ahead of that layer."
    if not forward:
        evidence = f"The layers' outputs are finite, but a NaN or infinity arises after {_called(layer)}."
        fix = "x = x.clamp(min=1e-6)  # Do this before any log, root or division just after that layer, or in the loss."
    elif bad := next((each for each in recording.inputs if not each.is_finite), None):
        evidence, fix = (
            f"{evidence} It is already in {bad.code}.",
            f"{bad.code}.nan_to_num_(0, 0, 0)  # Better, mend the data.",
        )
    elif layer.weights and not layer.weights.is_finite:
        evidence, fix = f"{evidence} Its weights hold one.", _fresh(layer)
    elif place and (layers[place - 1].activation_log10_rms or 0) > (2.5 if recording.is_half else 30):
        evidence += " The signal has grown too large for its number format."
        fix = (
            "model.bfloat16()  # It has a far wider range. Convert the inputs too."
            if recording.is_half
            else _mend(recording, grows=True)[0]
        )
    yield Finding("nan", layer.name, evidence, fix, "/depth?show_formats=on&depth=250#flow", (place, place))


def _identical(layers: list[Layer]) -> Iterator[Finding]:
    """Weights of zero are a usual start for the end of a branch, where each unit gets a gradient of its own."""
    alike = [
        place
        for place, layer in enumerate(layers)
        if (weights := layer.weights)
        and weights.has_equal_units
        and layer.weight_gradient_log10_rms is not None
        and (weights.has_equal_gradients or not weights.is_zero)
    ]
    if alike:
        first, names = layers[alike[0]], list(dict.fromkeys(layers[place].name for place in alike))
        evidence = f"All units of {_called(first)} have the same weights, so they compute the same thing."
        # A last layer of equal weights has different gradients, and is listed too so that one line mends them all.
        equal = [each.name for each in layers if each.weights and each.weights.has_equal_units]
        fix = _redrawn(list(dict.fromkeys(equal)))
        yield Finding(
            "identical",
            first.name,
            evidence + _others(len(names) - 1),
            fix,
            "/training?guide=zeros",
            (alike[0], alike[0]),
        )


def _dead(layers: list[Layer]) -> Iterator[Finding]:
    dead = [place for place, layer in enumerate(layers) if layer.surely_dead_share > DEAD_SHARE]
    feeding = [next((each for each in layers[place::-1] if each.weights), None) for place in dead]
    if not dead or not feeding[0] or not feeding[0].weights or feeding[0].weights.is_zero:
        return
    first, source = layers[dead[0]], feeding[0]
    evidence = (
        f"{percent(first.dead_share or 0)} of the ReLU units at {_called(first)} are dead: they are off for every "
        "example, so they cannot learn."
    )
    fix = _fresh(source)
    yield Finding(
        "dead",
        first.name,
        evidence,
        fix + "  # If training did this, lower the rate.",
        "/depth#units",
        (dead[0], dead[0]),
    )


def _stretches(recording: Recording, both: tuple[Stretch | None, Stretch | None]) -> Iterator[Finding]:
    layers, ways = recording.layers, zip((True, False), both, strict=True)
    alarming = {way: each for way, each in ways if each and abs(each.log10_change) > math.log10(ALARM_FACTOR)}
    for is_forward, stretch in alarming.items():
        grows, start = stretch.log10_change > 0, layers[stretch.start]
        # Both directions share their cause, which the signal shows best.
        leading = alarming.get(True, stretch)
        fix, lesson = _mend(recording, leading.log10_change > 0)
        span = (min(stretch.start, stretch.end), max(stretch.start, stretch.end))
        yield Finding(
            "exploding" if grows else "vanishing",
            start.name,
            _stretch_sentence(layers, stretch, is_forward),
            fix,
            lesson,
            span,
        )


def _stretch_sentence(layers: list[Layer], stretch: Stretch, is_forward: bool) -> str:
    fate = "explodes" if stretch.log10_change > 0 else "vanishes"
    subject = f"The signal {fate}" if is_forward else f"The gradient {fate} on its way back"
    start, end = (
        f"{magnitude(size, 2)} at {_called(layers[place])}"
        for size, place in ((stretch.start_size, stretch.start), (stretch.end_size, stretch.end))
    )
    return f"{subject}: its typical size goes from {start} to {end}."


def _mend(recording: Recording, grows: bool) -> tuple[str, str]:
    """The line and the lesson for a stretch. Which one helps depends on whether the weights are to blame."""
    layers = recording.layers
    matrices = [layer for layer in layers if layer.weights and layer.weights.is_matrix]
    kinds = sorted({layer.module for layer in matrices})
    each = f"for m in model.modules() if type(m).__name__ in {kinds}"
    used = [layer.activation for layer in layers if layer.activation]
    if used.count("sigmoid") > len(matrices) / 2 and not grows:
        swap = (
            "[setattr(m, name, torch.nn.ReLU()) for m in model.modules() for name, g in list(m.named_children()) "
            "if isinstance(g, torch.nn.Sigmoid)]"
        )
        return f"{swap}; [torch.nn.init.kaiming_normal_(m.weight) {each}]", "/training?guide=sigmoid"
    is_gated = "relu" in used or any(
        layer.module.endswith(("LU", "LUActivation", "Mish")) and layer.module != "SELU" for layer in layers
    )
    wanted, nonlinearity = (2, "relu") if is_gated else (1, "linear")
    gains = [layer.weights.gain / wanted for layer in matrices if layer.weights and layer.weights.gain > 0] or [1]
    is_off = median(gains) > 1.3 or max(gains) > 100 if grows else median(gains) < 0.8 or min(gains) < 0.01
    if is_off:
        return f"[torch.nn.init.kaiming_normal_(m.weight, nonlinearity={nonlinearity!r}) {each}]", "/initialization"
    if recording.has_skips and grows:
        factor = f"{len(matrices) ** -0.5:.2g}"
        return (
            f"[m.weight.data.mul_({factor}) {each}]  # Skips add up, so shrink the branches, or give them a norm.",
            "/blocks?guide=skip",
        )
    if recording.has_skips:
        return (
            "x = x + layer(activation(norm(x)))  # Put each norm inside its branch, and nothing on the skip.",
            "/blocks",
        )
    return (
        "x = x + layer(activation(norm(x)))  # The weights' size is not the cause. Give each block a skip.",
        "/blocks",
    )


def _no_gradient(recording: Recording, may_be_zero: bool) -> Iterator[Finding]:
    layers = recording.layers
    # Behind weights that start at zero, a gradient is zero only until the first step has moved those.
    may_be_zero |= any(
        layer.weights and layer.weights.is_zero and (layer.weight_gradient_log10_rms or 0) > -math.inf
        for layer in layers
    )
    starved = [
        place
        for place, layer in enumerate(layers)
        if layer.weight_gradient_log10_rms == -math.inf and not (layer.is_connected and may_be_zero)
    ]
    if starved:
        last = layers[starved[-1]]
        evidence = f"No gradient reaches {_called(last)}, so it cannot learn." + _others(
            len({layers[place].name for place in starved}) - 1
        )
        fix = f"x = self.get_submodule({last.name!r})(x)  # Keep it on the way to the loss: no detach or no_grad."
        yield Finding("no_gradient", last.name, evidence, fix, "/depth#weight_gradients", (starved[0], starved[-1]))
    if names := recording.uncalled:
        evidence = f"No gradient reaches “{names[0]}”, because the forward pass never calls it." + _others(
            len(names) - 1
        )
        fix = f"model.get_submodule({names[0]!r}).requires_grad_(False)  # Or call it in forward, if it should learn."
        yield Finding("no_gradient", names[0], evidence, fix, "/depth#weight_gradients")
