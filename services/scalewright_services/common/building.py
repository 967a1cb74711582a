"""From a router and a class to a BentoML service."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, NoReturn

import bentoml
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Mount

from scalewright_services.common import database, health, openapi
from scalewright_services.common.gateway import Gateway
from scalewright_services.common.queries import refuse_unknown_parameters


class _Service(bentoml.Service):
    def to_asgi(self, is_main: bool = True) -> Any:
        """BentoML's own pages would bypass the keys, and its timeout would cut uploads short."""
        app: Any = super().to_asgi(is_main=False)
        app.router.routes[:] = [Mount("", mounted) for mounted, *_ in self.mount_apps]
        app.user_middleware[:] = [
            it for it in app.user_middleware if it.cls.__name__ != "TimeoutMiddleware"
        ]
        return app


def service(
    name: str, router: APIRouter, *, require_warm: Callable[[], None] = lambda: None
) -> Callable[[type], Any]:
    """A class decorator. `require_warm` raises `UnavailableError` until the models are loaded."""
    api = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
        dependencies=[Depends(refuse_unknown_parameters)],
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError), _pass_on),
    )
    api.state.name, api.state.require_warm = name, require_warm
    api.include_router(router)
    for prefix in ("", f"/{name}"):
        api.include_router(health.router, prefix=prefix)
        api.include_router(openapi.router, prefix=prefix)
    api.add_middleware(Gateway, service=name)

    def decorate(inner: type) -> Any:
        built = bentoml.service(
            name=name,
            service_class=_Service,
            metrics={"enabled": False},
            logging={"access": {"enabled": False}},
        )(inner)
        built.mount_asgi_app(api)
        return built

    return decorate


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    database.limit_threads()
    yield


async def _pass_on(_: Request, error: Exception) -> NoReturn:
    """Leaves FastAPI's errors to the gateway, like all others."""
    raise error
