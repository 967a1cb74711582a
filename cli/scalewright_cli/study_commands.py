"""The `explain-study` command."""

import typer

app = typer.Typer()
