"""What the page needs in order to draw: pictures that a browser can show, and the CAD models."""

import io
import json
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Response, UploadFile
from pydantic import FiniteFloat

from predict.app.guards import LARGEST_UPLOAD
from predict.draw.marks import ARROW
from predict.draw.posed_mesh import PosedMesh, drawable
from predict.model import Model
from predict.views.sides import SIDES
from viewpoint.errors import SvpError
from viewpoint.formats.photo import ImageLike, read_photo
from viewpoint.geometry.framing import centre_and_diagonal

# A JPEG is decoded no smaller than the first, and no picture is sent larger than the second.
PREVIEW_SIDES = (2400, 4096)


def page_routes(model: Model, photos: Path | None) -> APIRouter:
    router, names = APIRouter(prefix="/v1"), [cad.name for cad in model.description.cads]

    def check(cad: str) -> None:
        if cad not in names:
            raise HTTPException(404, f"the model has no CAD model named {cad}")

    @router.get("/page")
    def settings() -> dict[str, Any]:
        exact = any(cad.spec.exact for cad in model.description.cads)
        return {
            "model": str(model),
            "cad": names[0],
            "folder": photos and str(photos.resolve()),
            "largestUpload": LARGEST_UPLOAD,
            "sides": None if exact else SIDES,
            "noun": "vehicle" if all(cad.spec.on_road for cad in model.description.cads) else "object",
            "detects": bool(model.detector_classes) or not exact,
        }

    @router.post("/preview")
    def preview_upload(image: UploadFile) -> Response:
        return preview(image.filename or "image", image.file)

    @router.get("/mesh")
    def mesh(cad: str) -> Response:
        """About its centre, with a diagonal of 1."""
        check(cad)
        small = (shape := drawable(model, cad)).mesh
        centre, diagonal = centre_and_diagonal(small.vertices)
        parts = {
            "vertices": ((small.vertices.astype(float) - centre) / diagonal).round(5).ravel().tolist(),
            "faces": small.faces.ravel().tolist(),
            "tones": small.tones.tolist(),
            "distance": shape.distance,
            "arrow": ARROW.tolist(),
            "axes": shape.axes.tolist() if shape.exact else None,
        }
        return Response(json.dumps(parts), media_type="application/json")

    @router.get("/render")
    def render(cad: str, azimuth: FiniteFloat, elevation: FiniteFloat) -> Response:
        check(cad)
        PosedMesh.of(model, cad, azimuth, elevation).picture().save(file := io.BytesIO(), "PNG")
        return Response(file.getvalue(), media_type="image/png")

    return router


def preview(name: str, image: ImageLike) -> Response:
    """The upright photo as a JPEG, whatever its format. A header gives its full size, which boxes are in."""
    try:
        frame = read_photo(image, lambda *size: max(size) / PREVIEW_SIDES[0])
    except SvpError as error:
        raise SvpError(f"{name}: {error}") from error
    frame.picture.thumbnail((PREVIEW_SIDES[1],) * 2)
    frame.picture.save(file := io.BytesIO(), "JPEG", quality=92)
    return Response(file.getvalue(), headers={"Photo-Size": json.dumps(frame.size)}, media_type="image/jpeg")
