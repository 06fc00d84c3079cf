"""Every refusal is JSON with one sentence in `detail`."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError

from predict.app.label_file import StaleVersionError
from viewpoint.errors import SvpError, message_of


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    # Escaped to ASCII, as a file's name need not be valid Unicode.
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


async def _bad_input(request: Request, error: SvpError) -> Response:
    return refusal(409 if isinstance(error, StaleVersionError) else 422, str(error))


async def _bad_fields(request: Request, error: RequestValidationError) -> Response:
    return refusal(422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()))


async def _system_failure(request: Request, error: OSError) -> Response:
    return refusal(500, message_of(error))


HANDLERS: dict[Any, Any] = {SvpError: _bad_input, RequestValidationError: _bad_fields, OSError: _system_failure}
