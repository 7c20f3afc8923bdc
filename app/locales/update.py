"""Brings every catalogue up to date with the source's messages. A language code as an argument starts a new one."""

import sys
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po, write_po

_ROOT = Path(__file__).parents[2]
_METHODS = {"app": [("**.py", "python")], "templates": [("**.html", "jinja2")]}


def source_messages() -> Catalog:
    catalog = Catalog()
    for folder, methods in _METHODS.items():
        for name, _line, message, _comments, _context in extract_from_dir(
            _ROOT / folder, methods, None, DEFAULT_KEYWORDS
        ):
            catalog.add(message, locations=[(f"{folder}/{name}", 0)])
    return catalog


def main() -> None:
    folder, template = _ROOT / "app/locales", source_messages()
    if regional := [code for code in sys.argv[1:] if not code.isalpha()]:
        sys.exit(f"Use a plain language code such as pt, not {regional[0]}. It then serves every region.")
    for code in {*sys.argv[1:], *(path.stem for path in folder.glob("*.po"))}:
        path = folder / f"{code}.po"
        catalog = Catalog(locale=code, project="Slopelab", header_comment="", fuzzy=False)
        if path.exists():
            with path.open("rb") as file:
                catalog = read_po(file)
        catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with path.open("wb") as file:
            write_po(file, catalog, width=120, include_lineno=False, ignore_obsolete=True)


if __name__ == "__main__":
    main()
