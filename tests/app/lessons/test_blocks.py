import json
import math
import random

import numpy as np
import pytest

from app.core.runtime import Runtime
from app.lessons import all_lessons
from app.lessons.blocks.query import DESIGN_LABELS, NAMED
from app.lessons.question import Question
from engine.activations import ACTIVATIONS
from engine.initializers import INITIALIZERS

EVERY_DESIGN = ",".join(NAMED)


def computed(figures, **settings):
    return Question.read(all_lessons()["blocks"], {**settings, "figures": figures}).answer(Runtime())


def random_settings(seed):
    pick = random.Random(seed).choice
    return {
        "norm": pick(["none", "batch", "layer", "rms"]),
        "skip": pick(["none", "pre", "post"]),
        "branch_scale": pick([0, 0.1, 1, 1, 10, "auto"]),
        "init": pick([*INITIALIZERS, *["he_normal"] * 10]),
        "activation": pick(list(ACTIVATIONS)),
        "depth": pick([1, 3, 12, 40]),
        "width": pick([1, 2, 3, 16, 32]),
        "batch": pick([2, 3, 32]),
        "shape": pick(["equal"] * 5 + ["bottleneck"]),
        "weight_scale": pick([0.001, 0.3, 1, 1, 3, 100]),
        "bias_std": pick([0, 0, 0.1, 10]),
        "dataset": pick(["gaussian"] * 3 + ["wine"]),
        "scaler": pick(["standard", "none"]),
        "seed": seed,
    }


@pytest.fixture(scope="module")
def answers():
    designs = [",".join(random.Random(seed).sample(list(NAMED), 2)) for seed in range(60)]
    return [
        computed("flow,similarity,scale,network", designs=each, layer=2, trials=2, **random_settings(seed))
        for seed, each in enumerate(designs)
    ]


def named_in(caption, words):
    """The names of the designs in each sentence of the caption that has these words."""
    return [name for sentence in caption.split(". ") if words in sentence for name in names_of(sentence)]


def names_of(sentence):
    parts = [part.partition(" (")[0] for half in sentence.split(": ") for part in half.split(", ")]
    return [name for name, label in {**DESIGN_LABELS, "own": "Your block"}.items() if label in parts]


@pytest.mark.parametrize(
    ("words", "holds"),
    [
        ("gradient stay in range", lambda signal, gradient: max(abs(signal), abs(gradient)) <= math.log10(30)),
        ("signal and the gradient explode", lambda signal, gradient: min(signal, gradient) > math.log10(30)),
        (", and the gradient explodes", lambda signal, gradient: gradient > math.log10(30)),
        (", and the gradient vanishes", lambda signal, gradient: gradient < -math.log10(30)),
        ("signal stays in range", lambda signal, gradient: abs(signal) <= math.log10(30)),
        ("gradient die", lambda signal, gradient: gradient == -math.inf),
    ],
)
def test_the_flows_sentences_fit_its_curves(answers, words, holds):
    def rise(curve):
        return -math.inf if curve[-1] is None else curve[-1] - curve[0]

    flows = [
        design.flow
        for each in answers
        for design in each.designs
        if design.name in named_in(each.display["flow"].caption, words)
    ]
    assert flows
    for flow in flows:
        assert holds(rise(flow.activation_log10_rms.median), rise(flow.gradient_log10_rms.median[::-1]))


def test_the_sentences_on_similarity_and_scale_fit_their_curves(answers):
    steady = 0
    for answer in answers:
        alike, apart = (named_in(answer.display["similarity"].caption, words) for words in ("the same", "told apart"))
        for design in answer.designs:
            end = design.similarity.median[-1]
            assert (design.name in alike and end > 0.9) or (design.name in apart and end < 0.905)
            if design.name in named_in(answer.display["scale"].caption, "neither end moves"):
                signal, gradient, step = (getattr(design.scale, key) for key in ("signal", "gradient", "step"))
                assert (
                    max(abs(signal[-1] - signal[1]), abs(gradient[-1] - gradient[1]))
                    < math.log10(2)
                    < step[1] - step[-1]
                )
                steady += 1
    assert steady > 5


def test_a_missing_theory_line_is_explained(answers):
    for answer in answers:
        is_missing = any(each.flow.gradient_log10_rms.theory is None for each in answer.designs if each.name != "plain")
        assert ("no theory line" in answer.display["flow"].caption) == is_missing


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.usual_cases("^[01]$")
def test_a_thousand_layers_give_finite_numbers_in_any_corner(ask, seed):
    settings = random_settings(seed) | {"depth": 1000, "trials": 1, "compare_scale": "off"}
    answer = ask("depth", figures="flow,network,weight_gradients,distributions,units", layer=500, **settings)
    assert len(answer["activation_log10_rms"]["median"]) == 1001
    assert "nan" not in json.dumps(answer["display"]).replace("vanish", "")


def test_the_usual_designs_reach_a_thousand_layers_and_a_slow_growth_is_no_explosion(ask):
    answer = ask("blocks", depth=1000, figures="flow")
    skip, both = (design["flow"]["activation_log10_rms"] for design in answer["designs"][2:])
    assert skip["theory"][-1] == pytest.approx(500 * math.log10(2))
    assert both["median"][-1] == pytest.approx(math.log10(1001) / 2, abs=0.1)
    assert "Skip + batch norm: the signal and the gradient grow slowly." in answer["display"]["flow"]["caption"]


