"""Which of a detector's classes stand for the ones that a user or a dataset names."""

from collections.abc import Collection

from viewpoint.errors import SvpError

COCO_CLASSES = (
    "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat", "traffic light",
    "fire hydrant", "stop sign", "parking meter", "bench", "bird", "cat", "dog", "horse", "sheep", "cow", "elephant",
    "bear", "zebra", "giraffe", "backpack", "umbrella", "handbag", "tie", "suitcase", "frisbee", "skis", "snowboard",
    "sports ball", "kite", "baseball bat", "baseball glove", "skateboard", "surfboard", "tennis racket", "bottle",
    "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple", "sandwich", "orange", "broccoli",
    "carrot", "hot dog", "pizza", "donut", "cake", "chair", "couch", "potted plant", "bed", "dining table", "toilet",
    "tv", "laptop", "mouse", "remote", "keyboard", "cell phone", "microwave", "oven", "toaster", "sink", "refrigerator",
    "book", "clock", "vase", "scissors", "teddy bear", "hair drier", "toothbrush",
)  # fmt: skip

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
    """The names that a detector may have for a class. Folders are called `chairs`, and labels `chair`."""
    return _spellings(name) | COCO_NAMES.get(name.lower().removesuffix("s"), set())


def knows(known: Collection[str], name: str) -> bool:
    return not alike(name).isdisjoint(known)


def choose_classes(wanted: Collection[str], known: Collection[str], usual: Collection[str] = ()) -> set[str]:
    """By default those of the `usual` ones that it knows, or else all."""
    for name in wanted:
        if not knows(known, name):
            raise SvpError(f"the detector has no class '{name}'; it has {', '.join(sorted(set(known) - {'n/a'}))}")
    chosen = (_spellings(name) & set(known) or alike(name) & set(known) for name in wanted or usual)
    return set[str]().union(*chosen) or set(known)


def _spellings(name: str) -> set[str]:
    name = name.lower()
    return {name, name.removesuffix("s"), name.removesuffix("es"), f"{name}s", f"{name}es"}
