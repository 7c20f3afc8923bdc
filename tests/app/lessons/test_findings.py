"""Each sentence is read back and held against the curve that it stands under, over seeded random settings."""

import math
import random
import re
from fractions import Fraction
from urllib.parse import parse_qsl

import numpy as np
import pytest
from scipy.special import expit

from app.core.runtime import Runtime
from app.lessons.depth.query import DepthQuery
from app.lessons.normalization.query import NormalizationQuery
from app.lessons.shared.bowl import fitted
from app.lessons.shared.measuring import input_rows
from app.locales.update import source_messages
from engine.activations import ACTIVATIONS
from engine.datasets import BUNDLED
from engine.initializers import INITIALIZERS
from engine.network import build_layers
from engine.scalers import SCALERS

NUMBER = r"(?:1/)?[\d,]+(?:\.\d+)?(?:e-\d+)?(?:×10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+|[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?"
PLAIN = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", ",")
# A number printed to two digits can be 5% off.
PRINTING = math.log10(1.05)


def log10_of(text):
    """Reads 0.71, 32,768, 1/21, 10¹⁷⁶ and 1.2×10¹⁷⁶."""
    if text.startswith("1/"):
        return -log10_of(text[2:])
    lead, power = re.fullmatch(r"(.*?)(?:×?10([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+))?", text).groups()
    return math.log10(float(lead.translate(PLAIN) or 1)) + int((power or "0").translate(PLAIN))


def said(pattern, text):
    """log10 of each # in the pattern, or None if the text does not say it."""
    found = re.search(pattern.replace("#", f"({NUMBER})"), text)
    return found and [log10_of(group) for group in found.groups()]


def random_stack(seed):
    pick = random.Random(seed).choice
    return {
        "init": pick([*INITIALIZERS, *["pytorch_default", "lecun_normal", "he_normal"] * 3]),
        "activation": pick(list(ACTIVATIONS)),
        "depth": pick([1, 3, 8, 20, 30, 60, 150]),
        "width": pick([2, 8, 32, 64]),
        "shape": pick(["equal"] * 4 + ["funnel", "bottleneck"]),
        "weight_scale": pick([0.1, 0.5, 0.8, 1, 1, 1, 1.3, 2, 10]),
        "bias_std": pick([0, 0, 0, 0.05, 1]),
        "dataset": pick(["gaussian", "gaussian", "wine", "penguins"]),
        "scaler": pick(list(SCALERS)),
        "compare_scale": "off",
        "trials": 3,
        "seed": seed,
    }


@pytest.fixture(scope="module")
def stacks(ask):
    """Each signal of 200 stacks: its sentence, its curve in the order of travel, and the whole answer."""
    signals = []
    for seed in range(200):
        answer = ask("depth", figures="flow", **random_stack(seed))
        forward, _, backward = answer["display"]["flow"]["caption"].partition("Gradients")
        signals.append((forward, answer["activation_log10_rms"]["median"], answer))
        signals.append((backward, answer["gradient_log10_rms"]["median"][::-1], answer))
    return signals


def saying(pattern, signals):
    """The signals whose sentence fits the pattern. There must be some, or the test would check nothing."""
    found = [
        (numbers, np.array(curve), answer)
        for text, curve, answer in signals
        if (numbers := said(pattern, text)) is not None
    ]
    assert len(found) >= 5
    return found


def test_a_factor_per_layer_predicts_the_whole_curve(stacks):
    for (factor,), curve, _ in saying("#× a layer", stacks):
        predicted = curve[0] + factor * np.arange(len(curve))
        assert np.abs(predicted - curve).max() <= 0.11 * abs(curve[-1] - curve[0]) + 0.06


def test_the_total_is_the_curves_and_the_verb_agrees_with_it(stacks):
    for (total,), curve, _ in saying(": #×? (?:after|at the input)", stacks):
        assert total == pytest.approx(curve[-1] - curve[0], abs=PRINTING)
    assert all(curve[-1] < curve[0] - 1 for _, curve, _ in saying("vanish", stacks))
    assert all(curve[-1] > curve[0] + 1 for _, curve, _ in saying("explode", stacks))
    assert all(np.abs(curve - curve[0]).max() < 2 for _, curve, _ in saying("stay in range", stacks))


