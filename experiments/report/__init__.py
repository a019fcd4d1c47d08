"""A study's report: read curves, analyse them, and write the page, the figures and summary.json."""
