"""What a figure was measured on."""

import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from numba.core.registry import cpu_target

_VECTORS = {"+avx512f": "AVX-512", "+avx2": "AVX2", "+sse4.2": "SSE4.2", "+neon": "NEON"}  # the widest first
_LEVELS = {"x86-64-v4": "AVX-512", "x86-64-v3": "AVX2", "x86-64-v2": "SSE4.2"}


def describe_machine() -> dict[str, Any]:
    machine = {"processor": _processor(), "instructions": _instructions(), "cores": os.cpu_count()}
    machine["python"] = platform.python_version()
    return machine | {name: version(name) for name in ("fortress-env", "gymnasium", "numba", "numpy")}


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())


def _instructions() -> str:
    """Those that the kernels may use, which Numba's settings can hold below the processor's."""
    _, model, features = cpu_target.target_context.codegen().magic_tuple()
    widest = next(
        (name for flag, name in _VECTORS.items() if flag in features.split(",")), _LEVELS.get(model)
    )
    return f"{widest} ({model})" if widest else model
