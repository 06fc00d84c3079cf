"""What is worked out once for a model and shared by its shards, through a file that goes when they are done."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from render.keypoints import Points
from render.surface import Material, Surface
from viewpoint.geometry.objects import Mesh
from viewpoint.running.atomic import atomic_path


@dataclass(frozen=True)
class Prepared:
    surface: Surface  # in the file's own axes, as are the keypoints
    mesh: Mesh  # upright
    keypoints: Points
    linked_sha256: dict[str, str | None]
    findings: dict[str, Any]

    def save(self, path: Path) -> None:
        materials = self.surface.materials
        arrays = {f"{part}{n}": getattr(own, part) for n, own in enumerate(materials) for part in ("colour", "finish")}
        arrays |= vars(self.mesh)
        facts = json.dumps([[own.name for own in materials], self.keypoints, self.linked_sha256, self.findings])
        with atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(file, corners=self.surface.corners, ids=self.surface.material_ids, facts=facts, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Prepared":
        with np.load(path) as stored:
            names, *facts = json.loads(str(stored["facts"]))
            materials = [Material(stored[f"colour{n}"], stored[f"finish{n}"], name) for n, name in enumerate(names)]
            mesh = Mesh(stored["vertices"], stored["faces"], stored["tones"])
            return cls(Surface(stored["corners"], stored["ids"], materials), mesh, *facts)
