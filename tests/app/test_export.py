import base64
import gzip
import io
import itertools
import json
import re

import pytest
from PIL import Image

from app.cli import main
from app.lessons import all_lessons


def exported(tmp_path, *arguments):
    main(["export", *arguments, "-o", str(tmp_path / "slide.html")])
    html = (tmp_path / "slide.html").read_text(encoding="utf-8")
    config, positions = (
        re.search(rf'id="{name}">(.*?)</script>', html, re.DOTALL)[1] for name in ("config", "positions")
    )
    return html, json.loads(config), [json.loads(gzip.decompress(base64.b64decode(each))) for each in positions.split()]


def test_the_manuals_example_is_small_and_holds_the_apis_numbers(tmp_path, ask, capsys):
    html, config, positions = exported(
        tmp_path, "/depth?init=he_normal&activation=relu", "--sliders", "depth,weight_scale"
    )
    assert len(html.encode()) <= 8e6
    assert f"{len(positions)} of {len(positions)} positions" in capsys.readouterr().err
    assert config["given"] == {"depth": 30, "weight_scale": 1}
    grid = list(itertools.product(config["axes"]["depth"], config["axes"]["weight_scale"]))
    for (depth, scale), (answer,) in list(zip(grid, positions, strict=True))[::37]:
        live = ask("depth", init="he_normal", activation="relu", depth=depth, weight_scale=scale)
        assert answer["gradient_log10_rms"] == live["gradient_log10_rms"]


def test_a_full_embed_link_brings_its_figure_theme_and_controls(tmp_path):
    link = "https://example.edu/slopelab/embed/depth/units?depth=2&theme=dark&controls=init"
    html, config, positions = exported(tmp_path, link)
    assert (config["figures"], 'data-theme="dark"' in html) == (["units"], True)
    assert [answer["settings"]["init"] for (answer,) in positions] == config["axes"]["init"]


def test_a_table_exports_with_a_notice_and_only_what_is_drawn(tmp_path):
    (tmp_path / "t.csv").write_text(
        "a,b,secret,y\n" + "".join(f"{i % 7},{i * i % 11},{i % 4},{i % 5}\n" for i in range(30))
    )
    html, _, positions = exported(tmp_path, "/normalization", "--table", str(tmp_path / "t.csv"), "--sliders", "scaler")
    assert "computed from a private table" in html
    assert "secret" not in re.sub(r"base64,[^\"]*", "", html) + json.dumps(positions)
    assert "test" not in positions[0][0]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["/depth", "--sliders", "depth,width,batch,trials"], "at most 3 controls"),
        (["/depth?width=1024&init=rand", "--sliders", "depth,init,activation"], "Choose fewer controls"),
        (["/training", "--sliders", "depth,width,steps"], "Choose fewer controls"),
        (["/depth", "--sliders", "widths"], "too many possible values"),
        (["/depth", "--sliders", "dept"], "The controls are depth"),
        (["/depth?depth=0"], "from 1 to 1000"),
        (["/nowhere"], "The lessons are"),
    ],
)
def test_a_bad_request_is_refused_before_any_position_is_computed(tmp_path, capsys, arguments, advice):
    with pytest.raises(SystemExit, match=advice):
        exported(tmp_path, *arguments)
    assert "Computed" not in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_every_figure_has_an_embed(client, lesson):
    for figure in lesson.figures:
        html = client.get(f"/embed/{lesson.slug}/{figure.name}").text
        assert tuple(re.findall(r'data-control="(\w+)"', html)) == figure.embed_controls
        assert set(figure.omits) <= set(lesson.result.model_fields)
    assert "data-control=" not in client.get(f"/embed/{lesson.slug}/{figure.name}?controls=").text


def test_links_of_this_release_keep_working(client):
    for slug, figures in {
        "normalization": "surfaces convergence data test_error",
        "initialization": "schemes neuron growth_map chaos_map finite_width jacobian frameworks",
        "depth": "flow weight_gradients distributions units",
        "training": "race gradients decisions",
    }.items():
        assert set(figures.split()) <= set(all_lessons()[slug].figure_named)
    median = client.get("/api/depth?init=he_normal&activation=relu&depth=30&width=64&batch=32&trials=5&seed=0").json()
    assert median["activation_log10_rms"]["median"][30] - median["activation_log10_rms"]["median"][0] == pytest.approx(
        -0.45704, abs=1e-4
    ), "the random draws have changed, and with them the picture behind every saved link"


def png(width, height):
    image = Image.linear_gradient("L").resize((width, height))
    image.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def test_frames_become_a_looping_gif_and_anything_else_is_refused(client):
    gif = Image.open(io.BytesIO(client.post("/api/share/animation", files={"file": ("f", png(960, 1620))}).content))
    assert (gif.size, gif.n_frames, gif.info["loop"]) == ((960, 540), 3, 0)
    for bad in (b"", png(960, 541), png(960, 540 * 31), png(960, 540)[:200]):
        assert client.post("/api/share/animation", files={"file": ("f", bad)}).status_code == 422
