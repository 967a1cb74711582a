"""The Celery app, and sending a task's id to it. A message that is lost is only sent again."""

import logging
from collections.abc import Sequence
from functools import cache
from urllib.parse import parse_qs, urlsplit

import redis
from celery import Celery
from kombu.exceptions import OperationalError

from scalewright_db import tasks
from scalewright_db.connection import engine, is_outage
from scalewright_db.settings import settings
from scalewright_db.tasks import Task

RUN_TASK = "scalewright.run_task"
QUEUES = ("cpu", "gpu")
_OUTAGES = (OperationalError, redis.RedisError, OSError)
_PRIORITIES = 10
_MOST_KILOBYTES = 1_500_000
_PATIENCE_SECONDS = 2

log = logging.getLogger(__name__)


def app() -> Celery:
    return _app(settings().redis_url)


def send(batch: Sequence[Task]) -> None:
    """Never fails for an outage, since the sweep sends whatever was not sent."""
    if not batch:
        return
    try:
        with app().connection_for_write(transport_options={"max_retries": 0}) as connection:
            producer = connection.Producer()
            for task in batch:
                options = {"queue": task.queue, "priority": _priority(task), "retry": False}
                app().send_task(RUN_TASK, [task.id, task.queue], producer=producer, **options)
        with engine().begin() as database:
            tasks.mark_sent(database, batch)
    except Exception as error:
        if not is_either_away(error):
            raise
        log.warning("tasks will be sent later", extra={"cause": type(error).__name__})


def queue_length(queue: str) -> int:
    with app().connection_for_read(transport_options={"max_retries": 0}) as connection:
        return connection.default_channel.queue_declare(queue).message_count


def is_either_away(error: Exception) -> bool:
    """Whether it is an outage of the broker or of the database."""
    return isinstance(error, _OUTAGES) or is_outage(error)


def _priority(task: Task) -> int:
    """The further into its stage, the later. So a small job overtakes all but a few of a large."""
    return min(task.number.bit_length(), _PRIORITIES - 1)


@cache
def _app(url: str) -> Celery:
    celery = Celery("scalewright", broker=_as_celery_url(url), set_as_current=False)
    celery.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_default_queue=QUEUES[0],
        # Together: a worker holds no message that it is not working on.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        # A process that one huge block has left larger than this is replaced.
        worker_max_memory_per_child=_MOST_KILOBYTES,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_use_ssl={"ssl_cert_reqs": "required"} if url.startswith("rediss:") else None,
        broker_transport_options={
            "global_keyprefix": "scalewright:",
            "priority_steps": list(range(_PRIORITIES)),
            "socket_connect_timeout": _PATIENCE_SECONDS,
            "socket_timeout": _PATIENCE_SECONDS,
            "socket_keepalive": True,
        },
    )
    return celery


def _as_celery_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "unix":
        return url
    database = parse_qs(parts.query).get("db", ["0"])[0]
    return f"redis+socket://{parts.netloc}{parts.path}?virtual_host={database}"
