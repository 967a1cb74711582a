"""Loading what a service needs before it says that it is ready."""

import logging
import threading
from collections.abc import Callable

from scalewright.errors import ScalewrightError
from scalewright_services.common.lanes import Lane
from scalewright_services.common.problems import UnavailableError
from scalewright_workers import garbage

log = logging.getLogger(__name__)


class Warmth:
    def __init__(self) -> None:
        self._is_warm = threading.Event()

    def require(self) -> None:
        if not self._is_warm.is_set():
            raise UnavailableError("The engine is loading. Try again shortly.")

    def gain(self, lane: Lane, exercise: Callable[[], object]) -> None:
        """Compiling can take a minute, so it is done on a thread that does not hold up an exit."""

        def load() -> None:
            try:
                exercise()
                lane.thread.submit(exercise).result()
            except Exception:
                log.exception("The engine cannot be loaded")
            else:
                garbage.settle_down()
                self._is_warm.set()

        threading.Thread(target=load, daemon=True).start()


def try_the_model(exercise: Callable[[], object]) -> None:
    """A service that cannot run a model is ready all the same, for what needs none."""
    try:
        exercise()
    except ScalewrightError as error:
        log.warning("Models cannot be run: %s", error)
    except Exception:
        log.exception("Models cannot be run")
