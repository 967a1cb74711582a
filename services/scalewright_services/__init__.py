"""The REST services."""
