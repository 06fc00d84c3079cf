"""Which of a detector's classes stand for the ones that a user or a dataset names."""

from collections.abc import Collection

from viewpoint.errors import SvpError
from viewpoint.geometry.vehicles import VEHICLE_CLASSES

# PASCAL VOC's and KITTI's names, and COCO's for the same things. COCO has no van.
COCO_NAMES = {
    "aeroplane": {"airplane"},
    "motorbike": {"motorcycle"},
    "sofa": {"couch"},
    "diningtable": {"dining table"},
    "tvmonitor": {"tv"},
    "pottedplant": {"potted plant"},
    "pedestrian": {"person"},
    "cyclist": {"bicycle"},
    "van": {"car", "truck"},
    "lorry": {"truck"},
}


def alike(name: str) -> set[str]:
    """The names that a detector may have for a class."""
    singular = name.lower().removesuffix("s")
    return {name.lower(), singular} | COCO_NAMES.get(singular, set())


def choose_classes(wanted: Collection[str], known: Collection[str]) -> set[str]:
    """By default the vehicles, if it knows any."""
    for name in wanted:
        if not alike(name) & set(known):
            raise SvpError(f"the detector has no class '{name}'; it has {', '.join(sorted(set(known) - {'n/a'}))}")
    chosen = {other for name in wanted for other in ({name.lower()} if name.lower() in known else alike(name))}
    return (chosen or set(VEHICLE_CLASSES)) & set(known) or set(known)
