"""Turns what was measured in a model into findings, each with its evidence and a line that mends it."""

import math
from collections.abc import Iterator
from statistics import median

from app.core.notation import magnitude, number, percent
from engine.diagnosis import DEAD_SHARE, SATURATED_SHARE
from slopelab.records import Finding, Input, Layer, Recording
from slopelab.stretches import Stretch

# Small healthy networks with PyTorch's default weights leave the lessons' stable range, so an alarm takes this factor.
ALARM_FACTOR = 100
_ALL_DEAD = 0.95
# Inputs are not normalized if their RMS is outside this range, or if one of these two ratios is exceeded.
INPUT_RANGE, MOST_SPREAD_RATIO, MOST_OFFSET = (0.03, 5), 100, 4


def findings_in(recording: Recording, both: tuple[Stretch | None, Stretch | None]) -> list[Finding]:
    layers = recording.layers
    found = list(_inputs(recording))
    stretches = list(_stretches(recording, both))
    # Each of these also stops or swamps the gradient, which then needs no finding of its own.
    if causes := [*_not_a_number(recording), *_identical(layers), *_dead(layers, _ALL_DEAD)]:
        return found + causes + [each for each in stretches if each.kind == "exploding" and causes[0].kind == "nan"]
    # Where a signal fades, the biases switch many units off. Mending the stretch mends those too.
    milder = stretches or [*_dead(layers, DEAD_SHARE), *_saturated(recording)]
    return found + milder + list(_no_gradient(recording, may_be_zero=bool(milder)))


def saturated_share(layers: list[Layer]) -> float:
    """The median over the tanh and sigmoid layers. A single one at the end, as in BERT, may saturate by design."""
    shares = [layer.saturated_share for layer in layers if layer.saturated_share is not None]
    return median(shares) if len(shares) > 1 else 0


def _saturated(recording: Recording) -> Iterator[Finding]:
    layers = recording.layers
    if (share := saturated_share(layers)) > SATURATED_SHARE:
        places = [place for place, layer in enumerate(layers) if (layer.saturated_share or 0) > SATURATED_SHARE]
        first = layers[places[0]]
        evidence = f"The units saturate from {_called(first)} on: "
        evidence += f"typically {percent(share)} of them sit where the activation is flat."
        yield Finding(
            "saturated", first.name, evidence, _drawn_anew(layers, "linear"), "/depth#units", (places[0], places[-1])
        )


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
            start = f"x = {each.code}" + f" = {each.code}.float()" * each.is_bytes
            fix = f"{start}; x -= x.mean({axes}, keepdim=True); x /= x.std({axes}, keepdim=True) + 1e-8"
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
    is_overflow = place > 0 and (layers[place - 1].activation_log10_rms or 0) > (2.5 if recording.is_half else 30)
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
    elif layer.had_nan_input and not is_overflow:
        after = f"after {_called(layers[place - 1])} and " if place else ""
        evidence = f"The first NaN or infinity arises in the forward pass, {after}before {_called(layer)}."
    elif layer.weights and not layer.weights.is_finite:
        evidence, fix = f"{evidence} Its weights hold one.", _fresh(layer)
    elif is_overflow:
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


def _dead(layers: list[Layer], least_share: float) -> Iterator[Finding]:
    dead = [place for place, layer in enumerate(layers) if layer.surely_dead_share > least_share]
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
            not is_forward,
        )


def _stretch_sentence(layers: list[Layer], stretch: Stretch, is_forward: bool) -> str:
    fate = "explodes" if stretch.log10_change > 0 else "vanishes"
    subject = f"The signal {fate}" if is_forward else f"The gradient {fate} on its way back"
    start, end = (
        f"{magnitude(size, 2)} at {_called(layers[place])}"
        for size, place in ((stretch.start_size, stretch.start), (stretch.end_size, stretch.end))
    )
    return f"{subject}: its typical size goes from {start} to {end}."


def _trainable(layers: list[Layer]) -> list[Layer]:
    return [
        each
        for each in layers
        if each.weights and each.weights.is_matrix and each.weight_gradient_log10_rms is not None
    ]


def _each_trainable(layers: list[Layer]) -> str:
    """The end of a comprehension over the weight matrices. It spares frozen ones, which may be pretrained."""
    kinds = sorted({layer.module for layer in _trainable(layers)})
    return f"for m in model.modules() if type(m).__name__ in {kinds} and m.weight.requires_grad"


