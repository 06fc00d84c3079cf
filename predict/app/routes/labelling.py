"""The labelling tab's calls. The server keeps no place in a folder: each call names its photo."""

import hashlib
import os
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Response

from predict.app.label_file import Change
from predict.app.labelling import Labelling
from predict.app.routes.page import preview
from predict.app.routes.predicting import Edges
from predict.app.service import Service
from viewpoint.errors import SvpError
from viewpoint.geometry.boxes import Box


def labelling_routes(service: Service) -> APIRouter:
    router, opened = APIRouter(prefix="/v1/folders"), dict[str, Labelling]()

    def labelling_of(key: str) -> Labelling:
        if key not in opened:  # as after a restart; the page then opens it again
            raise HTTPException(410, "that folder is not open")
        return opened[key]

    Folder = Annotated[Labelling, Depends(labelling_of)]

    @router.post("")
    def open_folder(path: Annotated[str, Body(embed=True)]) -> dict[str, Any]:
        if not (name := path.strip().strip("\"'")):
            raise SvpError("name a folder of photos")
        folder = Path(os.path.expanduser(name))  # noqa: PTH111  pathlib's raises for a user that it does not know
        if not folder.is_dir():
            raise SvpError(f"{folder}: no such folder")
        labelling = Labelling(folder.resolve(), service)
        place = {"path": str(labelling.folder), "photos": list(labelling.photos), "last": labelling.last_saved()}
        key = hashlib.sha256(bytes(labelling.folder)).hexdigest()[:16]
        opened[key] = labelling
        description = service.predictor.model.description
        # A head that tells its classes apart needs no label's, and nobody would have checked its guess.
        return {"key": key, "hasCategories": len(description.categories) > 1 and not description.classes, **place}

    @router.get("/{key}/summary")
    def summary(labelling: Folder) -> dict[str, Any]:
        return labelling.summary()

    @router.get("/{key}/preview")
    def preview_photo(labelling: Folder, photo: str) -> Response:
        return preview(photo, labelling.path_of(photo))

    @router.get("/{key}/objects")
    def objects(labelling: Folder, photo: str, detect: bool) -> dict[str, Any]:
        return labelling.objects(photo, detect)

    @router.post("/{key}/guess")
    def guess(labelling: Folder, photo: Annotated[str, Body()], box: Annotated[Edges, Body()]) -> dict[str, Any]:
        return labelling.guess(photo, Box(*box))

    @router.post("/{key}/changes")
    def change(labelling: Folder, change: Change) -> dict[str, Any]:
        return labelling.change(change)

    return router
