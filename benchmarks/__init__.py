"""Measurements behind the figures in docs/figures.md. Run them with `./run bench`."""
