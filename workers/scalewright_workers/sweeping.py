"""Sending again the tasks that are neither done, nor running, nor in the broker."""

import logging

from scalewright_db import tasks
from scalewright_db.connection import Lock, engine, try_to_hold
from scalewright_workers import broker
from scalewright_workers.villages import mirroring

# A busy worker drops every message of that queue, and a free one needs only one to carry on from.
_MOST_FOR_GPU = 16

log = logging.getLogger(__name__)


def sweep() -> None:
    """Every worker calls this every few seconds, and one at a time does it."""
    try:
        mirroring.prune()
        with engine().begin() as connection:
            if not try_to_hold(connection, Lock.SWEEP):
                return
            for queue in tasks.backlog(connection):
                messages = broker.queue_length(queue)
                waiting = tasks.waiting(connection, queue)
                # Which messages are lost cannot be told, but a second copy does no harm.
                has_lost_some = sum(task.is_sent for task in waiting) > messages
                lost = [task for task in waiting if has_lost_some or not task.is_sent]
                if queue == "gpu":
                    lost = sorted(lost, key=lambda task: task.number)[:_MOST_FOR_GPU]
                if lost:
                    log.info("sending tasks again", extra={"queue": queue, "count": len(lost)})
                    broker.send(lost)
    except Exception as error:
        is_expected = broker.is_either_away(error)
        log.warning("cannot sweep", extra={"cause": type(error).__name__}, exc_info=not is_expected)
