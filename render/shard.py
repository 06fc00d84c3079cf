"""The shard: one immutable HDF5 file of one model's views. docs/architecture.md describes it."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from render.keypoints import ViewKeypoints
from render.stack import Stack, create_stack, write_picture
from viewpoint.errors import SvpError
from viewpoint.formats.hdf5 import FileFormat, read_mesh, write_mesh
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.boxes import Box, mask_to_box
from viewpoint.geometry.crop import BACKDROP, Pixels
from viewpoint.geometry.framing import Framing
from viewpoint.geometry.objects import Mesh, ObjectSpec
from viewpoint.geometry.vehicles import VEHICLE

FORMAT = FileFormat("svp-renders", version=1)
PANORAMA_FOLDER = "panoramas"
# Lies in a folder from when a job first changes it until that job ends.
UNFINISHED = ".svp-unfinished"


@dataclass(frozen=True)
class Header:
    cad: str  # the CAD file's path within its folder, without the suffix
    cad_sha256: str
    linked_sha256: dict[str, str | None]  # textures outside the CAD file, by relative path; None if missing
    settings: dict[str, Any]
    fingerprint: str  # shared by all shards of one CAD file and one set of settings
    first_view: int  # where this shard's views lie among the model's
    view_count: int
    views_in_model: int
    findings: dict[str, Any] = field(default_factory=dict)  # see render.import_report


@dataclass(frozen=True)
class Shard:
    path: Path
    header: Header

    @classmethod
    def open(cls, path: Path) -> "Shard":
        with FORMAT.open(path) as file, FORMAT.reporting_damage(path):
            return cls(path, Header(**json.loads(file.attrs["header"])))

    @property
    def spec(self) -> ObjectSpec:
        """Renders that state none were made with a vehicle's."""
        return ObjectSpec(**self.header.findings.get("spec", vars(VEHICLE)))

    def read(self, name: str) -> Floats:
        """A whole array: `viewpoints`, `projections` or `boxes`."""
        with self._reporting_damage(), FORMAT.open(self.path) as file:
            return np.asarray(file[name])

    def mesh(self) -> Mesh:
        with self._reporting_damage(), FORMAT.open(self.path) as file:
            return read_mesh(file["mesh"])

    def keypoints(self) -> ViewKeypoints | None:
        with self._reporting_damage(), FORMAT.open(self.path) as file:
            return ViewKeypoints.read(file["keypoints"]) if "keypoints" in file else None

    def layers(self, rows: Iterable[int]) -> Iterator[tuple[Pixels, Pixels]]:
        """Each view over black, and its mask."""
        images, masks = self._stacks
        with self._reporting_damage():
            for row in rows:
                yield images.read(row), masks.read(row)

    @cached_property
    def boxes(self) -> Floats:
        return self.read("boxes")

    @cached_property
    def _stacks(self) -> list[Stack]:
        with self._reporting_damage(), FORMAT.open(self.path) as file:
            return [Stack.locate(file[name]) for name in ("images", "masks")]

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            with FORMAT.reporting_damage(self.path):
                yield
        except SvpError as error:
            with suppress(OSError):  # a failing disk changes no date, and the next job rereads only what has changed
                self.path.chmod(self.path.stat().st_mode)
            raise SvpError(f"{error}; run `make renders` again") from error

    def pictures(self, rows: Sequence[int], backdrop: int = BACKDROP) -> Iterator[tuple[Image.Image, Box]]:
        """Views on a flat backdrop, each with its mask's box."""
        for (image, mask), box in zip(self.layers(rows), self.boxes[list(rows)].tolist(), strict=True):
            yield on_backdrop(image, mask, backdrop), Box(*box)


def on_backdrop(image: Pixels, mask: Pixels, grey: int) -> Image.Image:
    behind = cv2.convertScaleAbs(255 - mask, alpha=grey / 255)
    return Image.fromarray(cv2.add(image, behind if image.ndim == 2 else cv2.merge([behind] * 3)))


def shard_paths(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.h5") if not path.name.startswith("."))


def panorama_paths(folder: Path) -> list[Path]:
    """Random renders come with these, so that training needs no Blender for its backgrounds."""
    return sorted((folder / PANORAMA_FOLDER).glob("*.jpg"))


def read_shards(folder: Path, exact: bool = False) -> list[Shard]:
    """A folder's shards, by model and view. Raises SvpError unless every model is there whole, once.

    Renders of exact objects are refused too, unless the caller can use them.
    """
    if (folder / UNFINISHED).exists():
        raise SvpError(f"{folder}: its rendering was stopped, or is still going on; let `make renders` finish it")
    shards = sorted(map(Shard.open, shard_paths(folder)), key=lambda shard: (shard.header.cad, shard.header.first_view))
    if not shards:
        raise SvpError(f"{folder}: no renders here; `make renders` writes them")
    if len(kinds := {shard.spec.exact for shard in shards}) > 1:
        raise SvpError(f"{folder}: holds renders of both exact objects and classes; run `make renders` again")
    if kinds == {True} and not exact:
        raise SvpError(f"{folder}: holds exact objects, which only `make model` and `make train` take")
    views: Counter[tuple[str, str, int]] = Counter()
    for header in (shard.header for shard in shards):
        rendering = f"{header.fingerprint} {header.linked_sha256} {header.findings.get('front')}"
        views[header.cad, rendering, header.views_in_model] += header.view_count
    versions = Counter(cad for cad, _, _ in views)
    for (cad, _, expected), found in views.items():
        if versions[cad] > 1:
            raise SvpError(f"{folder}: holds {versions[cad]} different renderings of {cad}; run `make renders` again")
        if found != expected:
            raise SvpError(f"{folder}: holds {found:,} of {cad}'s {expected:,} views; run `make renders` again")
    return shards


def write_shard(
    path: Path,
    header: Header,
    viewpoints: Floats,
    views: Iterable[tuple[Framing, Pixels]],
    mesh: Mesh,
    keypoints: ViewKeypoints | None,
) -> None:
    """`views` holds a camera and an (H, W, 4) picture over black for each viewpoint."""
    (width, height), colour = header.settings["size"], header.settings["colour"]
    projections, boxes = [], []
    with FORMAT.create(path) as file:
        file.attrs["header"] = json.dumps(asdict(header))
        images = create_stack(file, "images", len(viewpoints), (height, width, 3) if colour else (height, width))
        masks = create_stack(file, "masks", len(viewpoints), (height, width))
        for row, (framing, view) in enumerate(views):
            mask = cv2.extractChannel(view, 3)
            if (box := mask_to_box(mask)) is None:
                raise SvpError("nothing is visible at azimuth {:g}, elevation {:g}".format(*viewpoints[row]))
            write_picture(images, row, cv2.cvtColor(view, cv2.COLOR_RGBA2RGB if colour else cv2.COLOR_RGBA2GRAY))
            write_picture(masks, row, mask)
            projections.append(framing.projection)
            boxes.append(box)
        # With checksums, as whatever is compressed has.
        file.create_dataset("viewpoints", data=viewpoints, dtype=np.float32, fletcher32=True)
        file.create_dataset("projections", data=np.array(projections), fletcher32=True)
        file.create_dataset("boxes", data=np.array(boxes, np.float32), fletcher32=True)
        write_mesh(file.create_group("mesh"), mesh)
        if keypoints:
            keypoints.write(file.create_group("keypoints"))
