"""The translations. Each `<code>.po` file here adds a language."""