@pytest.mark.parametrize(
    "query", ["blocks?", "blocks?designs=plain&norm=batch&", "depth?norm=batch&", "training?norm=batch&"]
)
def test_batch_norm_refuses_a_batch_of_one(client, query):
    (problem,) = client.get(f"/api/{query}batch=1").json()["detail"]
    assert problem["loc"] == ["query", "batch"]
    assert "at least 2" in problem["msg"]


def test_a_batch_of_one_is_answered_where_no_design_has_batch_norm(ask):
    assert "no two examples" in ask("blocks", batch=1, designs="plain,pre_norm")["display"]["similarity"]["caption"]


def test_large_weights_do_not_make_pre_norm_explode(preset):
    caption = preset("blocks", "careless", figures="flow")["display"]["flow"]["caption"]
    assert "Pre-norm: the signal and the gradient grow slowly." in caption


def test_a_layer_that_changes_the_width_is_said_and_drawn_to_be_linear(ask):
    answer = ask("blocks", shape="funnel", depth=12, layer=4, figures="network")
    assert "12 layers of a network with skips have no block" in answer["display"]["network"]["caption"]
    assert set(answer["network"]["chosen"]["slope"]) == {1}


def test_a_batch_of_two_starves_the_gradient_of_batch_norm_and_not_of_layer_norm(preset):
    batch, layer, *_ = (design["flow"]["verdict"] for design in preset("blocks", "two", figures="flow")["designs"])
    assert (batch["backward"], layer["backward"]) == ("vanishing", "stable")


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({}, ["plain"]),
        ({"norm": "layer"}, ["plain", "layer_norm"]),
        ({"norm": "batch", "skip": "pre"}, ["plain", "batch_skip"]),
        ({"norm": "rms"}, ["plain", "own"]),
        ({"norm": "none", "skip": "none", "branch_scale": 3}, ["plain"]),
    ],
)
def test_a_block_that_the_reader_builds_joins_the_comparison(ask, settings, names):
    assert [
        each["name"] for each in ask("blocks", designs="plain", depth=2, figures="flow", **settings)["designs"]
    ] == names


def test_a_design_measures_and_trains_as_it_does_in_the_other_lessons(ask):
    shared = {"depth": 4, "norm": "rms", "skip": "post", "branch_scale": "auto", "batch": 16, "init": "he_normal"}
    answer = ask("blocks", designs="plain", figures="flow,race", steps=30, **shared)
    own, link = answer["designs"][1], answer["display"]["race"]["links"][0]["href"]
    measured = ask("depth", activation="relu", trials=3, **shared)
    assert own["flow"]["gradient_log10_rms"] == measured["gradient_log10_rms"]
    trained = ask("training", **dict(pair.split("=") for pair in link.partition("?")[2].split("&")))
    assert own["race"]["test_accuracy"][-1] == trained["test_accuracy"]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.variant(of=test_a_design_measures_and_trains_as_it_does_in_the_other_lessons)
def test_at_sixty_layers_only_designs_with_skips_train_and_not_all_of_those(seed):
    answer = computed("race", designs=EVERY_DESIGN, seed=seed)
    assert answer.race_depth == 60
    runs = {design.name: design.race for design in answer.designs}
    assert [name for name, run in runs.items() if run.test_accuracy[-1] > 0.9] == [
        "scaled_skip",
        "batch_skip",
        "pre_norm",
    ]
    assert runs["skip"].diverged_at_step <= 2
    assert max(runs[name].test_accuracy[-1] for name in ("plain", "batch_norm", "layer_norm")) < 0.6
    assert runs["post_norm"].test_accuracy[-1] < 0.25


def test_at_six_layers_a_norm_alone_is_enough(seeds):
    for seed in seeds:
        answer = computed("race", designs="batch_norm,layer_norm", depth=6, seed=seed)
        assert min(design.race.test_accuracy[-1] for design in answer.designs) > 0.9


@pytest.mark.variant(of=test_at_six_layers_a_norm_alone_is_enough)
def test_the_landscape_is_rough_without_skips_and_one_bowl_with_them(seeds):
    for seed in seeds:
        answer = computed("landscape", seed=seed)
        rough, smooth = answer.landscape
        assert len(rough.dips) > 20
        assert len(smooth.dips) == 1
        assert np.abs(smooth.dips).max() < 0.2
        assert f"Without skips: {len(rough.dips)} dips" in answer.display["landscape"].caption


def test_a_stream_has_a_picture_from_its_first_event_on_and_says_when_a_network_diverges(client):
    text = client.get("/api/blocks/stream?figures=landscape&norm=none&landscape_depth=40&steps=20&width=16").text
    events = [json.loads(line.removeprefix("data: ")) for line in text.split("\n\n") if line]
    assert [len(each["log10_cost"]) for each in events[0]["landscape"]] == [9, 9]
    progress = [event["progress"] for event in events]
    assert progress == sorted(progress)
    assert progress.count(1) == 1
    assert [len(each["log10_cost"] or []) for each in events[-1]["landscape"]] == [33, 0]
    assert "With skips: diverged" in events[-1]["display"]["landscape"]["caption"]


def test_a_race_that_would_cost_too_much_gets_fewer_layers_and_says_so(ask):
    answer = ask("blocks", depth=1000, designs="plain", steps=10, figures="race")
    assert answer["race_depth"] == 100
    assert "100 layers of 64 units" in answer["display"]["race"]["caption"]


def test_a_quick_figure_can_be_asked_for_whole_and_as_a_stream(client, ask):
    whole = ask("blocks", depth=2, figures="flow")
    assert json.loads(client.get("/api/blocks/stream?depth=2&figures=flow").text.removeprefix("data: ")) == whole
