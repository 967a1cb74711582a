"""A part of the stack as a child process, which cannot outlive its parent."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from scalewright.errors import SetUpError

POLL_SECONDS = 0.05
LOG_LINES_SHOWN = 12

# Joins the part's process group, and waits on a pipe that closes however the parent ends.
_GUARD = """
trap '' HUP INT TERM
read _
kill -s "$1" "$2"
for _ in $(seq 100); do kill -0 "$2" || break; sleep 0.1; done
kill -s KILL 0
"""


class Process:
    """Runs in a process group of its own, so that Ctrl-C reaches the parent alone."""

    stop_signal = signal.SIGTERM
    stop_seconds = 15.0

    def __init__(
        self,
        name: str,
        log: Path,
        command: Sequence[object] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self.log = log
        self.command = command
        self.environment = environment
        self._child: subprocess.Popen[bytes] | None = None
        self._guard: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    @property
    def pid(self) -> int:
        assert self._child, f"{self.name} has not been started"
        return self._child.pid

    @property
    def exit_status(self) -> int | None:
        return self._child.poll() if self._child else None

    def is_running(self) -> bool:
        return self._child is not None and self.exit_status is None

    def is_ready(self) -> bool:
        return True

    def launch(self) -> None:
        """Start without waiting."""
        self._spawn()

    def wait_until_ready(self, seconds: float = 600) -> None:
        deadline, pause = time.monotonic() + seconds, POLL_SECONDS
        while not self.is_ready():
            # A part whose job is to finish may have just done so.
            if not self.is_running() and not self.is_ready():
                raise self._failure("stopped while starting")
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready within {seconds:.0f} s")
            time.sleep(pause)
            # Each refused probe is a line in the part's log.
            pause = min(pause * 1.1, 1)

    def start(self) -> None:
        if not self.is_running():
            self.kill()
            self.launch()
        self.wait_until_ready()

    def ask_to_stop(self) -> None:
        if self._child:
            self._child.send_signal(self.stop_signal)

    def wait_until_stopped(self) -> None:
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(self.stop_seconds)
        self.kill()

    def stop(self) -> None:
        self.ask_to_stop()
        self.wait_until_stopped()

    def kill(self) -> None:
        """End the part and all that it has started, at once."""
        if not self._child:
            return
        # PostgreSQL's children, among others, leave the group.
        descendants = psutil.Process(self.pid).children(recursive=True) if self.is_running() else []
        # Until the guard is waited for, no other group can be given this number.
        if self._guard:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            self._guard.communicate()
            self._guard = None
        self._child.kill()
        self._child.wait()
        kill_all(descendants)

    def output(self) -> str:
        """What the part has logged since it was last launched."""
        with self.log.open("rb") as file:
            file.seek(self._log_start)
            return file.read().decode(errors="replace")

    def _spawn(self, **options: Any) -> None:
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._child = subprocess.Popen(
                list(map(str, self.command)),
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
                **options,
            )
        signal_name = self.stop_signal.name.removeprefix("SIG")
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "guard", signal_name, str(self.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=self.pid,
        )

    def _failure(self, what: str) -> SetUpError:
        tail = "\n".join(self.output().splitlines()[-LOG_LINES_SHOWN:])
        return SetUpError(f"{self.name} {what}. Its log, {self.log}, ends:\n{tail}")


def kill_all(processes: Sequence[psutil.Process], seconds: float = 10) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    deadline = time.monotonic() + seconds
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS / 5)


def is_alive(process: psutil.Process) -> bool:
    """In a container, there may be nothing that reaps orphans."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
