"""Holds the product to what release c8ccc12 answered, since links and programs written then must keep working."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

recording = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("recording.py"))))
ANSWERS, SCALING, ENGINE = map(recording.load, ("answers", "scaling", "engine"))


def differences(pinned, found, tolerance, path=""):
    """Where `found` departs from `pinned`. A field that has been added since is no departure."""
    if isinstance(pinned, dict) and isinstance(found, dict):
        pairs = [(name, part, found.get(name, "missing")) for name, part in pinned.items()]
    elif isinstance(pinned, list) and isinstance(found, list) and len(pinned) == len(found):
        pairs = zip(range(len(pinned)), pinned, found, strict=True)
    else:
        expected = pytest.approx(pinned, **tolerance(path)) if isinstance(pinned, float) else pinned
        return [] if found == expected else [f"{path}: {pinned} became {found}"]
    return [each for name, old, new in pairs for each in differences(old, new, tolerance, f"{path}.{name}")]


def float32_rounding(path):
    """Processors round the networks' float32 sums differently. A rate can be tiny, so it gets no absolute slack."""
    return {"rel": 1e-4, "abs": 0 if path.endswith("rate") else 1e-4}


@pytest.mark.parametrize("link", ANSWERS)
def test_a_released_link_keeps_its_numbers_and_opens(client, link):
    assert differences(ANSWERS[link], recording.answer_to(client, link), float32_rounding) == []
    assert client.get(link).status_code == 200


@pytest.mark.parametrize("link", ANSWERS)
def test_a_link_that_spells_out_every_setting_is_the_same_link(client, link):
    """This is the form that the release's address bar and share dialog gave."""
    lesson, settings = link.partition("?")[0], ANSWERS[link]["settings"]
    assert client.get(f"/api{lesson}", params=settings).json()["settings"].items() >= settings.items()


@pytest.mark.parametrize("query", SCALING)
def test_scaling_json_keeps_format_1(client, query):
    found = recording.scaling_file(client, query)
    assert differences(SCALING[query], found, lambda path: {"rel": 1e-12, "abs": 1e-12}) == []
    assert found.keys() == SCALING[query].keys()


def test_the_engines_names_still_take_the_calls_that_they_took():
    for path, pinned in ENGINE.items():
        found = recording.signature(path)  # raises if the name is gone
        if pinned is not None:
            kept, added = found[: len(pinned)], found[len(pinned) :]
            assert all(new in (old, f"{old}=") for old, new in zip(pinned, kept, strict=True)), path
            assert all(name.endswith("=") for name in added), path


@pytest.mark.parametrize(
    ("lesson", "figures"),
    [
        ("normalization", "surfaces convergence data test_error"),
        ("initialization", "schemes neuron growth_map chaos_map finite_width jacobian frameworks"),
        ("depth", "flow weight_gradients distributions units"),
        ("training", "race gradients decisions"),
    ],
)
def test_the_released_embeds_open(client, lesson, figures):
    for figure in figures.split():
        assert client.get(f"/embed/{lesson}/{figure}?theme=transparent_dark&controls=seed&lang=ko").status_code == 200
