"""Finds the servers' programs: conda-forge's, installed once, or else the machine's own."""

import asyncio
import fcntl
import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import platformdirs

from scalewright.errors import SetUpError
from scalewright_cli.progress import tell

POSTGRES_VERSION = "18"
PACKAGES = (f"postgresql {POSTGRES_VERSION}.*", "postgis", "redis-server")
SOLVE_SECONDS = 120


def postgres(version: str | None = None) -> Path:
    """The folder of PostgreSQL's programs. Data opens only with the major version that made it."""
    if version in (None, POSTGRES_VERSION) and _install(_prefix()) is None:
        return _prefix() / "bin"
    for folder in _postgres_folders():
        if _has_postgis(folder) and version in (None, _major_version(folder)):
            return folder
    name = f"PostgreSQL {version} with PostGIS" if version else "PostgreSQL with PostGIS"
    raise _missing(name, "postgresql-postgis", "SCALEWRIGHT_DATABASE_URL")


def redis() -> Path:
    if _install(_prefix()) is None:
        return _prefix() / "bin" / "redis-server"
    if found := shutil.which("redis-server"):
        return Path(found)
    raise _missing("Redis", "redis-server", "SCALEWRIGHT_REDIS_URL")


def _prefix() -> Path:
    # The account that root lends to PostgreSQL cannot reach root's own cache.
    if os.geteuid() == 0:
        root = platformdirs.site_cache_dir("scalewright")
    else:
        root = os.environ.get("SCALEWRIGHT_CACHE") or platformdirs.user_cache_dir("scalewright")
    return Path(root, f"servers-{POSTGRES_VERSION}-{platform.machine()}").absolute()


@cache
def _install(prefix: Path) -> str | None:
    """Return what kept the packages from being installed, if anything did."""
    complete = prefix / "complete"
    if complete.exists():
        return None
    umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with prefix.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                tell(f"Installing PostGIS and Redis from conda-forge into {prefix} ...")
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(download(PACKAGES, prefix))
                complete.touch()
    except Exception as error:  # Rattler's errors have no common base.
        return str(error).rpartition("Caused by:")[2].strip() or type(error).__name__
    finally:
        os.umask(umask)
    return None


async def download(packages: Sequence[str], prefix: Path) -> None:
    import rattler

    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        solving = rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        records = await asyncio.wait_for(solving, SOLVE_SECONDS)
        unpacked = Path(downloads, "packages")
        await rattler.install(records, prefix, cache_dir=unpacked, show_progress=False)


def _postgres_folders() -> Iterator[Path]:
    if on_path := shutil.which("initdb"):
        yield Path(on_path).resolve().parent
    # Debian and Red Hat keep these off the PATH.
    for pattern in ("lib/postgresql/*/bin", "pgsql-*/bin"):
        yield from sorted(Path("/usr").glob(pattern), reverse=True)


def _has_postgis(folder: Path) -> bool:
    libraries = ("lib*/postgis-3.*", "lib*/p*sql*/postgis-3.*")
    return (folder / "initdb").exists() and any(any(folder.parent.glob(at)) for at in libraries)


def _major_version(folder: Path) -> str:
    # Such as "postgres (PostgreSQL) 15.4 (Debian 15.4-1)".
    words = subprocess.check_output([folder / "postgres", "--version"], text=True).split()
    return words[2].partition(".")[0]


def _missing(name: str, debian_package: str, variable: str) -> SetUpError:
    problem = _install(_prefix())
    download = f", and could not be installed from conda-forge ({problem})" if problem else ""
    return SetUpError(
        f"{name} is not on this machine{download}. Install it (on Debian: apt install "
        f"{debian_package}), or set {variable} to an existing server."
    )
