"""“Copy as NumPy”: fills a template in templates/scripts, to give a short script of an experiment."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app.language import _
from app.query import Refusal
from engine.arrays import Array

MOST_CELLS = 150_000


def _listing(rows: Array) -> str:
    if rows.size > MOST_CELLS:
        message = _("A script lists its data, and this table has more than {most} numbers.")
        raise Refusal("dataset", message.format(most=f"{MOST_CELLS:,}"))
    return "\n".join(" ".join(repr(value).removesuffix(".0") for value in row) for row in rows.tolist())


def _unsupported(name: str) -> None:
    raise Refusal("", _("There is no NumPy script for {name}.").format(name=name))


_SCRIPTS = Environment(
    loader=FileSystemLoader(f"{files('app.templates')}/scripts"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_SCRIPTS.filters["listing"] = _listing
_SCRIPTS.globals["unsupported"] = _unsupported


def write_script(name: str, **context: Any) -> str:
    """No user's text goes into a script, only numbers and the names of variants."""
    return _SCRIPTS.get_template(f"{name}.py.jinja").render(**context)
