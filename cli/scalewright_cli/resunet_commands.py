"""The `resunet` commands."""

import typer

app = typer.Typer()
