import re

from playwright.sync_api import expect

MARKUP = "<a href='x'>b&d</a>"
ROWS = "".join(f"{i * 7 % 11},5;{i * i % 13}00;{'ja' if i * 5 % 3 else 'nein'}\r\n" for i in range(40))
FILE = {"name": "häuser.csv", "mimeType": "text/csv", "buffer": f"{MARKUP};area;label\r\n{ROWS}".encode()}


def upload(page, file):
    page.locator("[type=file]").set_input_files(file)


def test_an_upload_draws_its_surfaces_and_is_sent_once(open_page, plot):
    page = open_page("/normalization")
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    upload(page, FILE)
    surfaces = plot(page, "surfaces")
    expect(surfaces.caption).to_contain_text("label = nein")
    expect(page.locator("[name=x1]")).to_have_value(MARKUP)
    page.select_option("[name=scaler]", "whiten")
    expect(surfaces.caption).to_contain_text("Whitening")
    data = plot(page, "data")
    expect(data.area).to_contain_text(MARKUP)
    expect(page.locator("#table-preview")).to_contain_text(MARKUP)
    assert page.locator(".plot a, #table-preview a").count() == 0
    expect(page.locator("#table-recommendation")).to_contain_text("Standardize")
    with page.expect_download() as download:
        page.get_by_role("button", name="Normalized table").click()
    assert len(download.value.path().read_text(encoding="utf-8-sig").splitlines()) == 41
    assert len(posts) == 1


def test_the_table_follows_to_a_server_that_has_never_seen_it(open_page, plot, own_server):
    page = open_page(f"{own_server.url}/normalization", tolerates=["409"])
    upload(page, FILE)
    expect(page).to_have_url(re.compile("dataset=upload"))
    own_server.stop()
    own_server.start()
    page.goto(f"{own_server.url}/training?dataset=upload&depth=1&steps=20")
    expect(plot(page, "decisions").caption).to_contain_text("Predicting “label” from 2 features")


def test_a_bad_file_is_explained_and_the_figure_stays(open_page, plot):
    page = open_page("/normalization", tolerates=["422"])
    before = plot(page, "surfaces").traces()
    upload(page, {**FILE, "buffer": b""})
    expect(page.locator("#table-problems")).to_contain_text("empty")
    assert plot(page, "surfaces").traces() == before


def test_pasted_cells_can_have_their_ambiguity_settled(open_page):
    page = open_page("/normalization")
    expect(page.locator(".caption").first).not_to_be_empty()
    cells = "size\ty\n" + "".join(f"1,{200 + i * i}\t{i % 5}\n" for i in range(9))
    page.locator("#own-table textarea").evaluate(
        """(area, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            area.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
        }""",
        cells,
    )
    expect(page.locator("#table-problems")).to_contain_text("“size”")
    page.select_option("[name=decimal]", "comma")
    expect(page.locator("#table-preview")).to_contain_text("1.201")
    expect(page.locator("[name=x1]")).to_have_value("size")


def test_a_shared_link_asks_for_the_file_and_then_uses_its_columns(open_page, plot):
    page = open_page("/normalization?dataset=upload&x1=area&x2=area")
    expect(page.locator("#table-link")).to_contain_text("a link does not carry")
    plot(page, "surfaces")
    upload(page, FILE)
    expect(page.locator("[name=x1]")).to_have_value("area")
