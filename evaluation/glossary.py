"""The report's figures in groups, with what they mean."""

from typing import Literal, NamedTuple


class Section(NamedTuple):
    title: str
    prefixes: tuple[str, ...]  # of its figures' names
    basis: Literal["answers", "elevations", "labels"]  # the objects that they rest on
    meaning: str


SECTIONS = (
    Section(
        "Azimuth",
        ("azimuth",),
        "answers",
        "The error is the shorter way round the circle. “Within” is the share of objects with at most that error.",
    ),
    Section(
        "Elevation",
        ("elevation",),
        "elevations",
        "The same for elevation, over the objects whose label and answer both have one.",
    ),
    Section(
        "The whole rotation",
        ("MedErr", "Acc "),
        "elevations",
        "MedErr is the median angle between the answer's rotation and the label's, and Acc π/6 the share within 30°. "
        "Both need elevations.",
    ),
    Section(
        "Azimuth in bins",
        ("mean diagonal", "16V"),
        "answers",
        "The mean diagonal is the share in the right bin, with every labelled bin counting equally. "
        "16V_tol also accepts either neighbour among 16 bins.",
    ),
    Section(
        "Kinds of error",
        ("mode",),
        "answers",
        "Each object counts under the first that fits. A flipped answer is within 30° of the opposite azimuth. "
        "A mirrored one keeps the side, but takes the front for the rear.",
    ),
    Section(
        "Confidence",
        ("ECE", "AUROC"),
        "answers",
        "ECE is the mean gap between confidence and the share within 30°: 0 is best. AUROC is the chance that a right "
        "answer has more confidence than a wrong one: 1 is best, and 0.5 is guessing. It needs answers of both kinds.",
    ),
    Section(
        "Metres",
        ("distance", "bird"),
        "answers",
        "The distance is from the camera to the centre of the 3D box, and its error a percentage of the label's. "
        "The bird's-eye overlap is of the two boxes' footprints. An object that was not placed counts as wrong.",
    ),
    Section(
        "Detection",
        ("AP", "AVP", "ARP"),
        "labels",
        "AP is the average precision of boxes that overlap a label by half. AVP also needs the azimuth in the right "
        "bin or within 30°, and ARP the whole rotation within 30°.",
    ),
    Section(
        "KITTI's benchmark",
        ("KITTI",),
        "labels",
        "Average precisions over 40 recalls, for the cars of each difficulty, at the overlap named. BEV is seen from "
        "above. AOS is the 2D AP with each car counting for less as its azimuth is wrong.",
    ),
)
