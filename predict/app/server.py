"""The routes put together behind their guards, and served on a socket."""

import errno
import mimetypes
import socket
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from predict.app.guards import LARGEST_UPLOAD, Admission, LocalOnly, TokenRequired
from predict.app.refusals import HANDLERS
from predict.app.routes import labelling_routes, page_routes, predicting_routes
from predict.app.service import Service
from predict.predictor import Predictor
from viewpoint.errors import SvpError, cause_of
from viewpoint.running.terminal import log

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(7860, 7960)
STATIC = Path(__file__).with_name("static")


def local_app(predictor: Predictor, photos: Path | None) -> FastAPI:
    """Everything, for this computer alone."""
    app, service = _bare_app(), Service(predictor)
    app.include_router(predicting_routes(service))
    app.include_router(page_routes(predictor.model, photos), include_in_schema=False)
    app.include_router(labelling_routes(service), include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text, which browsers will not run
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    app.add_middleware(LocalOnly)
    return app


def shared_app(predictor: Predictor, token: str) -> FastAPI:
    """The predicting calls alone, for whoever has the token."""
    app = _bare_app()
    # The guard checks the token before an upload is read. This only lets the OpenAPI page ask for it.
    app.include_router(predicting_routes(Service(predictor), [Depends(HTTPBearer(auto_error=False))]))
    app.add_route("/", lambda request: RedirectResponse("docs"), include_in_schema=False)
    app.add_middleware(TokenRequired, token)
    return app


def listen(host: str, port: int | None) -> socket.socket:
    for number in [port] if port else USUAL_PORTS:
        try:
            listener = socket.create_server((host, number), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                continue
            raise SvpError(f"cannot listen on {host}, port {number}: {cause_of(error)}") from error
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
        return listener
    busy = f"port {port} is" if port else f"ports {USUAL_PORTS[0]} to {USUAL_PORTS[-1]} are"
    raise SvpError(f"{busy} in use; choose another with --port")


def serve(app: FastAPI, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    log.info("Open http://%s:%d/  (Ctrl-C stops it)", f"[{host}]" if ":" in host else host, port)
    config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=5)
    uvicorn.Server(config).run([listener])


def _bare_app() -> FastAPI:
    app = FastAPIOffline(
        title="SVP",
        summary="The azimuth and elevation from which photos were taken.",
        version=version("svp"),
        redoc_url=None,
        exception_handlers=HANDLERS,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(RequestBodyLimitMiddleware, LARGEST_UPLOAD)  # for bodies that do not state their length
    app.add_middleware(Admission)
    return app
