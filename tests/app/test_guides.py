import re

import pytest

from app.answers import Question
from app.guides import steps_of
from app.lessons import all_lessons

STEPS = [
    pytest.param(all_lessons()[slug], step, id=f"{slug}-{name}")
    for slug in all_lessons()
    for name, step in steps_of(slug).items()
]
QUESTIONS = [case for case in STEPS if case.values[1].options]
CHALLENGES = [case for case in STEPS if not case.values[1].options]


def answer(lesson, step, **settings):
    return Question.read(lesson, {**step.settings, **settings, "guide": step.name, "figures": step.figure}).answer()


@pytest.mark.parametrize("slug", ["normalization", "initialization", "depth", "training"])
def test_a_path_has_five_to_eight_steps_and_ends_with_a_challenge(slug):
    *questions, challenge = steps_of(slug).values()
    assert 4 <= len(questions) <= 7
    assert all(0 <= step.right < len(step.options) for step in questions)
    assert not challenge.options


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("lesson", "step"), QUESTIONS)
def test_the_engine_bears_out_the_claim(lesson, step, seed):
    result = answer(lesson, step, **step.change, seed=seed)
    assert {name: fact.read(result) for name, fact in step.facts.items() if not fact.holds(result)} == {}
    assert set(re.findall(r"{(\w+)}", step.feedback)) == set(step.facts)
    assert all(fact.text(result) in result.display[f"guide:{step.name}"].caption for fact in step.facts.values())


@pytest.mark.parametrize(("lesson", "step"), QUESTIONS)
def test_a_step_has_a_url_and_gives_nothing_away_before_the_prediction(client, lesson, step):
    assert f'"guide": "{step.name}"' in client.get(f"/{lesson.slug}?guide={step.name}").text
    assert list(answer(lesson, step).display) == [step.figure]


@pytest.mark.parametrize(("lesson", "step"), CHALLENGES)
def test_a_challenge_starts_unsolved_and_can_be_solved_but_not_dodged(lesson, step):
    def note(**settings):
        return answer(lesson, step, **settings).display[f"guide:{step.name}"]

    assert "solved" not in note().labels
    assert "solved" in note(**step.change).labels
    dodge = {"depth": 1} if "depth" in step.fixed else {"plane": "bias"}
    assert note(**step.change, **dodge).caption.startswith("The challenge needs")


def test_an_unknown_step_lists_the_steps(client):
    assert "halving" in client.get("/depth?guide=nonsense").text


@pytest.mark.parametrize(
    ("path", "onward"),
    [
        ("normalization/next?dataset=wine&scaler=robust&steps=5", "../initialization?dataset=wine&scaler=robust"),
        ("normalization/next?dataset=synthetic&scaler=standard", "../initialization"),
        ("initialization/next?activation=tanh&init=rand&depth=30", "../depth?activation=tanh&init=rand"),
        ("depth/next?depth=1000&activation=tanh", "../training?run_2=lecun_normal&activation=tanh"),
    ],
)
def test_changed_settings_are_carried_on_where_they_apply(client, path, onward):
    assert client.get(f"/{path}", follow_redirects=False).headers["location"] == onward
