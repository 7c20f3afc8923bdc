import json
import re
import tracemalloc
from statistics import median
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from app.core.runtime import Runtime
from app.lessons.question import Question
from app.lessons.shared.race_cost import MOST_RACE_BYTES
from app.lessons.training import LESSON
from app.server import memory
from app.tables.source import Source
from engine.classifier import Classifier
from engine.datasets import Table

SMALL = {"dataset": "wine", "depth": 2, "width": 8, "steps": 30}


def runs_of(answer):
    return [answer, *answer["rivals"]]


@pytest.fixture
def races(preset, seeds):
    """For each run of a preset, its results over the seeds."""
    return lambda name: zip(*(runs_of(preset("training", name, seed=seed)) for seed in seeds), strict=True)


def accuracy(runs):
    return median(run["test_accuracy"] for run in runs)


def statuses(runs):
    return {run["status"] for run in runs}


def test_every_preset_has_a_test_below():
    assert [each.name for each in LESSON.presets] == [
        "he",
        "wine",
        "circles",
        "sigmoid",
        "adam",
        "clip",
        "warmup",
        "cosine",
    ]


def test_at_30_layers_he_trains_and_1_over_n_does_not(races):
    he, lecun = races("he")
    assert accuracy(he) > 0.85
    assert accuracy(lecun) < 0.3
    assert (statuses(he), statuses(lecun)) == ({"trained"}, {"stalled"})


def test_normalized_wine_beats_raw_wine_each_at_its_best_rate(races):
    normalized, raw = races("wine")
    assert accuracy(normalized) > 0.9
    assert accuracy(raw) < 0.75
    for better, worse in zip(normalized, raw, strict=True):
        assert better["test_accuracy"] > worse["test_accuracy"]
        assert better["learning_rate"] > worse["learning_rate"]


def test_on_circles_he_trains_zeros_stall_and_large_weights_diverge(races):
    he, zeros, large = races("circles")
    assert accuracy(he) > 0.95
    assert [statuses(runs) for runs in (he, zeros, large)] == [{"trained"}, {"stalled"}, {"diverged"}]
    for run in he:
        assert (run["boundary"][24][24], run["boundary"][24][2]) == (0, 1)
        assert re.search("it trains|inputs are too large", run["display"]["race"]["caption"])
        assert "Zeros: no gradient reaches the first layer." in run["display"]["gradients"]["caption"]
        assert "Unit normal: the first layer's gradient starts at" in run["display"]["gradients"]["caption"]


def test_relu_trains_where_sigmoid_loses_its_gradient(races):
    relu, sigmoid = races("sigmoid")
    assert accuracy(relu) > 0.9
    assert accuracy(sigmoid) < 0.3
    for run in sigmoid:
        first, *_, output = run["curves"]["gradient_log10_rms"][0]
        assert first < output - 3


def test_the_runs_of_a_race_see_the_same_batches(monkeypatch):
    seen, backpropagate = {}, Classifier.backpropagate

    def recording(model, inputs, labels):
        seen.setdefault(model, []).append(np.column_stack([inputs, labels]))
        return backpropagate(model, inputs, labels)

    monkeypatch.setattr(Classifier, "backpropagate", recording)
    Question.read(LESSON, {**SMALL, "run_2": "zeros", "run_3": "tanh", "run_4": "none"}).answer(Runtime())
    first, zeros, tanh, raw = map(np.array, seen.values())
    assert (first == zeros).all()
    assert (first == tanh).all()
    assert (first[..., -1] == raw[..., -1]).all()
    assert np.corrcoef(first[..., 0].ravel(), raw[..., 0].ravel())[0, 1] == pytest.approx(1)


def test_a_scheme_keeps_its_colour_wherever_it_stands(ask):
    race = ask("training", **SMALL, init="lecun_normal", run_2="he_normal")["display"]["race"]["labels"]
    curves = ask("initialization", inits="he_normal,lecun_normal", depth=2)["display"]["schemes"]["labels"]
    assert (race["colour0"], race["colour1"]) == (curves["colour1"], curves["colour0"])


def test_a_rival_does_as_it_would_alone_and_is_named_by_its_change(ask):
    race = ask("training", **SMALL, run_2="lecun_normal", run_4="none")
    assert race["rivals"][0]["curves"] == ask("training", **SMALL, init="lecun_normal")["curves"]
    assert [race["display"]["race"]["labels"][f"run{run}"] for run in range(3)] == [
        "He normal, Standardize",
        "LeCun normal",
        "Raw",
    ]


