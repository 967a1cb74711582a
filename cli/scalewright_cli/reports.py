"""Summaries in words, or as JSON."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import typer

Summary = Mapping[str, Any]


def show(summary: Summary, describe: Callable[[Summary], Iterator[str]], *, as_json: bool) -> None:
    """Print the summary on standard output, and its notes on standard error."""
    for note in summary["notes"]:
        typer.echo(f"Note: {note}", err=True)
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
        return
    for line in describe(summary):
        typer.echo(line)
    for file in summary["files"]:
        typer.echo(f"Wrote {file}")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def describe_map(summary: Summary) -> Iterator[str]:
    built_up = summary["built_up"]
    outcome = counted(summary["buildings"] - built_up, "building")
    if built_up:
        outcome += f" and {counted(built_up, 'built-up area')}"
    yield (
        f"{counted(summary['sources'], 'footprint')} became {outcome} "
        f"at 1:{summary['scale']:,}, in {summary['seconds']:.1f} s."
    )
    for heading in ("operators", "eliminated", "conflicts"):
        counts = [f"{name} {count:,}" for name, count in summary[heading].items() if count]
        yield f"  {heading.capitalize():<11} {', '.join(counts) or 'none'}"
    if "device" in summary:
        yield f"  The model ran on {summary['device'].upper()}."


def describe_faults(summary: Summary) -> Iterator[str]:
    total = sum(summary["faults"].values())
    yield (
        f"{counted(total, 'fault') if total else 'No faults'} in "
        f"{counted(summary['buildings'], 'building')} at 1:{summary['scale']:,}."
    )
    for fault, count in summary["faults"].items():
        yield f"  {fault}: {count:,}"
        yield from (f"    {_locate(row)}" for row in summary["examples"] if row["fault"] == fault)
    if total > len(summary["examples"]) and not summary["files"]:
        yield "To see them all in a GIS, add --out faults.gpkg."


def _locate(fault: Summary) -> str:
    ids = [str(fault[key]) for key in ("building_id", "other_id") if fault[key] is not None]
    place = "" if fault["x"] is None else f" at {fault['x']}, {fault['y']}"
    return " and ".join(ids) + place


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
