"""The work behind each `operators` command: read, call the library, write, and sum up."""
