"""The package works when installed, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*arguments, cwd):
    program = shutil.which("uv", path=sysconfig.get_path("scripts")) or "uv"
    return run(program, *arguments, cwd=cwd)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as git would commit it."""
    folder = tmp_path_factory.mktemp("repository")
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.org")
    run(*git, "init", cwd=folder)
    run(*git, f"--work-tree={ROOT}", "add", "--all", cwd=folder)
    run(*git, "commit", "--no-gpg-sign", "--message=Test", cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_runs_the_demo(repository, tmp_path, source):
    package = f"scalewright @ git+{repository.as_uri()}"
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
        [package] = tmp_path.glob("*.whl")
    uv("venv", "--python", sys.executable, "env", cwd=tmp_path)
    pins = ROOT / "requirements" / "base.txt"
    uv("pip", "install", "--python", "env", "--constraint", pins, package, cwd=tmp_path)

    command = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "scalewright"
    summary = json.loads(run(command, "demo", "--json", cwd=tmp_path))
    assert summary["buildings"] > 1000
    assert all((tmp_path / file).exists() for file in summary["files"])
