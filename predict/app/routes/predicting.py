"""The calls that programs make."""

import asyncio
import json
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, File, Response, UploadFile, params
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError, field_validator
from starlette.datastructures import UploadFile as FormFile

from predict.app.guards import LARGEST_UPLOAD, PREDICT
from predict.app.service import Query, Service
from viewpoint.errors import SvpError
from viewpoint.formats.camera_file import parse_camera
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.frame import Detection

MOST_BOXES, MOST_NEIGHBOURS = 1000, 1000
LARGEST_JSON = 2**20  # as for any field of text
Edges = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
BOXES: TypeAdapter[list[Edges]] = TypeAdapter(Annotated[list[Edges], Field(max_length=MOST_BOXES)])


class PredictForm(BaseModel, extra="forbid"):
    image: UploadFile = Field(description="A photo. Without `detect` or `boxes`, it is a crop of one object.")
    detect: bool = Field(False, description="Find every vehicle in it.")
    boxes: str = Field("", description="JSON, in pixels of the upright photo: `[[x1, y1, x2, y2], ...]`.")
    category: str = Field("", description="The class of the crop or the boxes, for a model of several.")
    camera: str = Field("", description="A `camera.json`, or its text. It adds the pose, size and distance.")
    keypoints: bool = Field(False, description="Find keypoints too.")
    distribution: bool = Field(False, description="Add all 360 azimuths' probabilities.")
    drawing: bool = Field(False, description="Add what the page draws each object with.")
    top: int = Field(1, ge=1, le=MOST_NEIGHBOURS, description="List this many of the nearest renders.")

    @field_validator("boxes", "camera", mode="before")
    @classmethod
    def _read_file(cls, value: object) -> object:
        """Either may come as a file instead of as text."""
        if not isinstance(value, FormFile):
            return value
        if (value.size or 0) > LARGEST_JSON:
            raise ValueError(f"larger than the limit of {LARGEST_JSON >> 20} MB")
        return value.file.read().decode("utf-8-sig")

    def query(self) -> Query:
        if self.detect and (self.boxes or self.category):
            raise SvpError("detect finds the boxes and their classes itself; leave out boxes and category")
        boxes = _parse_boxes(self.boxes) if self.boxes else [None]
        detections = None if self.detect else [Detection(box, self.category.lower()) for box in boxes]
        camera = parse_camera(self.camera, "camera") if self.camera else None
        # The file is read only when a core takes it, so a large one waits on disk.
        name, file = self.image.filename or "image", self.image.file
        return Query(name, file, detections, camera, self.top, self.keypoints, self.distribution, self.drawing)


class Refusal(BaseModel):
    detail: str = Field(description="The cause.")


RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": list[dict[str, Any]], "description": "The rows that `python -m predict --format jsonl` gives."},
    413: {"model": Refusal, "description": f"The upload is larger than {LARGEST_UPLOAD >> 20} MB."},
    422: {"model": Refusal, "description": "A field is wrong, or no row could be predicted."},
    503: {"model": Refusal, "description": "Too many requests are waiting."},
}


def predicting_routes(service: Service, security: Sequence[params.Depends] = ()) -> APIRouter:
    router = APIRouter()

    @router.post(PREDICT, responses=RESPONSES, dependencies=security)
    async def predict(form: Annotated[PredictForm, File()]) -> Response:
        """A row for each object, with its viewpoint. A bad box among good ones gets a row whose `status` is `error`."""
        query = form.query()
        rows = await asyncio.wrap_future(service.submit(query))
        if rows and all(row["error"] for row in rows):
            raise SvpError(f"{query.name}: {rows[0]['error']}")
        return Response(json.dumps(rows), media_type="application/json")

    @router.get("/v1/health")
    async def health() -> dict[str, str]:
        """It answers at once, however busy the server is, and needs no token."""
        return {"status": "ok"}

    return router


def _parse_boxes(text: str) -> list[Box | None]:
    try:
        return [Box(*edges) for edges in BOXES.validate_json(text)]
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{index}]" for index in fault["loc"])
        raise SvpError(f"boxes{place}: {fault['msg']}; send JSON such as [[x1, y1, x2, y2]]") from None