def test_a_curve_said_to_lie_near_a_size_stays_within_a_factor_of_two_of_it(stacks):
    for (after, level), curve, _ in saying("for # layers?, and then lie near #", stacks):
        assert np.abs(curve[round(10**after) :] - level).max() <= math.log10(2) + PRINTING


def test_without_the_biases_that_are_said_to_hold_a_curve_up_it_ends_lower(stacks):
    for _, curve, answer in saying("biases", stacks):
        query = DepthQuery.read(answer["settings"]).resolved()
        assert math.log10(max(rms(last_layer(query, keeps_biases=False)), 1e-300)) < curve[-1] - 0.1


def test_an_input_said_to_be_lost_makes_no_difference_to_the_output(stacks):
    for _, _, answer in saying("no longer reaches the output", stacks):
        outputs = last_layer(DepthQuery.read(answer["settings"]).resolved())
        assert rms(outputs - outputs[:, :1]) < 0.01 * rms(outputs)


def last_layer(query, keeps_biases=True):
    """A plain float64 pass through the query's networks, on other inputs than the page's."""
    (network,), rows, rng = query.networks(), input_rows(query, Runtime()), np.random.default_rng(1)
    a = rng.standard_normal((16, network.widths[0])) if rows is None else rng.choice(rows, 16)
    for layer in build_layers(network, query.seed, range(query.trials)):
        bias = layer.bias if keeps_biases and layer.bias is not None else 0
        a = network.activation.evaluate(a @ (layer.gain * layer.weights.astype(float)) + bias)[0]
    return a


def rms(values):
    """Of the median network."""
    return np.median(np.sqrt(np.mean(values**2, axis=(-2, -1))))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"init": "pytorch_default", "activation": "relu"}, "Only the biases are left"),
        ({"init": "pytorch_default", "activation": "relu", "width": 256}, "fall for 4 layers, and then lie near 0.028"),
        ({"init": "lecun_normal", "activation": "tanh", "dataset": "wine", "scaler": "none"}, "tanh squeezes"),
    ],
)
def test_a_curve_that_levels_off_gets_its_reason_and_no_factor(ask, settings, words):
    forward = ask("depth", **settings)["display"]["flow"]["caption"].partition("Gradients")[0]
    assert words in forward
    assert "a layer" not in forward


@pytest.mark.parametrize("seed", range(4))
def test_halving_reaches_zero_where_real_floats_do(ask, seed):
    answer = ask("depth", weight_scale=0.5, depth=200, seed=seed, figures="flow")
    layers = {limit["format"]: limit["layer"] for limit in answer["float_limits"] if limit["direction"] == "forward"}
    for name in ("float16", "float32"):
        start = 10 ** answer["activation_log10_rms"]["median"][0]
        sizes = np.cumprod(np.array([start, *[0.5] * 200], dtype=name))
        assert layers[name] == np.argmax(sizes == 0) == {"float16": 25, "float32": 150}[name]


