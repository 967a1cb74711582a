"""Scoring a ResU-Net, and the maps made with it, against a target map."""
