"""`slopelab export`: writes a figure as one offline HTML file."""

import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from threadpoolctl import threadpool_limits

from app.embedding import Embed
from app.export import Export
from app.language import CATALOGUES, SOURCE_LANGUAGE, speaking
from app.lessons import all_lessons
from app.query import Refusal
from app.tables import MOST_BYTES
from app.uploads import read_upload, split_options


def export(link: str, output: Path, chosen: dict[str, str | None], table: Path | None) -> None:
    """`chosen` holds the options that the command line sets over the link's own."""
    parts = urlsplit(link)
    given = dict(parse_qsl(parts.query, keep_blank_values=True))
    given |= {name: value for name, value in chosen.items() if value is not None}
    # The link may be a lesson's or an embed's, under any prefix.
    *_, before, last = ["", "", *filter(None, parts.path.split("/"))]
    slug, figure = (before, last) if before in all_lessons() else (last, parts.fragment or None)
    figure = given.pop("figure", figure)
    threadpool_limits(1)
    with speaking(given["lang"] if given.get("lang") in CATALOGUES else SOURCE_LANGUAGE):
        try:
            if not output.parent.is_dir():
                raise FileNotFoundError(f"There is no folder {output.parent}")
            options, given = split_options(given)
            upload = read_upload(_read(table), options).source() if table else None
            output.write_text(Export.plan(Embed.read(slug, figure, given), upload).write(_show_progress), "utf-8")
        except Refusal as refusal:
            sys.exit("slopelab export: " + " ".join(problem.msg for problem in refusal.problems))
        except OSError as error:
            sys.exit(f"slopelab export: {error}")
    print(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB)")
    if table:
        print(f"It holds figures computed from {table.name}: column names, statistics, and any points that are drawn.")


def _read(table: Path) -> bytes:
    with table.open("rb") as file:
        return file.read(MOST_BYTES + 1)


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\rComputed {done} of {total} positions", end="\n" if done == total else "", file=sys.stderr)
    elif 10 * done // total > 10 * (done - 1) // total:
        print(f"Computed {done} of {total} positions", file=sys.stderr)
