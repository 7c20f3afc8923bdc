import csv
import io
import tempfile

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

KEY = {"X-Table-Key": "ab" * 16}


@pytest.fixture(scope="module")
def houses():
    rng = np.random.default_rng(0)
    rooms, area = rng.normal(4, 1, 60).round(2), rng.normal(900, 200, 60).round(1)
    return np.column_stack([rooms, area, (20 * rooms + 0.3 * area + rng.normal(0, 5, 60)).round(2)])


def as_file(rows, header="rooms,area,price"):
    return {"file": ("any name.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]).encode())}


def test_the_lesson_gives_scikit_learns_numbers(client, houses):
    response = client.post("/api/normalization?test_fraction=0", files=as_file(houses))
    answer = response.json()
    assert [answer["settings"][name] for name in ("x1", "x2", "target")] == ["rooms", "area", "price"]
    model, scaler = LinearRegression().fit(houses[:, :2], houses[:, 2]), StandardScaler().fit(houses[:, :2])
    assert answer["raw"]["optimum"]["weights"] == pytest.approx(model.coef_)
    assert answer["normalized"]["scale"] == pytest.approx(scaler.scale_)
    assert response.headers["Cache-Control"] == "no-store"
    assert "etag" not in response.headers


def test_two_tables_never_share_an_answer(client, houses):
    first, second = (client.post("/api/normalization", files=as_file(rows)).json() for rows in (houses, 2 * houses))
    assert second["normalized"]["scale"] == pytest.approx(2 * np.array(first["normalized"]["scale"]))


def test_rows_are_dropped_only_for_a_gap_in_a_chosen_column(client, houses):
    rows = [[*row, "NA" if index % 2 else index % 7] for index, row in enumerate(houses.tolist())]
    rows[3][0] = "?"
    query = {"x1": "rooms", "x2": "area", "target": "price"}
    answer = client.post("/api/normalization", params=query, files=as_file(rows, "rooms,area,price,age")).json()
    assert (answer["rows_used"], answer["rows_dropped"]) == (59, 1)
    assert "1 row is left out" in answer["display"]["surfaces"]["caption"]


def test_two_words_get_the_logistic_loss_and_feed_the_other_lessons(client, houses):
    file = as_file([[*row[:2], "yes" if row[2] > 350 else "no"] for row in houses], "rooms,area,sold")
    answer = client.post("/api/normalization", files=file).json()
    assert answer["settings"]["loss"] == "logistic"
    assert "sold = yes" in answer["display"]["surfaces"]["caption"]
    assert client.post("/api/depth?depth=2", files=file).json()["widths"] == [2, 64, 64]
    trained = client.post("/api/training?depth=1&learning_rate=0.05&steps=100", files=file).json()
    assert (trained["classes"], trained["status"]) == (["no", "yes"], "trained")


def test_a_key_spares_the_file_and_opens_nothing_else(client, houses):
    sent = client.post("/api/normalization", files=as_file(houses), headers=KEY).json()
    assert client.get("/api/normalization?dataset=upload", headers=KEY).json() == sent
    assert client.get("/api/normalization?dataset=upload", headers={"X-Table-Key": "cd" * 16}).status_code == 409
    assert client.get("/api/normalization?dataset=upload", headers={"X-Table-Key": "1"}).status_code == 422
    assert "does not carry the data" in client.get("/api/normalization?dataset=upload").text
    client.delete("/api/table", headers={"X-Table-Key": "cd" * 16})
    assert client.get("/api/normalization?dataset=upload", headers=KEY).status_code == 200
    client.delete("/api/table", headers=KEY)
    assert client.get("/api/normalization?dataset=upload", headers=KEY).status_code == 409


def test_the_report_recommends_what_its_figures_show(client, houses):
    rows = np.column_stack([houses[:, :2], houses[:, 1], np.full(60, 7), houses[:, 2]])
    described = client.post("/api/table", files=as_file(rows, "rooms,area,again,seven,price")).json()
    report = described["report"]
    columns = {column["name"]: column for column in report["columns"]}
    assert (described["rows"], report["features"]) == (60, ["rooms", "area"])
    assert (columns["again"]["duplicate_of"], columns["seven"]["is_constant"]) == ("area", True)
    design = np.column_stack([houses[:, :2], np.ones(60)])
    assert report["scalers"]["none"]["condition_number"] == pytest.approx(np.linalg.cond(design) ** 2)
    assert report["recommendation"].startswith("Standardize")
    assert f"{report['scalers']['standard']['steps']} steps" in report["recommendation"]


def test_an_ambiguous_column_is_named_and_can_be_settled(client):
    file = {"file": ("t.tsv", "a\tsize\ty\n" + "".join(f"{i * i % 7}\t1,{200 + i}\t{i % 5}\n" for i in range(9)))}
    refused = client.post("/api/normalization?x2=size", files=file)
    assert refused.status_code == 422
    assert "decimal" in refused.text
    means = [
        client.post(f"/api/normalization?x2=size&test_fraction=0&decimal={mark}", files=file).json()["normalized"][
            "shift"
        ][1]
        for mark in ("point", "comma")
    ]
    assert means == pytest.approx([1204, 1.204])


@pytest.mark.parametrize("scaler", ["standard", "whiten"])
def test_the_download_scales_test_rows_by_the_training_statistics(client, houses, scaler):
    file = as_file(houses, "=1+1,area,price")
    text = client.post(f"/api/table/normalized?scaler={scaler}", files=file).content.decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(text))
    assert header == ["slopelab_row", "'=1+1", "area", "price", "slopelab_split"]
    is_train = np.array([row[-1] == "train" for row in rows])
    oracle = StandardScaler().fit(houses[is_train, :2])
    fitted = client.post(f"/api/table/scaling?scaler={scaler}", files=file).json()
    expected = oracle.transform(houses[:, :2]) @ np.array(fitted["matrix"] or np.eye(2))
    numbers = np.array([row[1:4] for row in rows], dtype=float)
    assert numbers == pytest.approx(np.column_stack([expected, houses[:, 2]]))
    assert [column["mean"] for column in fitted["columns"]] == pytest.approx(oracle.mean_)
    on_the_page = client.post(f"/api/normalization?scaler={scaler}", files=file).json()["normalized"]
    assert [column["std"] for column in fitted["columns"]] == pytest.approx(on_the_page["scale"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "picture"),
        (b"a,b,y\n1,2,3\n", "too few rows"),
        (b"a,b\n" + b"cat,dog\nfox,hen\n" * 4, "no numeric column"),
        (b"a,y\n" + b"1.5,3\n2.5,3\n" * 4, "constant"),
        (b"a,b,y\n" + b"1e300,1e-300,1\n3e300,2e-300,2\n" * 4, "“a”"),
    ],
)
@pytest.mark.parametrize("route", ["normalization", "depth", "training", "table/normalized"])
def test_an_unusable_file_gets_its_cause(client, route, content, cause):
    response = client.post(f"/api/{route}", files={"file": ("t.csv", content)})
    assert response.status_code == 422
    assert cause in response.json()["detail"][0]["msg"]


def test_a_file_too_large_is_refused_whether_or_not_it_declares_its_size(client):
    declared = client.post("/api/table", files={"file": ("t.csv", bytes(21 * 2**20))})
    head = b'--x\r\nContent-Disposition: form-data; name="file"; filename="t"\r\n\r\n'
    chunks = iter([head, *[bytes(2**20)] * 21])
    undeclared = client.post("/api/table", content=chunks, headers={"Content-Type": "multipart/form-data; boundary=x"})
    for response in (declared, undeclared):
        assert response.status_code == 413
        assert "20 MB" in response.text


@pytest.mark.parametrize("body", [{}, {"json": {}}, {"files": {"other": ("t", b"1")}}])
def test_a_post_without_the_file_says_what_to_send(client, body):
    assert "multipart field" in client.post("/api/table", **body).json()["detail"][0]["msg"]


def test_a_large_file_never_touches_the_disk_and_a_sampled_surface_says_so(client, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    rows = np.random.default_rng(0).normal(size=(30_000, 3))
    answer = client.post("/api/normalization?loss=logistic", files=as_file(rows)).json()
    assert answer["rows_used"] == 30_000
    assert "a random 2,000 of the 24,000" in answer["display"]["surfaces"]["caption"]
