"""The embedded Redis."""

from pathlib import Path
from urllib.parse import quote

import redis

from scalewright_cli.stack import programs
from scalewright_cli.stack.private import write_private
from scalewright_cli.stack.server import Server

_CONFIGURATION = """
port 0
unixsocket redis.sock
unixsocketperm 600
requirepass {password}
appendonly yes
save ""
"""


class Redis(Server):
    def __init__(self, folder: Path, log: Path) -> None:
        super().__init__("Redis", folder, log)

    @property
    def url(self) -> str:
        return f"unix://:{self._password}@{quote(str(self._short_folder))}/redis.sock?db=0"

    def launch(self) -> None:
        self.command = [programs.redis(), "./redis.conf"]
        self._clear_the_way("redis", self.folder)
        write_private(self.folder / "redis.conf", _CONFIGURATION.format(password=self._password))
        self._spawn(cwd=self.folder)

    def is_ready(self) -> bool:
        try:
            with redis.Redis.from_url(self.url, socket_timeout=5) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False
