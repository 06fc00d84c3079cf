"""One vehicle's photos in the order of a walk round it."""

from collections.abc import Iterable
from dataclasses import dataclass

from predict.jobs.outcomes import Outcome, accepted
from predict.views.sides import SIDES, side_name


@dataclass(frozen=True)
class WalkAround:
    photos: list[tuple[str, float]]  # each with its azimuth: from the front, along the left side, and round
    missing: list[str]  # sides
    rejected: list[str]  # photos that show no whole vehicle, or none surely


def walk_around(outcomes: Iterable[Outcome]) -> WalkAround:
    answers = [(outcome.source.name, accepted(outcome)) for outcome in outcomes]
    # The walk starts where the front begins, so that a photo from 358 degrees comes first, not last.
    photos = sorted(
        ((image, view.azimuth) for image, view in answers if view), key=lambda photo: (photo[1] + 22.5) % 360
    )
    seen = {side_name(azimuth) for _, azimuth in photos}
    return WalkAround(
        photos, [side for side in SIDES if side not in seen], [name for name, view in answers if not view]
    )
