"""What training adds to an exact object: a small network that describes a photo's patches as its templates would."""

import numpy as np

from predict.runtime import Sessions
from viewpoint.geometry.angles import Floats

PATCHES, DESCRIPTORS, IN_BOX = "patches", "descriptors", "in_box"


class Decoder:
    """Safe to share between threads."""

    def __init__(self, onnx: bytes, name: str = "a decoder") -> None:
        self.onnx, self._sessions = onnx, Sessions(onnx, name)

    def __call__(self, patches: Floats, descriptors: Floats, in_box: np.ndarray) -> Floats:
        """Better descriptors for all of a crop's patches. One that is unlikely to show the object is short."""
        given = {PATCHES: patches, DESCRIPTORS: descriptors, IN_BOX: in_box}
        better, shown = self._sessions(1).run(None, {name: np.float32(values[None]) for name, values in given.items()})
        return better[0] * np.sqrt(shown[0, :, None])
