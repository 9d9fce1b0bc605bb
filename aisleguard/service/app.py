"""The service as an ASGI application."""

import shutil
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from aisleguard.pilot.registry import Registry
from aisleguard.runs.faults import StoppedError
from aisleguard.runs.storage import make_folder, open_alone
from aisleguard.service import approvals, studies
from aisleguard.service.errands import Errands
from aisleguard.service.guard import COOKIE, Guard, reading_pass
from aisleguard.service.job_runner import JobRunner
from aisleguard.service.jobs import JobQueue, QueueFullError
from aisleguard.service.settings import ServiceSettings
from aisleguard.service.state import Problem, Running, Service
from warehouse.errors import InputError

PAGE = Path(__file__).parent / "page"
STATUS_CODES = {InputError: 422, QueueFullError: 429, StoppedError: 503, sqlite3.OperationalError: 503}

router = APIRouter(tags=["service"])


@router.get("/", include_in_schema=False)
def page() -> FileResponse:
    return FileResponse(PAGE / "index.html")


@router.get("/healthz")
async def health(service: Running) -> dict[str, str]:
    if not service.job_runner.healthy:
        raise HTTPException(503, "the queue has stopped. See the server's log")
    return {"status": "ok"}


@router.post("/api/session", include_in_schema=False)
async def sign_in(service: Running, request: Request, response: Response) -> dict[str, bool]:
    if token := service.settings.token:
        response.set_cookie(COOKIE, reading_pass(token), httponly=True, secure=request.url.scheme == "https")
    return {"token": bool(token)}


@router.delete("/api/session", include_in_schema=False)
async def sign_out(response: Response) -> dict[str, bool]:
    response.delete_cookie(COOKIE)
    return {}


@contextmanager
def own_data(settings: ServiceSettings) -> Iterator[None]:
    """Hold the data folder against a second service, and refuse one that a newer version wrote."""
    make_folder(settings.data)
    busy = InputError("another aisleguard is serving this folder", file=settings.data)
    with closing(open_alone(settings.data / "service.lock", busy)):
        is_known = (settings.data / "service.sqlite").exists()
        if settings.incoming.exists() and not is_known:
            raise InputError("it holds other files. Choose a new or empty folder", file=settings.data)
        JobQueue(settings.data).unfinished()
        Registry(settings.data).log()
        shutil.rmtree(settings.incoming, ignore_errors=True)
        settings.incoming.mkdir()
        yield


def create_app(settings: ServiceSettings) -> FastAPI:
    """To be run inside `own_data`."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service = app.state.service = Service(settings, JobQueue(settings.data), JobRunner(settings), Errands())
        service.job_runner.start()
        try:
            yield
        finally:
            service.job_runner.stop()
            service.errands.close()

    # FastAPI's own documentation pages load their scripts from elsewhere.
    app = FastAPI(
        title="aisleguard",
        version=version("aisleguard"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Guard, settings)
    for error, status in STATUS_CODES.items():
        app.add_exception_handler(error, partial(_explain, status))
    app.add_exception_handler(RequestValidationError, _explain_fields)
    app.include_router(router)
    declared = [Depends(HTTPBearer(auto_error=False))] if settings.token else []  # for OpenAPI; the guard checks it
    for api in (studies.router, approvals.router):
        app.include_router(api, dependencies=declared, responses={"4XX": {"model": Problem}})
    app.mount("/page", StaticFiles(directory=PAGE))
    return app


def _explain(status: int, request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, status, None if status == 422 else {"retry-after": "30"})


def _explain_fields(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    names = [name for name in first["loc"][:2] if isinstance(name, str)]  # "body", then a field unless JSON is broken
    return _explain(422, request, InputError(first["msg"], names[-1]))
