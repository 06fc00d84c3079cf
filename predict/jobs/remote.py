"""`--scheduler`: Dask's workers predict, and the machine that gives the command writes the rows, in the usual order."""

import pickle
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

from predict.jobs.job import Job, Requests
from predict.jobs.outcomes import Outcome, Request
from predict.predictor import Predictor
from viewpoint.errors import SvpError
from viewpoint.formats.records import Failure
from viewpoint.running.parallel import ONE_CORE, batched
from viewpoint.running.workers import Cluster

# A task is a clip, or so many crops or whole photos: about a second's work, which outweighs Dask's own.
CROPS_A_TASK, PHOTOS_A_TASK = 64, 8
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Remote:
    """With how the workers load the model."""

    cluster: Cluster
    refine: bool | None
    category: str | None
    device: str

    def predicted(self, job: Job, requests: Requests, are_clips: bool) -> Iterator[Outcome]:
        """What `job.predicted` gives. Workers run in folders of their own, so they are told every path in full."""
        model, detector, playback = job.predictor.model, job.settings.detector, job.playback
        if detector and Path(detector).exists():
            detector = str(Path(detector).absolute())
        loading = model.path.absolute(), self.refine, self.category, self.device
        parts = job.extras, job.detecting, replace(job.settings, detector=detector), job.draw
        playing = playback and (playback.stride, playback.fps, False, playback.boxes)
        work = partial(_predict, pickle.dumps((loading, model.fingerprint, parts, playing)), are_clips)
        whole = (replace(item, source=replace(item.source, path=item.source.path.absolute())) for item in requests)
        size = 1 if are_clips else PHOTOS_A_TASK if job.detecting else CROPS_A_TASK
        return chain.from_iterable(self.cluster.map(work, batched(whole, size)))


def _predict(description: bytes, are_clips: bool, requests: Sequence[Request | Failure]) -> list[Outcome]:
    with _LOADING:
        job = _job(description)
    token = ONE_CORE.set(True)
    try:
        return list(job.predicted(requests, are_clips))
    finally:
        ONE_CORE.reset(token)


@lru_cache(2)
def _job(description: bytes) -> Job:
    loading, fingerprint, parts, playing = pickle.loads(description)
    if (predictor := Predictor.load(*loading)).model.fingerprint != fingerprint:
        raise SvpError(f"{loading[0]}: a worker has another model under this name")
    if playing is None:
        return Job(predictor, *parts)
    from predict.video.following import Playback

    return replace(Job(predictor, *parts), playback=Playback(*playing))
