"""The whole platform on one machine, without Docker: what `scalewright up` runs."""
