"""A project's models, of any family: taking one in, and loading one."""
