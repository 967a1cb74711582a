"""From a few labelled villages to the style of every village. None of this needs PyTorch."""
