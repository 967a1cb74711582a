"""Running the networks over imagery, window by window. Begin with viewer.py."""
