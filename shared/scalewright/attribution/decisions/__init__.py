"""Why an operator model chose as it did. Begin with `explainer.py`; each kind has a reader."""
