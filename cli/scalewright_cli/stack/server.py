"""What the embedded servers share: a private folder, a password and a Unix socket."""

import hashlib
import os
import shutil
from pathlib import Path

import psutil

from scalewright_cli.stack.private import kept_password, private_folder
from scalewright_cli.stack.process import Process, kill_all

# A socket's path may have 103 bytes on macOS and 107 on Linux. This leaves room for its name.
LONGEST_SOCKET_FOLDER = 80


class Server(Process):
    """Keeps its data in `folder`, which is for the caller to guard against a second server."""

    def __init__(self, name: str, folder: Path, log: Path) -> None:
        super().__init__(name, log)
        self.folder = private_folder(folder.absolute()).resolve()
        self._password = kept_password(self.folder / "password")
        # The same at every start, so that the URL is. TMPDIR may itself be too long.
        digest = hashlib.sha256(bytes(self.folder)).hexdigest()[:16]
        self._shortcut = Path("/tmp", f"scalewright-{os.geteuid()}-{digest}")
        is_short = len(bytes(self.folder)) <= LONGEST_SOCKET_FOLDER
        self._short_folder = self.folder if is_short else self._shortcut / "folder"

    @property
    def url(self) -> str:
        raise NotImplementedError

    def wait_until_stopped(self) -> None:
        super().wait_until_stopped()
        shutil.rmtree(self._shortcut, ignore_errors=True)

    def _clear_the_way(self, program: str, data: Path) -> None:
        # After kill -9, processes of the last server may still be at work on the data.
        kill_all(
            [
                process
                for process in psutil.process_iter(["name", "cwd"])
                if process.info["cwd"] == str(data) and process.info["name"].startswith(program)
            ]
        )
        if self._short_folder != self.folder:
            private_folder(self._shortcut)
            self._short_folder.unlink(missing_ok=True)
            self._short_folder.symlink_to(self.folder)
