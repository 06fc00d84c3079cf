"""One object, enlarged to fill a picture, with a CAD model over it at any angles."""

from dataclasses import dataclass

import numpy as np

from predict.draw.marks import draw_cuboid, draw_edges
from predict.draw.posed_mesh import PosedMesh
from predict.model import Model
from viewpoint.geometry.boxes import Box
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Frame
from viewpoint.geometry.pose import Viewpoint

OBJECT_SHARE = 0.72


@dataclass(frozen=True)
class CloseUp:
    backdrop: Pixels
    box: Box  # in the backdrop
    share: float  # of the photo's width

    @classmethod
    def of(cls, photo: Frame, box: Box, size: tuple[int, int]) -> "CloseUp":
        zoom = OBJECT_SHARE * min(size[0] / box.width, size[1] / box.height)
        width, height = (max(round(side / zoom), 1) for side in size)
        x, y = round((box.x1 + box.x2 - width) / 2), round((box.y1 + box.y2 - height) / 2)
        part = photo.picture.crop((x, y, x + width, y + height)).resize(size, reducing_gap=2).convert("RGB")
        return cls(
            np.array(part), box.shifted(-x, -y).scaled(size[0] / width, size[1] / height), box.width / photo.size[0]
        )

    def drawn(self, model: Model, cad: str, angles: Viewpoint) -> Pixels:
        mesh = PosedMesh.of(model, cad, angles.azimuth, angles.elevation or 0, angles.tilt, self.share)
        draw_cuboid(canvas := self.backdrop.copy(), mesh, self.box)
        draw_edges(canvas, mesh, self.box)
        return canvas
