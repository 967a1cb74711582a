"""The package works when installed, away from the checkout."""

import json
import os
import shutil
import stat
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from platformdirs import user_cache_dir

from scalewright_cli.stack.process import is_alive
from tests.services.calling import Project, geojson, problem, village
from tests.stack import Stack, family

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


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder, ROOT, cwd=folder)
    [wheel] = folder.glob("*.whl")
    return wheel


def install(package, pins, folder, *options, python=sys.executable):
    uv("venv", "--python", python, "env", cwd=folder)
    constraint = ROOT / "requirements" / f"{pins}.txt"
    options += ("--python", "env", "--constraint", constraint)
    uv("pip", "install", *options, package, cwd=folder)
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin") / "scalewright"


@pytest.fixture(scope="module")
def command(repository, tmp_path_factory):
    """The base install, of what is committed."""
    package = f"scalewright @ git+{repository.as_uri()}"
    return install(package, "base", tmp_path_factory.mktemp("base"))


def test_the_installed_command_runs_the_demo(command, tmp_path):
    summary = json.loads(run(command, "demo", "--json", cwd=tmp_path))
    assert summary["buildings"] > 1000
    assert all((tmp_path / file).exists() for file in summary["files"])


def test_the_servers_commands_name_the_missing_extra(command):
    for arguments in ("up", "serve catalogue", "worker", "migrate", "keys list"):
        done = subprocess.run([command, *arguments.split()], capture_output=True, check=False)
        assert done.returncode == 2
        assert b'pip install "scalewright[server]"' in done.stderr


def test_the_models_commands_name_the_missing_extra(command, tmp_path):
    labels = ROOT / "tests" / "data" / "labels_v1.gpkg"
    for arguments in (
        ("operators", "predict", labels, "out.gpkg", "--scale", "25k"),
        ("operators", "train", labels, "model.safetensors"),
        ("operators", "evaluate", labels, "report.html"),
        ("generalise", labels, "out.gpkg", "--scale", "25k", "--operator-model", "shipped"),
        ("generalise", labels, "out.gpkg", "--scale", "10k", "--shapes", "resunet"),
        ("resunet", "train", labels, labels, "model.safetensors", "--scale", "10k"),
        ("resunet", "evaluate", labels, labels),
        ("explain", labels, "why", "--building", "1"),
        ("explain-study", labels, labels, "study.html"),
        ("villages", "detect", "a.tif", "out.gpkg"),
        ("villages", "run", "a.tif", "out", "--labels", "labels.csv"),
        (
            "villages",
            "fit",
            ROOT / "tests/data/village_features_v1.parquet",
            "s",
            "--label-column=style",
        ),
    ):
        done = subprocess.run([command, *arguments], cwd=tmp_path, capture_output=True, check=False)
        assert done.returncode == 2
        assert b'pip install "scalewright[cpu]"' in done.stderr


@pytest.fixture
def open_folder():
    """Unlike tmp_path, one that another user can enter."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def python_for_all(folder):
    """Root's own Python may lie where nobody else can run it."""
    base = Path(sys.base_prefix)
    if all(above.stat().st_mode & stat.S_IXOTH for above in (base, *base.parents)):
        return sys.executable
    unused = shutil.ignore_patterns("site-packages", "test", "*.a", "*.opt-?.pyc")
    shutil.copytree(base, folder / "python", symlinks=True, ignore=unused)
    return folder / "python" / "bin" / "python3"


def test_an_ordinary_user_runs_the_installed_platform(wheel, open_folder):
    python = python_for_all(open_folder)
    package = f"scalewright[server] @ {wheel.as_uri()}"
    # That user cannot cache bytecode there, so each process would compile every library.
    command = [install(package, "server", open_folder, "--compile-bytecode", python=python)]
    home = open_folder / "user"
    home.mkdir()
    # Compiling the engine again would take most of a minute, and show nothing new.
    compiled = Path(os.environ.get("SCALEWRIGHT_CACHE") or user_cache_dir("scalewright"))
    for folder in compiled.glob("numba-*"):
        shutil.copytree(folder, home / "cache" / folder.name)
    environment = {"HOME": str(home), "SCALEWRIGHT_HOME": str(home / "data")}
    environment["SCALEWRIGHT_CACHE"] = str(home / "cache")
    if os.geteuid() == 0:
        run("chown", "-R", "nobody", home, cwd=home)
        command = ["setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups", *command]
        environment["LD_LIBRARY_PATH"] = str(open_folder / "python" / "lib")

    with Stack(environment, workers=1, command=command) as stack:
        processes = family(stack.pid)
        assert all(process.uids().effective != 0 for process in processes)
        assert "postgres" in {process.name() for process in processes}
        assert stack.get("/collections").status_code == 200
        with Project(stack.url, stack.key) as project:
            inputs = {"scale": 25_000, "buildings": geojson(village()[0])}
            install_it = 'pip install "scalewright[cpu]"'
            assert install_it in problem(project.post("/operators/predict", json=inputs), 501)
            queued = {"json": inputs, "headers": {"Prefer": "respond-async"}}
            job = project.finished(project.post("/operators/predict", **queued))
            assert install_it in job["message"]
    assert not any(map(is_alive, processes))
