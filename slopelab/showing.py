"""Puts a page into a notebook's output."""

import html


def framed(page: str, title: str, height: int) -> str:
    """The frame keeps the page's styles and scripts apart from the notebook's. Its width sets the size of the type."""
    escaped = page.replace("&", "&amp;").replace('"', "&quot;")
    style = f"width: 100%; max-width: 860px; height: {height}px; border: 0; color-scheme: light"
    return f'<iframe title="{html.escape(title)}" style="{style}" srcdoc="{escaped}"></iframe>'
