"""One exact object of a model."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from predict.crop import Roi
from predict.estimate.confidence import logistic
from predict.exact.box import DETECTED_ERROR, DRAWN_ERROR, BoxSides
from predict.exact.decoder import Decoder
from predict.exact.edges import Picture
from predict.exact.fitting import Evidence, Fit, fit_pose
from predict.exact.matching import Matches, patches_in
from predict.exact.shape import Shape
from predict.exact.solver import Placement
from predict.exact.templates import Templates
from predict.model import Model
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.objects import Mesh
from viewpoint.geometry.symmetries import Symmetries

# A model keeps its templates' descriptors as its bank, and these beside it.
STORED = [field.name for field in fields(Templates) if field.name != "descriptors"]


@dataclass(frozen=True, eq=False)
class ExactObject:
    mesh: Mesh  # in its CAD file's frame
    symmetries: Symmetries
    templates: Templates
    decoder: Decoder | None = None  # if it has been trained

    @classmethod
    def read(cls, model: Model, cad: int, rows: slice) -> "ExactObject":
        arrays = {name: model.array(f"templates/{cad}/{name}") for name in STORED}
        templates = Templates(**arrays, descriptors=model.bank[rows])
        is_trained = "samples_trained" in model.description.recipe
        decoder = (
            Decoder(model.array(f"templates/{cad}/decoder").tobytes(), f"{model}: a decoder") if is_trained else None
        )
        return cls(model.mesh(cad), model.description.cads[cad].spec.symmetries, templates, decoder)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.mesh)

    def match(self, roi: Roi, patches: Floats) -> Matches:
        (box, camera), descriptors = sides_in_crop(roi), self.templates.describe(patches)
        in_box = patches_in(box, camera.side)
        if self.decoder:
            descriptors = self.decoder(patches, descriptors, in_box)
        return Matches(self.templates, self.shape.hull, descriptors, in_box, box, camera)

    def fit(self, roi: Roi, matches: Matches) -> Fit:
        return fit_pose(matches, self.shape, self.symmetries, Picture.of(roi.pixels, matches.box))


def sides_in_crop(roi: Roi) -> tuple[BoxSides, Placement]:
    """Its box and its camera, for a crop from `cut_square`."""
    assert roi.camera and roi.rectified
    side, (x1, y1, x2, y2), cut = len(roi.pixels), roi.box, roi.box.truncated_edges(*roi.image_size)
    camera = Placement(np.eye(3), np.zeros(3), roi.rectified.fx * side / roi.window.width, side)
    corners = camera.project(roi.camera.rays([(x1, y1), (x2, y1), (x2, y2), (x1, y2)]) @ roi.facing)
    error = DRAWN_ERROR if roi.detection.score is None else DETECTED_ERROR
    return BoxSides.of(corners, np.array(cut), error), camera


def probabilities(calibration: Floats, evidence: Evidence) -> tuple[float, float]:
    """That it is the object, and that it is and its rotation is right. Each has a row of weights, then a constant."""
    present, right = logistic(calibration @ (*evidence, 1)).tolist()
    return present, present * right