@pytest.mark.parametrize("changes", [{}, {"learning_rate": "best"}, {"learning_rate": 1000}])
def test_the_streams_last_event_is_the_plain_answer(client, ask, changes):
    settings = {**SMALL, "run_2": "zeros", **changes}
    memory.ANSWERS.clear()
    response = client.get("/api/training/stream", params=settings)
    assert response.headers["content-type"].startswith("text/event-stream")
    events = [json.loads(event.removeprefix("data: ")) for event in response.text.split("\n\n")[:-1]]
    progress = [event["progress"] for event in events]
    assert progress == sorted(set(progress))
    assert (progress[0], progress[-1], events[0]["status"]) == (0, 1, "running")
    memory.ANSWERS.clear()
    assert events[-1] == ask("training", **settings)


@pytest.mark.parametrize("changes", [{"learning_rate": 30}, {"learning_rate": 1, "scaler": "none"}])
def test_a_divergence_says_its_step_and_layer(ask, changes):
    answer = ask("training", **{**SMALL, "activation": "linear", **changes})
    at, caption = answer["diverged_at"], answer["display"]["race"]["caption"]
    assert answer["status"] == "diverged"
    assert at["step"] > 0
    assert f"diverged at step {at['step']}," in caption
    assert f"layer {at['layer']}" in caption


@pytest.mark.parametrize("rate", [0.001, "best"])
def test_a_run_can_diverge_before_its_first_update(ask, rate):
    # Sums of about 10 grow 64 times a layer, and pass 3.4e38 at the 22nd.
    answer = ask("training", init="constant", learning_rate=rate, steps=10)
    assert answer["diverged_at"] == {"step": 0, "layer": 22, "is_overflow": True}
    assert (answer["progress"], answer["curves"]["step"]) == (1, [])
    assert "at step 0, when layer 22 overflowed. That is before any update" in answer["display"]["race"]["caption"]


@pytest.mark.parametrize("route", ["/api/training", "/api/training/stream"])
@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"depth": 100, "width": 1024}, "Reduce depth, width, batch."),
        ({"steps": 5000, "batch": 512, "run_2": "tanh"}, "Reduce depth, width, steps, batch, run_2."),
        # Few weights, but every activation is held for the backward pass.
        ({"widths": "1-1024-" * 100 + "1", "batch": 512, "steps": 1}, "Reduce widths, batch."),
        ({"target": "pixel_0_0"}, "is constant"),
    ],
)
def test_a_race_that_cannot_be_run_is_refused_with_the_remedy(client, route, settings, advice):
    response = client.get(route, params=settings)
    assert response.status_code == 422
    assert advice in response.json()["detail"][0]["msg"]


def test_a_large_table_is_sampled_within_the_memory_limit():
    values = np.random.default_rng(0).standard_normal((50, 200_000))
    values[3, :7] = np.nan
    columns = {f"c{index}": column for index, column in enumerate(values)}
    source = Source("large", Table(columns), "c1", "c2", "c0", "c0", list(columns))
    question = Question.read(LESSON, {"depth": 2, "steps": 2, "run_2": "none"}, source)
    tracemalloc.start()
    try:
        answer = question.answer(Runtime())
        assert tracemalloc.get_traced_memory()[1] < MOST_RACE_BYTES
    finally:
        tracemalloc.stop()
    assert (answer.rows_dropped, answer.rows_test, len(answer.classes)) == (7, 1000, 2)
    assert "random sample" in answer.display["decisions"].caption


@pytest.mark.parametrize(("slug", "figure"), [("depth", "network"), ("initialization", "schemes")])
@pytest.mark.parametrize(
    "corner",
    [
        {},
        {"depth": 1, "width": 1},
        {"depth": 1000, "width": 1},
        {"depth": 1000, "width": 64, "activation": "gelu"},
        {"depth": 100, "width": 67, "activation": "selu", "bias_std": 10},
        {"depth": 1, "width": 1024, "weight_scale": 100},
        {"depth": 1, "width": 1024, "dataset": "digits", "scaler": "none", "weight_scale": 0.001},
        {"depth": 3, "width": 1024, "shape": "bottleneck", "dataset": "penguins"},
        {"depth": 8, "width": 512, "shape": "funnel", "dataset": "wine"},
        {"widths": "784-256-64-10"},
        {"widths": "1-1024-430", "activation": "tanh"},
        {"widths": "4-1024-" * 50 + "4"},
    ],
    ids=lambda corner: ",".join(str(value)[:12] for value in corner.values()),
)
@pytest.mark.usual_cases("^(?!100|4-).*depth|784")
def test_the_link_to_training_opens(client, ask, slug, figure, corner):
    schemes = {"inits": "he_normal"} if slug == "initialization" else {}
    answer = ask(slug, **corner, **schemes, batch=1, trials=1, figures=figure)
    links = [link["href"] for note in answer["display"].values() for link in note["links"]]
    (link,) = [href for href in links if href.startswith("training?")]
    assert client.get(f"/{link}").status_code == 200
    settings = dict(parse_qsl(urlsplit(link).query))
    Question.read(LESSON, settings)  # refuses a run that is too costly at its full length
    assert ask("training", **settings, steps=1)["activation"] == answer["settings"]["activation"]


