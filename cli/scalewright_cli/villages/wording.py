"""The summaries of the `villages` commands, in words."""

from collections.abc import Iterator

from scalewright_cli.reports import Summary, counted

_LISTED = 5


def of_detector(summary: Summary) -> Iterator[str]:
    yield (
        f"{'Fine-tuned' if summary['started_from'] else 'Trained'} a detector on "
        f"{counted(summary['buildings'], 'building')} in {counted(summary['tiles'], 'tile')}, on "
        f"{summary['trained_on'].upper()}."
    )
    tiles = "held-back" if summary["held_back"] else "training"
    yield f"  Box AP50 on {tiles} tiles: {summary['ap50']:.2f}"


def of_footprints(summary: Summary) -> Iterator[str]:
    yield f"Found {counted(summary['buildings'], 'building')}."


def of_features(summary: Summary) -> Iterator[str]:
    yield (
        f"Pooled {summary['channels']} channels of level {summary['level']} over "
        f"{counted(summary['buildings'], 'building')} in {counted(summary['villages'], 'village')}."
    )
    if empty := summary["without_buildings"]:
        yield f"  Without buildings, and so to get no style: {empty:,}"


def of_model(summary: Summary) -> Iterator[str]:
    yield f"Learnt {len(summary['styles'])} styles from {len(summary['labels']):,} labels."
    channels = zip(summary["channels"], summary["stability"], strict=True)
    yield "  Channels, with their stability: " + ", ".join(f"M{k} {it:.0%}" for k, it in channels)
    yield from _accuracy(summary)


def of_classification(summary: Summary) -> Iterator[str]:
    yield f"Classified {counted(summary['villages'], 'village')}."
    for heading in ("styles", "statuses"):
        counts = (f"{name} {count:,}" for name, count in summary[heading].items() if count)
        yield f"  {heading.capitalize():<11} {', '.join(counts) or 'none'}"
    if summary["label_next"]:
        yield f"  Label next  {', '.join(summary['label_next'][:_LISTED])}"


def of_report(summary: Summary) -> Iterator[str]:
    yield from of_classification(summary)
    yield from _accuracy(summary)


def of_channel(summary: Summary) -> Iterator[str]:
    name = f" ({summary['name']})" if summary["name"] else ""
    yield f"The buildings that excite M{summary['channel']}{name} most:"
    for it in summary["exciting"][:_LISTED]:
        x, y = (it["west"] + it["east"]) / 2, (it["south"] + it["north"]) / 2
        yield f"  {it['value']:.2f} in {it['village_id']}, at {x:.8g}, {y:.8g}"


def _accuracy(summary: Summary) -> Iterator[str]:
    if summary["accuracy"] is not None:
        yield f"  On labels held back in turn, {summary['accuracy']:.0%} were right."
