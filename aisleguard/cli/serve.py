"""The service."""

import os
import socket
from contextlib import suppress
from typing import Annotated

import typer

from aisleguard.cli.app import app, say
from aisleguard.cli.running import DATA, ClusterOption, DataOption, JobsOption
from aisleguard.runs.faults import require_extra
from aisleguard.service.settings import SHORTEST_TOKEN, ServiceSettings, is_loopback
from warehouse.errors import InputError

TOKEN = "AISLEGUARD_TOKEN"


@app.command()
def serve(
    host: Annotated[str, typer.Option(metavar="H", help=f"Any but loopback needs {TOKEN}.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any that is free.")] = 8000,
    data: DataOption = DATA,
    at_once: Annotated[int, typer.Option(min=1, metavar="N", help="Studies that run at the same time.")] = 2,
    jobs: JobsOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Serve the web page and the HTTP API."""
    token = _token(host)
    require_extra("service", "fastapi", "uvicorn", "python_multipart")
    if cluster is not None:
        require_extra("cluster", "distributed")
    with _listen(host, port) as listener:
        import uvicorn

        from aisleguard.service.app import create_app, own_data

        settings = ServiceSettings(data.absolute(), is_loopback(host), token, at_once, jobs, cluster)
        with own_data(settings):
            config = uvicorn.Config(create_app(settings), log_level="warning", timeout_graceful_shutdown=5, ws="none")
            address = f"[{host}]" if ":" in host else host
            url = f"http://{address}:{listener.getsockname()[1]}"
            say(f"Serving {url} with its data in {data}. Stop with Ctrl-C.")
            with suppress(KeyboardInterrupt):  # raised again after a clean shutdown
                uvicorn.Server(config).run([listener])


def _token(host: str) -> str | None:
    token = os.environ.pop(TOKEN, "").strip()  # workers have no need of it
    if not token and is_loopback(host):
        return None
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        why = "" if token else f"{host or 'that address'} is not loopback, so the service needs a token. "
        raise InputError(
            f"{why}Set {TOKEN} to {SHORTEST_TOKEN} or more ASCII characters, such as the output of:"
            " python -c 'import secrets; print(secrets.token_urlsafe())'"
        )
    return token


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}") from None