def random_descent(seed, loss):
    pick = random.Random(seed).choice
    dataset = pick(["synthetic", "synthetic", "wine", "penguins"])
    columns = [] if dataset == "synthetic" else random.Random(seed).sample(BUNDLED[dataset].features, 3)
    return {
        **dict(zip(("x1", "x2", "target"), columns, strict=False)),
        "dataset": dataset,
        "loss": loss,
        "scale_ratio": pick([1, 3, 10, 30]),
        "offset": pick([0, 0.5, 3]),
        "correlation": pick([-0.8, 0, 0.5]),
        "scaler": pick(list(SCALERS)),
        "plane": pick(["weights", "bias"]),
        "steps": pick([3, 30, 100]),
        "start_x": pick([-2, -1, 0.3]),
        "seed": seed,
    }


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.variant(of=test_a_factor_per_layer_predicts_the_whole_curve)
def test_above_the_limit_the_sentence_says_what_the_path_does(ask, loss):
    seen = set()
    for seed in range(60):
        settings = {**random_descent(seed, loss), "figures": "convergence"}
        rate = ask("normalization", **settings)["raw"]["max_stable_rate"] * (1 + 10 ** (seed % 10 * 0.8 - 6))
        answer = ask("normalization", **settings, raw_rate=rate)
        sentence, cost = (
            answer["display"]["convergence"]["caption"].partition("Normalized")[0],
            answer["raw"]["path"]["cost"],
        )
        if outcome := re.search("diverges|jumps up|bounces|not grown yet|still falling", sentence):
            seen.add(outcome[0])
            assert len(set(re.search(rf"the rate ({NUMBER}) is above the limit ({NUMBER})", sentence).groups())) == 2
            later = np.median(cost[len(cost) // 2 :])
            assert cost[-1] > cost[0] if outcome[0] in ("diverges", "jumps up") else min(cost[-1], later) <= cost[0], (
                sentence
            )
            if outcome[0] == "diverges":
                assert cost[-1] == max(cost)
            if outcome[0] in ("bounces", "still falling"):
                assert (np.diff(cost) > 0).any() == (outcome[0] == "bounces")
    assert seen >= {"jumps up", "bounces"} if loss == "logistic" else seen == {"diverges", "not grown yet"}


def test_a_logistic_rate_above_the_limit_can_bounce_below_its_start(ask):
    answer = ask("normalization", dataset="wine", loss="logistic", normalized_rate=16.3)
    assert answer["normalized"]["status"] == "bouncing"
    assert "bounces round the optimum for ever" in answer["display"]["surfaces"]["caption"]


def test_a_bounce_that_comes_after_the_steps_drawn_is_not_said_to_be_seen(ask):
    answer = ask("normalization", dataset="wine", loss="logistic", raw_rate=0.0000265, start_x=1.2)
    assert answer["raw"]["status"] == "bouncing"
    assert (np.diff(answer["raw"]["path"]["cost"]) < 0).all()
    assert "still falling, but descent will never settle" in answer["display"]["surfaces"]["caption"]


def test_a_printed_limit_is_never_above_the_real_one(ask):
    for seed in range(20):
        answer = ask("normalization", **random_descent(seed, "squared"), figures="surfaces")
        (printed,) = said("rate limit # raw", answer["display"]["surfaces"]["subject"])
        assert printed <= math.log10(answer["raw"]["max_stable_rate"]) + 1e-12 < printed + PRINTING


def two_digits(count, side):
    """An estimate is printed to two digits, rounded down if it is a lower bound. A true count is printed whole."""
    unit = 10 ** (len(str(count)) - 2) if side["steps_are_estimated"] else 1
    return (count + (0 if side["steps_are_lower_bound"] else unit // 2)) // unit * unit


def test_times_faster_is_the_ratio_of_the_two_counts(ask):
    captions = []
    for seed in range(60):
        answer = ask("normalization", **random_descent(seed, "logistic" if seed % 3 else "squared"), figures="surfaces")
        counts = [answer[side]["steps_to_converge"] for side in ("normalized", "raw")]
        captions.append((answer["display"]["surfaces"]["caption"], counts, answer))
    pattern = r"needs (?:≈ )?# steps? instead of (?:≈ |over )?# steps?: (?:over )?# times"
    for (normalized, raw, factor), counts, answer in saying(pattern, captions):
        printed = [two_digits(count, answer[side]) for count, side in zip(counts, ("normalized", "raw"), strict=True)]
        assert [normalized, raw] == pytest.approx(np.log10(printed), abs=1e-9)
        if answer["raw"]["steps_are_lower_bound"]:  # The factor is then cut, not rounded, after two digits.
            ratio = Fraction(printed[1], printed[0])
            unit = Fraction(10) ** (len(str(int(ratio))) - 2)
            assert factor == pytest.approx(math.log10(ratio // unit * unit), abs=1e-9)
        else:
            assert factor == pytest.approx(abs(raw - normalized), abs=PRINTING)
        assert ("faster" in answer["display"]["surfaces"]["caption"]) == (raw > normalized)


def real_steps(answer, most):
    """Plain logistic descent on the raw training rows, from the page's start and at its rate."""
    side, moving = answer["raw"], [0, 1] if answer["settings"]["plane"] == "weights" else [0, 2]
    rows = fitted(NormalizationQuery.read(answer["settings"]), Runtime()).train
    design, y = np.column_stack([rows.inputs, np.ones(len(rows))]), rows.target
    w = np.array([*side["optimum"]["weights"], side["optimum"]["bias"]])
    w[moving] = side["path"]["x"][0], side["path"]["y"][0]
    goal = side["optimum"]["cost"] + 10 ** side["log10_finish_gap"]
    for step in range(most):
        z = design @ w
        if np.mean(np.logaddexp(0, z) - y * z) <= goal:
            return step
        w[moving] -= side["learning_rate"] * (expit(z) - y) @ design[:, moving] / len(y)
    return most


def test_an_estimate_of_logistic_steps_is_within_a_tenth_or_is_a_true_bound(ask):
    checked = 0
    # Long leaps misjudge these two. In one a zigzag is still dying away at the finish, and in the other it flares up.
    flaring = {"dataset": "wine", "x1": "malic_acid", "x2": "magnesium", "target": "ash", "test_fraction": 0}
    hard = [random_descent(1327, "logistic"), flaring | {"loss": "logistic"}]
    for given in [*(random_descent(seed, "logistic") for seed in range(80)), *hard]:
        answer = ask("normalization", **given, figures="convergence")
        side = answer["raw"]
        if side["steps_are_estimated"] and (side["steps_to_converge"] < 6000 or given in hard):
            real = real_steps(answer, 2 * side["steps_to_converge"])
            if side["steps_are_lower_bound"]:
                assert real > side["steps_to_converge"]
                assert "Raw: over" in answer["display"]["convergence"]["caption"]
            else:
                assert side["steps_to_converge"] == pytest.approx(real, rel=0.1)
            checked += 1
    assert checked >= 20


def test_the_textbook_rate_is_called_that_and_both_finish_lines_are_named(preset):
    answer = preset("normalization", "penguins")
    caption = answer["display"]["convergence"]["caption"]
    assert "textbook rate" in caption
    gaps = [answer[side]["path"]["cost"][0] - answer[side]["optimum"]["cost"] for side in ("raw", "normalized")]
    assert said("# raw, # normalized", caption) == pytest.approx(np.log10(gaps) - 6, abs=PRINTING)


def test_a_variance_that_happens_to_win_is_said_to_be_lucky(ask):
    seen = set()
    for seed in range(30):
        given = random_descent(seed, "squared") | {"figures": "surfaces"}
        mistaken, rightly = (ask("normalization", **given | {"scaler": name}) for name in ("variance", "standard"))
        has_won = mistaken["normalized"]["steps_to_converge"] <= rightly["normalized"]["steps_to_converge"]
        assert ("by luck" in mistaken["display"]["surfaces"]["caption"]) == has_won
        seen.add(has_won)
    assert seen == {True, False}


def test_classes_that_only_partly_separate_are_not_called_separated_or_well_fitted(ask):
    """All but nine of these rows lie at (0, 0), and both classes are common there."""
    columns = {"x1": "pixel_5_0", "x2": "pixel_4_7", "target": "pixel_1_5"}
    note = ask("normalization", dataset="digits", **columns, loss="logistic", test_fraction=0)["display"]["surfaces"]
    assert "or a part of one class" in note["caption"]
    assert not re.search("good fit|∞", " ".join(note["labels"].values()))


def test_the_variance_mistake_is_measured_against_sigma(ask):
    caption = ask("normalization", scaler="variance")["display"]["surfaces"]["caption"]
    counts = [ask("normalization", scaler=name)["normalized"]["steps_to_converge"] for name in ("variance", "standard")]
    assert said("^Dividing by the variance is a mistake.*? # steps.*? # steps", caption) == pytest.approx(
        np.log10(counts)
    )
    assert "faster" not in caption


def random_race(seed):
    pick = random.Random(seed).choice
    return {
        "dataset": pick(["wine", "penguins", "circles"]),
        "activation": pick(list(ACTIVATIONS)),
        "optimizer": pick(["sgd", "momentum", "adam"]),
        "scaler": pick(["standard", "standard", "none"]),
        "learning_rate": pick([0.001, 0.1, 1, 3, 10, 30]),
        "depth": pick([1, 3, 6]),
        "width": 16,
        "steps": 60,
        "seed": seed,
    }


@pytest.fixture(scope="module")
def races(ask):
    answers = [ask("training", **random_race(seed)) for seed in range(70)]
    return [(answer["display"]["race"]["caption"], answer["curves"]["cost"], answer) for answer in answers]


@pytest.mark.variant(of=test_a_factor_per_layer_predicts_the_whole_curve)
def test_a_run_has_diverged_exactly_when_its_cost_has_grown(races):
    for (first, highest), cost, _ in saying("rose from # to as much as #", races):
        assert [first, highest] == pytest.approx(np.log10([cost[0], cost.max()]), abs=PRINTING)
        assert cost.max() > 2 * cost[0]
    for _, cost, answer in saying("stalled|trained,|still learning", races):
        assert cost[-10:].min() <= 2 * max(cost[0], math.log(len(answer["classes"])))


@pytest.mark.variant(of=test_a_factor_per_layer_predicts_the_whole_curve)
def test_a_suggested_rate_trains(ask, races):
    for (rate,), _, answer in saying("learning rate of # it trains", races):
        assert 10**rate == pytest.approx(answer["suggested_rate"])
        assert answer["suggested_rate"] < answer["learning_rate"]
        assert ask("training", **answer["settings"] | {"learning_rate": 10**rate})["status"] == "trained"
    assert all(answer["suggested_rate"] is None for _, _, answer in races if answer["status"] != "diverged")


@pytest.mark.parametrize(
    ("lesson", "settings", "words"),
    [
        ("training", "dataset=circles&depth=3&width=16&steps=100", "still learning"),
        (
            "training",
            "dataset=circles&init=rand&activation=sigmoid&depth=1&width=16&steps=300&learning_rate=30&optimizer=adam",
            "diverged",
        ),
        ("depth", "init=he_normal&activation=relu&width=4", "of the 5 networks, every activation ends at exactly zero"),
        ("depth", "init=glorot_normal&activation=tanh&dataset=penguins&scaler=none&depth=10", "and then slowly"),
    ],
)
def test_a_borderline_case_gets_the_sentence_that_fits_its_curve(ask, lesson, settings, words):
    assert words in next(iter(ask(lesson, **dict(parse_qsl(settings)))["display"].values()))["caption"]


def test_a_count_that_can_be_one_has_a_singular():
    """Limits, which the names here stand for, are never one. Nor is a count that is called {many}."""
    plural = re.compile(
        r"\{(?!most|fewest|many|width|row\b)\w+\} (\w+ )?(steps|layers|rows|columns|features|units|networks)\b"
    )
    assert [each.id for each in source_messages() if not each.pluralizable and plural.search(each.id)] == []


def test_the_course_is_named_wherever_it_is_mentioned(client, lesson):
    html = client.get(f"/{lesson.slug}").text
    assert "Andrew Ng" in html
    assert not re.search("[Tt]he course", html)


@pytest.fixture(scope="module")
def pictures(ask):
    return [ask("depth", **random_stack(seed) | {"trials": 1}, figures="network,units") for seed in range(150)]


def test_the_pictures_sentences_state_its_own_curves(pictures):
    claims = {
        "activation_log10_rms": ["so # of it", "fades: # of it", "ends # times", "output at #×"],
        "gradient_log10_rms": ["Only # of the gradient", "comes back # times", "comes back at #×"],
    }
    for name, patterns in claims.items():
        for pattern in patterns:
            saying = [(each, said(pattern, each["display"]["network"]["caption"])) for each in pictures]
            saying = [(each["network"][name], found[0]) for each, found in saying if found]
            assert saying, pattern
            for curve, total in saying:
                start, end = (curve[0], curve[-1]) if name.startswith("activation") else (curve[-1], curve[0])
                assert total == pytest.approx(end - start, abs=PRINTING)
                assert end < start if " of " in pattern else end > start or "×" in pattern


@pytest.mark.parametrize(("pattern", "unit"), [("keeps about #%", -2), ("signal by about #", 0)])
def test_the_pictures_factor_for_each_layer_predicts_its_curve(pictures, pattern, unit):
    saying = [(each, found) for each in pictures if (found := said(pattern, each["display"]["network"]["caption"]))]
    assert len(saying) > 5
    for answer, (factor,) in saying:
        curve = np.array(answer["network"]["activation_log10_rms"])
        predicted = curve[0] + (factor + unit) * np.arange(len(curve))
        assert np.abs(predicted - curve).max() <= 0.11 * abs(curve[-1] - curve[0]) + 0.06


def test_a_layers_two_factors_multiply_to_its_step_in_the_curve_and_its_sum_is_the_drawn_units(ask):
    checked = 0
    for seed in range(80):
        answer = ask("depth", **random_stack(seed) | {"trials": 1}, layer=2, figures="network")
        picture, note = answer["network"], answer["display"]["network"]
        layer = picture["chosen"]["layer"]
        assert layer == min(2, len(answer["widths"]) - 1)
        assert sum(picture["chosen"]["shares"]) == pytest.approx(1)
        before, after = picture["activation_log10_rms"][layer - 1 : layer + 1]
        if "No signal passes through the weights" in note["caption"]:
            assert before is None or answer["settings"]["init"] == "zeros"
        elif None not in (before, after):
            assert sum(said("signal by #. Then .*? by #", note["caption"])) == pytest.approx(
                after - before, abs=2 * PRINTING
            )
        after, before = picture["gradient_log10_rms"][layer - 1 : layer + 1]
        if None not in (before, after):
            assert sum(said("gradient by #. Then .*? by #", note["caption"])) == pytest.approx(
                after - before, abs=2 * PRINTING
            )
        (drawn,) = [each["activations"] for each in picture["layers"] if each["layer"] == layer]
        if drawn["values"][0]:
            size = math.log10(abs(drawn["values"][0])) + drawn["log10_unit"]
            assert said(r"g\(z\) = −?#", note["labels"]["forward_sum"]) == pytest.approx([size], abs=PRINTING)
            checked += 1
    assert checked > 40


def test_too_many_units_is_said_exactly_when_a_curve_ends_above_the_line(pictures):
    verdicts = set()
    for answer in pictures:
        is_above = max(answer["dead_share"][-1], answer["saturated_share"][-1]) > answer["too_many"]
        assert ("which is too many" in answer["display"]["units"]["caption"]) == is_above
        verdicts.add(is_above)
    assert verdicts == {True, False}


def test_the_picture_says_so_when_its_example_is_far_from_typical(ask):
    def caption_and_shortfall(**settings):
        answer = ask("depth", init="lecun_normal", activation="tanh", figures="network", **settings)
        drawn = answer["network"]["layers"][0]["gradients"]
        size = math.log10(max(np.abs(drawn["values"]).max(), 1e-300)) + drawn["log10_unit"]
        return answer["display"]["network"]["caption"], answer["network"]["gradient_log10_rms"][0] - size

    (usual, small), (lopsided, large) = caption_and_shortfall(), caption_and_shortfall(weight_scale=100)
    assert small < 1 < 2 < large
    assert ("far less" in usual, "far less" in lopsided) == (False, True)


def test_every_figure_of_a_run_that_blew_up_says_so(ask):
    display = ask("training", learning_rate=1, steps=200, figures="race,network,updates")["display"]
    assert all("diverged at step" in note["caption"] for note in display.values())
