"""From each frame's links and views to its final answers, after a lag in which later frames can mend them."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

from predict.localise.evidence import Expected, Trust
from predict.localise.road import BUMPS, Footing, Road
from predict.localise.vehicles import USUAL, expected_size, place_at_sizes, size_on_road
from predict.model import Model
from predict.prediction import Prediction
from predict.video.linking import Link
from predict.video.track import Observation, Track
from viewpoint.geometry.camera import Camera
from viewpoint.running.terminal import log

ROAD_SECONDS = 1.0  # between fits of the road
SHORT_SHOT = 0.8  # seconds, within which the detector may not have searched often enough to confirm a track
ON_FITTED_ROAD = Trust(slope=math.degrees(BUMPS), height=0)


class Seen(NamedTuple):
    """A frame after the linker and the encoder."""

    time: float
    camera: Camera | None
    fixed: bool  # whether the camera is, if it matters
    starts_shot: bool
    links: Sequence[Link]
    views: dict[int, Prediction]  # by the keys of those that were encoded, and placed without a road
    alive: set[int]  # the keys of the tracks that may go on


class Answer(NamedTuple):
    view: Prediction
    frame_azimuth: float  # the encoder's own, when it last saw the object


class Settler[Tag]:
    """A frame is given out with its tag once `lag` more have come, and before twice as many have."""

    def __init__(self, model: Model, lag: int, keypoints: bool = False) -> None:
        self._model, self._lag, self._keypoints = model, lag, keypoints
        self._tracks, self._numbers = defaultdict[int, Track](Track), count(1)
        self._waiting = deque[tuple[Tag, Seen, list[tuple[Track, Observation]]]]()
        self._shot: list[Seen] = []  # the frames of this shot, while it is too short to confirm a track
        self._road, self._has_warned = Road(), False
        self._mounted: tuple[float, Camera | None] | None = None  # when the road was last fitted, and the result

    def add(self, tag: Tag, seen: Seen | None) -> Iterator[tuple[Tag, list[Answer]]]:
        """`seen` is None for a frame that could not be read."""
        if seen and seen.starts_shot:
            yield from self.finish()
            self._shot, self._road, self._mounted = [seen], Road(), None
        elif seen and self._shot:
            is_short = seen.time - self._shot[0].time < SHORT_SHOT
            self._shot = [*self._shot, seen] if is_short else []
        seen = seen or Seen(0, None, False, False, (), {}, set(self._tracks))
        self._waiting.append((tag, seen, [self._observed(link, seen) for link in seen.links]))
        if len(self._waiting) >= max(2 * self._lag, 1):
            yield from self._give_out(max(self._lag, 1))
        for key in self._tracks.keys() - seen.alive:  # its waiting frames still hold it
            del self._tracks[key]

    def finish(self) -> Iterator[tuple[Tag, list[Answer]]]:
        """At the end of a shot. If that was too short to confirm a track, being in all of its frames will do."""
        for link in self._shot[0].links if self._shot else ():
            if all(any(other.key == link.key for other in seen.links) for seen in self._shot):
                self._confirm(self._tracks[link.key], link)
        self._shot = []
        return self._give_out(len(self._waiting))

    def _observed(self, link: Link, seen: Seen) -> tuple[Track, Observation]:
        assert link.detection.box
        track, view = self._tracks[link.key], seen.views.get(link.key)
        track.add(observation := Observation(link.detection, link.detection.box, seen.time, seen.fixed), view)
        if link.confirmed:
            self._confirm(track, link)
        if not seen.fixed:
            self._road, self._mounted = Road(), None
        elif view and link.confirmed and (footing := Footing.of(link.key, view)):
            self._road.add(footing)
        return track, observation

    def _confirm(self, track: Track, link: Link) -> None:
        if track.number is None and (track.is_object or link.detection.track is not None):
            track.number = next(self._numbers) if link.detection.track is None else link.detection.track

    def _give_out(self, frames: int) -> Iterator[tuple[Tag, list[Answer]]]:
        due, shown = [self._waiting.popleft() for _ in range(frames)], defaultdict[Track, list[Observation]](list)
        for track, observation in (pair for _, _, pairs in due for pair in pairs):
            shown[track].append(observation)
        confirmed = {track: observations for track, observations in shown.items() if track.number is not None}
        answers = self._answers(confirmed, next((seen for _, seen, _ in reversed(due) if seen.camera), None))
        for track, observations in shown.items():
            track.forget(observations[-1].time)
        return ((tag, [answers[id(one)] for track, one in pairs if track in confirmed]) for tag, _, pairs in due)

    def _answers(self, shown: dict[Track, list[Observation]], seen: Seen | None) -> dict[int, Answer]:
        """By the ids of the observations. `seen` is the last of their frames, if they have a camera."""
        stretches = {
            track: track.stretch(observed[0].time, observed[-1].time) if seen else observed
            for track, observed in shown.items()
        }
        answers = [Answer(*track.view_at(one)) for track, stretch in stretches.items() for one in stretch]
        views = iter(
            self._placed(stretches, [view for view, _ in answers], seen) if seen else (one.view for one in answers)
        )
        settled, own_azimuths = {}, (answer.frame_azimuth for answer in answers)
        for track, stretch in stretches.items():
            for one, view in zip(stretch, track.with_speeds(stretch, list(islice(views, len(stretch)))), strict=True):
                view = replace(view, keypoints=track.keypoints_at(one)) if self._keypoints else view
                settled[id(one)] = Answer(view, next(own_azimuths))
        return settled

    def _placed(
        self, stretches: dict[Track, list[Observation]], views: list[Prediction], seen: Seen
    ) -> list[Prediction]:
        """By their boxes alone, with one shape and size for each track, as keypoints would make them jitter."""
        mounted, alike, sizes = self._over_road(seen), list[Prediction](), list[Expected | None]()
        camera, trust = (mounted, ON_FITTED_ROAD) if mounted else (seen.camera, USUAL)
        for track, stretch in stretches.items():
            best = track.best_view
            alike += [best or views[len(alike)]] * len(stretch)
            sizes += [self._size_of(replace(best, camera=camera), trust) if best else None] * len(stretch)
        fitted = [
            replace(view, camera=camera, neighbours=best.neighbours) for view, best in zip(views, alike, strict=True)
        ]
        placed = place_at_sizes(self._model, fitted, sizes, trust)
        return [replace(new, neighbours=view.neighbours) for new, view in zip(placed, views, strict=True)]

    def _size_of(self, best: Prediction, trust: Trust) -> Expected | None:
        if not (best.size and (usual := expected_size(self._model, best))):
            return None
        return size_on_road(self._model, best, usual._replace(sides=best.size.sides), trust)

    def _over_road(self, seen: Seen) -> Camera | None:
        assert seen.camera
        if not (self._mounted and self._mounted[1]) or seen.time - self._mounted[0] >= ROAD_SECONDS:
            self._mounted = seen.time, self._road.mounted(seen.camera)
        if (found := self._mounted[1]) and self._road.contradicts and not self._has_warned:
            self._has_warned = True
            log.warning(
                "the vehicles do not fit the camera's pitch, roll and height, so metres and speeds follow the road "
                f"that they show: pitch {found.pitch:.1f}, roll {found.roll:.1f}, height {found.height:.1f}"
            )
        return found
