"""The work of the `villages` commands."""
