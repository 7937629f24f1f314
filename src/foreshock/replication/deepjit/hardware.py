"""Selection of PyTorch's device, precision, thread count and seed."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from foreshock.errors import ForeshockError


def select_device(name: str) -> torch.device:
    """Return the device for the setting `name`: "cpu", "cuda", or "auto" for CUDA if available."""
    if name == "cuda" and not torch.cuda.is_available():
        raise ForeshockError("PyTorch finds no CUDA device", "remove the setting `device`")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def select_precision(name: str, device: torch.device) -> torch.dtype:
    """Return the dtype for the setting `name` on `device`.

    "auto" selects bfloat16 only on a CPU with native support, because emulation is slower than float32.
    """
    if name == "auto":
        is_native = torch.cpu.get_capabilities().get("avx512_bf16")
        return torch.bfloat16 if is_native and device.type == "cpu" else torch.float32
    return torch.bfloat16 if name == "bfloat16" else torch.float32


@contextmanager
def configure_torch(thread_count: int, seed: int = 0) -> Iterator[None]:
    """Set PyTorch's process-wide `thread_count` and `seed` within the context, then restore them."""
    previous_thread_count = torch.get_num_threads()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.set_num_threads(thread_count)
        # L2 decay makes the weights of unused units subnormal, and some CPUs are slow on subnormal numbers.
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(previous_thread_count)