@pytest.mark.parametrize(
    ("name", "without", "with_it"),
    [("adam", 0.3, 0.75), ("clip", 0.2, 0.7), ("warmup", 0.3, 0.9), ("cosine", 0.5, 0.6)],
)
@pytest.mark.usual_cases("cosine")
def test_one_setting_decides_each_of_these_races(preset, seeds, name, without, with_it):
    for seed in seeds:
        answer = preset("training", name, seed=seed)
        assert answer["test_accuracy"] < without
        assert answer["rivals"][0]["test_accuracy"] > with_it


@pytest.mark.parametrize(
    "changes",
    [
        {"optimizer": "rmsprop", "learning_rate": 0.003},
        {"depth": 1, "width": 5, "steps": 7, "batch": 3},
        {"widths": "13-6-4", "norm": "batch", "clip": 0.1},
        {"skip": "pre", "branch_scale": "auto", "warmup": 5, "schedule": "cosine", "beta1": 0.5},
    ],
    ids=str,
)
def test_a_rival_is_the_run_that_its_settings_give_alone(ask, changes):
    shared = {"dataset": "wine", "depth": 3, "width": 8, "steps": 20}
    race = ask("training", **shared, run_2=",".join(f"{name}:{value}" for name, value in changes.items()))
    (rival,), alone = race["rivals"], ask("training", **shared | changes)
    assert rival == {name: alone[name] for name in rival}
    assert rival["curves"] != race["curves"]
    assert ask("training", **race["settings"])["rivals"] == [rival]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ("learning_rate:fast", "(learning_rate) must be a number"),
        ("dataset:wine", "may change each of these once: init, optimizer"),
        ("clip:1,clip:2", "may change each of these once"),
        ("norm:batch,batch:1", "at least 2"),
        ("xavier", "can mean two things"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(client, changes, words):
    (problem,) = client.get("/api/training", params={"run_3": changes}).json()["detail"]
    assert problem["loc"] == ["query", "run_3"]
    assert words in problem["msg"]


def test_the_sweep_holds_the_rate_that_the_search_finds_and_its_sentence_gives_the_usable_range(ask):
    shared = {"dataset": "wine", "depth": 2, "width": 8, "steps": 30, "optimizer": "sgd", "run_2": "none"}
    answer = ask("training", **shared, figures="rates")
    sweep, best = answer["rates"], ask("training", **shared, learning_rate="best")
    costs = np.nan_to_num(np.array(sweep["costs"], float), nan=np.inf)
    assert [sweep["learning_rates"][each] for each in costs.argmin(axis=1)] == [
        run["learning_rate"] for run in (best, *best["rivals"])
    ]
    usable = np.array(sweep["learning_rates"])[costs[0] < 0.75 * np.log(3)]
    assert (
        f"{len(usable)} of the rates are usable, from {usable[0]:g} to {usable[-1]:g}"
        in answer["display"]["rates"]["caption"]
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"optimizer": "sgd", "run_2": "beta1:0.5"}, "Momentum β₁ 0.5: that changes nothing here"),
        ({"widths": "8-8", "run_2": "depth:3"}, "List of widths 8-8: "),
        ({"run_2": "clip:off,warmup:0,schedule:constant,width:5"}, "Units in a layer 5: "),
    ],
)
def test_a_runs_name_says_what_really_sets_it_apart(ask, settings, words):
    assert words in ask("training", dataset="wine", depth=2, steps=2, **settings)["display"]["race"]["caption"]


def test_the_layer_after_the_hidden_ones_is_called_the_output_layer(ask):
    caption = ask("training", depth=2, learning_rate=100, steps=50)["display"]["race"]["caption"]
    assert "layer 3" in caption
    assert "It is the output layer." in caption
