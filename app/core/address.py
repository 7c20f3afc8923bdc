"""Builds and cleans the addresses of pages, which carry their settings in the query string."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

# Mail, chat and advertising programs add these to the links that pass through them.
_TRACKING_TAG = re.compile(r"(utm|mc|mtm|pk|gad)_\w+|\w+clid|[gw]braid|igsh(id)?|_ga|_gl|_hs\w+|mkt_tok|srsltid|trk")


def untagged(given: Mapping[str, Any]) -> dict[str, Any]:
    """Removes the tracking tags from a link's query. Pages ignore such tags, while the API refuses them."""
    return {name: value for name, value in given.items() if not _TRACKING_TAG.fullmatch(name)}


def address(path: str, settings: Mapping[str, Any]) -> str:
    return f"{path}?{urlencode(settings, safe=',')}" if settings else path
