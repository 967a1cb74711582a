"""The Mask R-CNN that finds buildings. Its network needs nothing of the geo stack."""
