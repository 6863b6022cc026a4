"""The web application: the page, the routes for machines, and how errors are answered."""

import mimetypes
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import ASGIApp

from .. import __version__
from ..base.urls import without_secrets
from . import camera_routes, table_routes
from .guard import PAGE, Guard
from .layouts import Conflict
from .service import Service
from .status import health_of

STATUS_OF = {ValueError: 422, OverflowError: 422, Conflict: 409, ImportError: 501, OSError: 503}


def app_for(service: Service, token: str) -> ASGIApp:
    # Windows may have another type on record, and a browser then refuses the page's modules.
    mimetypes.add_type("text/javascript", ".js")
    app = FastAPIOffline(
        title="quickspot",
        version=__version__,
        summary="Counts from a site's cameras. Times without an offset are in the site's time zone.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.service = service
    app.mount("/page", StaticFiles(directory=PAGE))
    app.include_router(camera_routes.router)
    app.include_router(table_routes.router)
    app.add_exception_handler(RequestValidationError, _invalid_request)
    for kind in STATUS_OF:
        app.add_exception_handler(kind, _plain_error)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/healthz", tags=["health"])
    def healthz(response: Response) -> dict[str, Any]:
        """The service's problems and each camera's state. The status is 503 while counts cannot be saved."""
        health = health_of(service)
        response.status_code = 503 if health["status"] == "failing" else 200
        return health

    @app.get("/metrics", tags=["health"], response_class=Response)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(service.metrics.text(), media_type=CONTENT_TYPE_LATEST)

    return Guard(app, token)


def _plain_error(_: Request, error: Exception) -> Response:
    status = next(status for kind, status in STATUS_OF.items() if isinstance(error, kind))
    return JSONResponse({"detail": without_secrets(str(error))}, status)


def _invalid_request(_: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    return JSONResponse({"detail": f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}"}, 422)
