"""What is worked out once for a model and shared by its shards, through a file that goes when they are done."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from render.keypoints import Points
from render.surface import Material, Surface
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.objects import Mesh
from viewpoint.running.atomic import atomic_path


class BakedSurface(NamedTuple):
    """An outward-facing triangle for each side that can be seen, within the unit sphere."""

    corners: Floats  # (T, 3, 10): a Surface's, then the diffuse light and the share of the sky that is open
    material_ids: np.ndarray  # (T,)
    seen: np.ndarray  # (T, directions): whether it shows from each


@dataclass(frozen=True)
class Prepared:
    surface: Surface  # in the file's own axes, as are the keypoints
    baked: BakedSurface | None  # for the raster engine
    mesh: Mesh  # upright
    keypoints: Points
    linked_sha256: dict[str, str | None]
    findings: dict[str, Any]

    def save(self, path: Path) -> None:
        arrays = {name: values for name, values in vars(self.mesh).items() if values is not None}
        arrays |= {f"baked{n}": values for n, values in enumerate(self.baked or ())}
        for n, material in enumerate(self.surface.materials):
            arrays |= {f"colour{n}": material.colour, f"finish{n}": material.finish}
        names = [material.name for material in self.surface.materials]
        facts = json.dumps([names, self.keypoints, self.linked_sha256, self.findings])
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(file, corners=self.surface.corners, ids=self.surface.material_ids, facts=facts, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Prepared":
        with np.load(path) as stored:
            names, *facts = json.loads(str(stored["facts"]))
            materials = [Material(stored[f"colour{n}"], stored[f"finish{n}"], name) for n, name in enumerate(names)]
            baked = BakedSurface(*(stored[f"baked{n}"] for n in range(3))) if "baked0" in stored else None
            mesh = Mesh(stored["vertices"], stored["faces"], stored["tones"], stored.get("colours"))
            return cls(Surface(stored["corners"], stored["ids"], materials), baked, mesh, *facts)
