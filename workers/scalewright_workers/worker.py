"""A Celery worker. It has one kind of task, which looks up in PostGIS what there is to do."""

import logging
import os
import socket
import threading
import time
from collections.abc import Sequence
from typing import Any

import billiard
import pyarrow as pa
from celery import signals

from scalewright.cores import usable_cores
from scalewright.errors import InputError
from scalewright_workers import broker, garbage, logs, stages
from scalewright_workers.running import run_task
from scalewright_workers.sweeping import sweep

_SWEEP_SECONDS = 2

log = logging.getLogger(__name__)


def run(queues: Sequence[str], concurrency: int | None) -> None:
    """Work until SIGTERM or Ctrl-C. Tasks that are cut short go to other workers."""
    if not queues or set(queues) - set(broker.QUEUES):
        raise InputError(f"The queues are {' and '.join(broker.QUEUES)}; got {list(queues)}.")
    app = broker.app()
    logs.configure()
    warm_up()
    app.task(name=broker.RUN_TASK)(run_task)
    # A receiver of this signal keeps Celery from setting up logs of its own.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(lambda **_: log.info("worker ready"), weak=False)
    signals.worker_shutting_down.connect(_drop_tasks, weak=False)
    threading.Thread(target=_keep_sweeping, daemon=True).start()
    app.Worker(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        queues=list(queues),
        # With a single process, one long import would hold up every other job.
        concurrency=concurrency or max(2, usable_cores()),
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


def warm_up() -> None:
    """Compile or load all that tasks need, so that the pool's processes start with it."""
    from scalewright.files import seal
    from scalewright.files.geometries import decode
    from scalewright.generalisation.rehearsal import rehearse

    seal()
    stages.load_all()
    rehearse()
    decode(pa.array([b""]))
    garbage.settle_down()


def _keep_sweeping() -> None:
    while True:
        time.sleep(_SWEEP_SECONDS)
        sweep()


def _drop_tasks(**_: Any) -> None:
    """Celery would wait for them, which for an import can take longer than an operator will."""
    for child in billiard.active_children():
        child.terminate()
