"""The encode stage: a batch of crops to features. docs/architecture.md lists the graph's inputs and outputs."""

from collections.abc import Sequence

import numpy as np

from predict.runtime import Sessions
from viewpoint.geometry.angles import Floats
from viewpoint.geometry.crop import Pixels

CROPS, ASPECTS, EMBEDDING = "crops", "aspects", "embedding"
# A larger batch than this leaves a CPU's cache, and is slower.
CPU_BATCH_PIXELS, GPU_BATCH = 80_000, 128

Features = dict[str, Floats]  # one crop's, by the output's name


class Encoder:
    """Safe to call from several threads."""

    def __init__(
        self, onnx: bytes, has_heads: bool, device: str = "cpu", batched: bool = True, name: str = "the encoder"
    ) -> None:
        self._sessions, self._has_heads, self._batched = Sessions(onnx, name, device), has_heads, batched
        self.on_gpu = self._sessions.gpu is not None

    def __call__(
        self, crops: Sequence[Pixels], aspects: Sequence[float], heads: Sequence[int] | int = 0, threads: int = 1
    ) -> list[Features]:
        """`aspects` are the boxes' widths over their heights, and `heads` choose each crop's head, if there are any."""
        if not len(crops):
            return []
        session, features = self._sessions(threads), list[Features]()
        names, chosen = [output.name for output in session.get_outputs()], np.broadcast_to(heads, len(crops)).tolist()
        size = 1 if not self._batched else GPU_BATCH if self.on_gpu else max(CPU_BATCH_PIXELS // len(crops[0]) ** 2, 1)
        for batch in (slice(start, start + size) for start in range(0, len(crops), size)):
            inputs = {CROPS: np.stack(crops[batch]), ASPECTS: np.array(aspects[batch], np.float32)}
            outputs = session.run(None, inputs if self._has_heads else {CROPS: inputs[CROPS]})
            for row, head in enumerate(chosen[batch]):
                index = (row, head) if self._has_heads else row
                features.append({name: values[index] for name, values in zip(names, outputs, strict=True)})
        return features
