"""A project's models, of either family: taking one in, and loading one."""
