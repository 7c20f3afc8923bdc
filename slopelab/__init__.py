"""Slopelab's lessons as functions, and a check-up for a PyTorch model.

    import slopelab

    slopelab.depth(init="he_normal", activation="relu", depth=50)   # draws itself in a notebook
    slopelab.probe(model, inputs)                                   # says why a model may not train

The public names are `probe` and one function for each lesson. They are loaded when they are first used.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from slopelab.checkup import probe as probe
    from slopelab.functions import *  # noqa: F403


def _require_own_package(name: str) -> None:
    """Students often have an engine.py or an app.py of their own, which Python would take in place of ours."""
    spec = find_spec(name)
    found = Path(spec.origin or next(iter(spec.submodule_search_locations or [""]))) if spec else None
    if found and found.resolve().parent != Path(__file__).resolve().parents[1] / name:
        raise ImportError(
            f"{found} hides the package “{name}”, which Slopelab needs. Rename it, for example to my_{name}, or run "
            "Python in another folder. In a notebook, restart the kernel afterwards."
        )


_require_own_package("app")
_require_own_package("engine")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        if name == "probe":
            return import_module("slopelab.checkup").probe
        # Python asks for a submodule in this way before it imports it, and tools ask for many private names.
        if name.startswith("_") or name not in __dir__():
            raise AttributeError(f"slopelab has no {name!r}. It has {', '.join(__dir__())}.")
        return getattr(import_module("slopelab.functions"), name)

    def __dir__() -> list[str]:
        lessons = (Path(__file__).parents[1] / "app" / "lessons").glob("*/presets.py")
        return sorted(["probe", *(path.parent.name for path in lessons)])
