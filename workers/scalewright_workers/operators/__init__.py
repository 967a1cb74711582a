"""The jobs of operator inference: labelling, training and predicting."""
