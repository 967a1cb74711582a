import time
from contextlib import closing
from io import StringIO

from rich.console import Console

from scalewright_cli.progress import Bar, Lines


def test_a_short_run_shows_nothing(capsys):
    screen = StringIO()
    with closing(Bar(Console(file=screen, force_terminal=True, force_interactive=True))) as bar:
        for progress in (bar, Lines()):
            progress.begin("Generalising")
            progress.advance(1, 2)
    assert screen.getvalue() == capsys.readouterr().err == ""


def test_a_long_run_shows_a_bar_in_a_terminal():
    screen = StringIO()
    console = Console(file=screen, force_terminal=True, force_interactive=True)
    with closing(Bar(console, delay=0)) as bar:
        bar.begin("Generalising")
        bar.advance(1, 2)
        time.sleep(0.2)
    assert "50%" in screen.getvalue()


def test_a_long_run_writes_lines_to_a_log(capsys):
    lines = Lines(interval=0)
    lines.begin("Generalising")
    lines.advance(1000, 5000)
    assert capsys.readouterr() == ("", "Generalising\nGeneralising: 1,000 of 5,000 buildings\n")