def _drawn_anew(layers: list[Layer], nonlinearity: str) -> str:
    return f"[torch.nn.init.kaiming_normal_(m.weight, nonlinearity={nonlinearity!r}) {_each_trainable(layers)}]"


def _mend(recording: Recording, grows: bool) -> tuple[str, str]:
    """The line and the lesson for a stretch. Which one helps depends on whether the weights are to blame."""
    layers, matrices = recording.layers, _trainable(recording.layers)
    modules, used = {layer.module for layer in layers}, [layer.activation for layer in layers]
    if any(module.startswith(("RNN", "LSTM", "GRU")) for module in modules):
        fix = '[torch.nn.init.orthogonal_(w) for name, w in model.named_parameters() if "weight_hh" in name]'
        return fix + "  # Clip the gradient too.", "/initialization#jacobian"
    if used.count("sigmoid") > len(matrices) / 2 and not grows:
        swap = (
            "[setattr(m, name, torch.nn.ReLU()) for m in model.modules() for name, g in list(m.named_children()) "
            "if isinstance(g, torch.nn.Sigmoid)]; "
        )
        fix = swap + _drawn_anew(layers, "relu")
        if "Sigmoid" not in modules:
            fix = _drawn_anew(layers, "relu") + "  # First put torch.relu in the place of the sigmoid in forward."
        return fix, "/training?guide=sigmoid"
    wanted, nonlinearity = (2, "relu") if "relu" in used or modules & {"ReLU6", "PReLU"} else (1, "linear")
    gains = [layer.weights.gain / wanted for layer in matrices if layer.weights and layer.weights.gain > 0]
    if len(gains) < 2:
        return (
            f"torch.nn.init.kaiming_normal_(weight, nonlinearity={nonlinearity!r})  # Try this for each weight matrix.",
            "/initialization",
        )
    if median(gains) > 1.3 or max(gains) > 100 if grows else median(gains) < 0.8 or min(gains) < 0.01:
        return _drawn_anew(layers, nonlinearity), "/initialization"
    if not recording.has_skips:
        return (
            "x = x + layer(activation(norm(x)))  # The weights' size looks right, so give each block a skip.",
            "/blocks",
        )
    if grows:
        shrunk = f"[m.weight.data.mul_({len(matrices) ** -0.5:.2g}) {_each_trainable(layers)}]"
        return shrunk + "  # Skips add up, so shrink the branches, or give them a norm.", "/blocks?guide=skip"
    return "x = x + layer(activation(norm(x)))  # Put each norm inside its branch, and nothing on the skip.", "/blocks"


def _no_gradient(recording: Recording, may_be_zero: bool) -> Iterator[Finding]:
    layers, lesson = recording.layers, "/depth#weight_gradients"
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
        evidence = f"No gradient reaches {_called(last)}, so it cannot learn."
        evidence += _others(len({layers[place].name for place in starved}) - 1)
        fix = (
            f"x = self.get_submodule({last.name!r})(x)  # Keep it on the way to the loss: no detach, no_grad or argmax."
        )
        if last.is_connected:
            stop = next((each for each in layers[starved[-1] :] if (each.gradient_log10_rms or 0) > -math.inf), None)
            place = _called(stop) if stop else "the last step or the loss"
            evidence += f" It becomes exactly zero on its way back through {place}."
            fix = "loss = criterion(logits, targets)  # Drop the step with no slope: a sign, or a softmax of one value."
        yield Finding("no_gradient", last.name, evidence, fix, lesson, (starved[0], starved[-1]), is_backward=True)
    if names := recording.uncalled:
        evidence = f"No gradient reaches “{names[0]}”, because the forward pass never calls it." + _others(
            len(names) - 1
        )
        fix = f"model.get_submodule({names[0]!r}).requires_grad_(False)  # Or call it in forward, if it should learn."
        yield Finding("no_gradient", names[0], evidence, fix, lesson)
    if count := recording.unregistered:
        evidence = f"The model uses {count} layer{'s' * (count > 1)} that model.parameters() does not list, "
        evidence += "so no optimizer will train them."
        fix = "self.layers = torch.nn.ModuleList(self.layers)  # A plain list hides them."
        yield Finding("no_gradient", "", evidence, fix, lesson)
