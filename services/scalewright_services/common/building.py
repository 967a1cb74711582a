"""From a router and a class to a BentoML service."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, NoReturn

import bentoml
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from scalewright_services.common import database, health, openapi
from scalewright_services.common.gateway import Gateway
from scalewright_services.common.queries import refuse_unknown_parameters


class _Service(bentoml.Service):
    def to_asgi(self, is_main: bool = True) -> Any:
        """Without BentoML's own pages, which would bypass the keys, or its middleware.

        The gateway does that work for the mounted app, and has no timeout to cut an upload short.
        """
        app: Any = super().to_asgi(is_main=False)
        [(app.router.default, _, _)] = self.mount_apps
        app.router.routes.clear()
        app.user_middleware.clear()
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
        built = bentoml.service(name=name, service_class=_Service, metrics={"enabled": False})(
            inner
        )
        built.mount_asgi_app(api)
        return built

    return decorate


@asynccontextmanager
async def _lifespan(api: FastAPI) -> AsyncIterator[None]:
    api.openapi()  # which is slow the first time, and tells each path's methods and parameters
    database.limit_threads()
    yield


async def _pass_on(request: Request, error: Exception) -> NoReturn:
    """Leaves FastAPI's errors to the gateway, like all others."""
    if isinstance(error, HTTPException) and error.status_code == 405:
        # Starlette names only the methods of the first handler at the path.
        for template, methods in request.app.openapi()["paths"].items():
            if compile_path(template)[0].match(request.scope["path"]):
                error.headers = {"Allow": ", ".join(methods).upper()}
    raise error
