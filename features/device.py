"""Where torch runs, and in which precision."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from viewpoint.errors import SvpError, cause_of
from viewpoint.running.parallel import gpu_number
from viewpoint.running.terminal import log


@dataclass(frozen=True)
class Device:
    name: str
    target: torch.device
    precision: torch.dtype

    @classmethod
    def choose(cls, wanted: str = "auto") -> "Device":
        """`wanted` is auto, cpu, cuda or cuda:N. A GPU that is asked for and cannot be used is an error."""
        if wanted.lower() == "auto":
            try:
                return cls.choose("cuda" if torch.cuda.is_available() else "cpu")
            except SvpError as error:
                log.warning("%s; using the CPU", error)
                return cls.choose("cpu")
        if (index := gpu_number(wanted)) is None:
            # Without these instructions bfloat16 is emulated, and several times slower than float32.
            native = torch.cpu.get_capabilities().get("avx512_bf16", False)
            return cls("CPU", torch.device("cpu"), torch.bfloat16 if native else torch.float32)
        try:  # a card can be listed though its driver is unusable, or torch has no kernels for it
            ones = torch.ones(8, 8, dtype=torch.float16, device=f"cuda:{index}")
            (ones @ ones).sum().item()
        except Exception as error:  # its kind depends on how torch was built
            raise SvpError(f"--device {wanted} cannot be used: {cause_of(error)}") from error
        return cls(f"CUDA, {torch.cuda.get_device_name(index)}", ones.device, torch.float16)

    def __str__(self) -> str:
        return f"{self.name} ({str(self.precision).removeprefix('torch.')})"

    @property
    def is_gpu(self) -> bool:
        return self.target.type == "cuda"

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.target.type, self.precision, enabled=self.precision != torch.float32)


def in_parts[Result](count: int, work: Callable[[list[slice]], Result]) -> Result:
    """Do `work` on a batch of `count` as one slice, and again in smaller ones each time that memory runs out."""
    size = count
    while size:
        try:
            return work([slice(start, min(start + size, count)) for start in range(0, count, size)])
        except torch.OutOfMemoryError:
            size //= 2
    raise SvpError("the GPU has too little free memory even for one picture; free some, or use --device cpu")
