"""What is known about an object."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from viewpoint.geometry.angles import Floats
from viewpoint.geometry.symmetries import Symmetries


@dataclass(frozen=True)
class Mesh:
    """The small mesh that travels from a CAD file, through its renders, into a model, for drawing and fitting."""

    vertices: Floats  # (V, 3), upright, in the CAD file's units
    faces: NDArray[np.int32]  # (F, 3)
    tones: NDArray[np.uint8]  # (F,), each face's unlit grey
    colours: NDArray[np.uint8] | None = None  # (F, 3), its unlit sRGB. Only an exact object has them


@dataclass(frozen=True)
class ObjectSpec:
    """What rendering and training may assume of a CAD model. The defaults assume nothing."""

    mirror_symmetric: bool = False  # a view's mirror image is the view from the other side
    stretchable: bool = False  # it stands for a class whose proportions vary
    repaintable: bool = False  # and whose colours do
    upright: bool = False  # it is never seen overturned, so such a picture holds no object
    on_road: bool = False  # among others of its kind. A slab under it in its CAD file is clutter, as is an aerial
    exact: bool = False  # it is the very object in the photos: all its parts, in its file's own axes and units
    symmetries: Symmetries = field(default_factory=Symmetries)  # of an exact object

    def __post_init__(self) -> None:
        if isinstance(self.symmetries, dict):  # as JSON holds them
            vars(self)["symmetries"] = Symmetries(**self.symmetries)
