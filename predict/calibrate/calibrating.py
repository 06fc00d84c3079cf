"""The steps in order: survey the clip, encode its vehicles, and solve for the camera."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np

from predict.calibrate.solving import Calibration, solve
from predict.calibrate.surveying import Sample, survey
from predict.detect.finder import Finder, read_whole
from predict.jobs.outcomes import Request
from predict.pipeline import Pipeline
from predict.prediction import Prediction, Status
from viewpoint.errors import SvpError
from viewpoint.geometry.camera import Camera
from viewpoint.running.parallel import spread

# It ends once the focal length moves by no more than this share of its uncertainty.
MOST_ROUNDS, SETTLED = 6, 0.3


def calibrate(
    finder: Finder, clip: Path | str, focal: float | None = None, stop: threading.Event | None = None
) -> Calibration:
    """From a video, a stream, or a folder of frames or photos. Once `stop` is set, it goes by what it has seen.

    Raises SvpError if the camera moves, or is not settled.
    """
    request, pipeline = Request.of(str(clip)), finder.predictor.pipeline
    if not all(cad.spec.on_road for cad in pipeline.model.description.cads):
        raise SvpError(f"{pipeline.model}: its objects are not vehicles; calibrate with --model shipped")
    try:
        samples = survey(finder.detector, request, stop)
        (found := _settled(pipeline, samples, focal)).check()
    except SvpError as error:
        raise SvpError(f"{request.source.name}: {error}") from error
    return found._replace(picture=max(samples, key=lambda sample: len(sample.detections)).picture)


def _settled(pipeline: Pipeline, samples: list[Sample], focal: float | None) -> Calibration:
    """Towards a picture's sides vehicles stretch and lean, which misleads the encoder. Each round undoes more."""
    found = solve(pipeline.model, _views(pipeline, samples, None), focal)
    for _ in range(MOST_ROUNDS):
        last, found = found, solve(pipeline.model, _views(pipeline, samples, found.camera), focal)
        if (steps := np.abs(found.values - last.values))[0] <= SETTLED * found.spreads["focal"]:
            break
    # Each round leans towards the camera that it was given, so the last step shows how far there is still to go.
    spreads = np.hypot(list(found.spreads.values()), steps)
    return found._replace(spreads=dict(zip(found.spreads, spreads.tolist(), strict=True)))


def _views(pipeline: Pipeline, samples: list[Sample], camera: Camera | None) -> list[Prediction]:
    def encode(sample: Sample, threads: int) -> list[Prediction]:
        frame = read_whole(sample.picture, camera)
        rois = [pipeline.crop(frame, one) for one in sample.detections]
        # With the camera, the pipeline would stand each vehicle on its road, and so only echo it.
        views = pipeline([replace(roi, camera=None) for roi in rois], threads)
        return [replace(view, pose=view.pose.seen_by(roi.facing)) for view, roi in zip(views, rois, strict=True)]

    return [view for views in spread(encode, samples) for view in views if view.status is Status.OK]
