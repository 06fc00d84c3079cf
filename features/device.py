"""Where a backbone runs, and in which precision."""

import re
from dataclasses import dataclass

import numpy as np
import torch

from features.backbones import Backbone
from viewpoint.angles import Floats
from viewpoint.crop import Pixels
from viewpoint.errors import SvpError
from viewpoint.parallel import core_count


@dataclass(frozen=True)
class Device:
    name: str
    target: torch.device
    precision: torch.dtype
    batch_size: int
    workers: int  # threads, each of which reads, crops and encodes

    @classmethod
    def choose(cls, wanted: str = "auto") -> "Device":
        """`wanted` is auto, cpu, cuda or cuda:N. A GPU that is asked for and absent is an error."""
        wanted = wanted.lower()
        if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
            # Without these instructions bfloat16 is emulated, and several times slower than float32.
            native = torch.cpu.get_capabilities().get("avx512_bf16", False)
            # Small batches on one thread each stay in the cache, which beats sharing out a large one.
            return cls("CPU", torch.device("cpu"), torch.bfloat16 if native else torch.float32, 4, core_count())
        if not (found := re.fullmatch(r"auto|cuda(?::(\d+))?", wanted)):
            raise SvpError(f"no device is named '{wanted}': choose auto, cpu, cuda or cuda:N")
        if (index := int(found[1] or 0)) >= torch.cuda.device_count():
            raise SvpError(f"--device {wanted}: torch finds {torch.cuda.device_count()} CUDA GPUs here")
        name = f"CUDA, {torch.cuda.get_device_name(index)}"
        return cls(name, torch.device("cuda", index), torch.float16, 64, min(core_count(), 4))

    def __str__(self) -> str:
        return f"{self.name} ({str(self.precision).removeprefix('torch.')})"

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.target.type, self.precision, enabled=self.precision != torch.float32)

    def embed(self, backbone: Backbone, crops: list[Pixels]) -> Floats:
        with torch.inference_mode(), self.mixed_precision():
            return np.asarray(backbone(torch.from_numpy(np.stack(crops)).to(self.target)).cpu())
