"""The `scalewright` command."""
