"""Why the ResU-Net drew a building as it did. Begin with `explainer.py`."""
