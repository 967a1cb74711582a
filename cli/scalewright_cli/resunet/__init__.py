"""The work behind the `resunet` commands."""
