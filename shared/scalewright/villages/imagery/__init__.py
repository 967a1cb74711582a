"""Overhead imagery of any size and kind, as pictures in true metres. Begin with opening.py."""
