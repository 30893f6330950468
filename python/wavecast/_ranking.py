"""What the tuners' helpers share: launch files, and predictions for many configurations."""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import InputError, analyze

TYPES = {"bool": "u8", "bfloat16": "bf16"} | {
    f"{kind}{bits}": f"{kind[0]}{bits}"
    for kind in ("int", "uint", "float")
    for bits in (8, 16, 32, 64)
}


@dataclass(frozen=True)
class Candidate:
    """One configuration. `pandas.DataFrame` takes a list of them."""

    config: Any
    launchable: bool | None  # None if that could not be found out.
    time_us: float | None = None
    time_range_us: tuple[float, float] | None = None
    registers: int | None = None
    occupancy: float | None = None
    message: str = ""
    warnings: tuple[str, ...] = ()


def type_of(dtype: object) -> str:
    """Of NumPy, CuPy or PyTorch."""
    name = str(dtype).rpartition(".")[2]
    if name not in TYPES:
        raise InputError(f"An argument of type {name} is not supported. Use a plain number type.")
    return TYPES[name]


def buffer_of(array: Any, file: Path) -> dict[str, object]:
    """The array's real values, since they may steer the kernel."""
    kind = type_of(array.dtype)
    if kind == "bf16":  # NumPy has no such type.
        return {"type": kind, "count": math.prod(array.shape), "fill": "uniform"}
    import numpy

    if hasattr(array, "detach"):
        array = array.detach().cpu().numpy()
    elif hasattr(array, "get"):
        array = array.get()
    values = numpy.asarray(array).ravel(order="K")
    numpy.save(file, values.astype("uint8") if values.dtype == bool else values)
    return {"file": str(file)}


def toml_of(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{toml_of(k)} = {toml_of(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml_of, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def predict(config: object, launch: Mapping[str, object], file: Path, gpu: str) -> Candidate:
    lines = [f"{key} = {toml_of(value)}\n" for key, value in launch.items()]
    file.write_text("".join(lines), encoding="utf-8")
    try:
        result = analyze(file, gpu)
    except InputError as error:
        return Candidate(config, None, message=str(error))
    return Candidate(
        config,
        result.launchable,
        result.time_us,
        result.time_range_us and tuple(result.time_range_us),
        result.registers,
        result.occupancy,
        result.verdict,
        tuple(result.warnings),
    )


def ranked(one: Callable[[int, Any], Candidate], configs: Iterable[Any]) -> list[Candidate]:
    """The fastest first, then those with no time, then those that cannot launch."""
    listed = list(configs)
    with ThreadPoolExecutor(min(16, len(os.sched_getaffinity(0)))) as pool:
        found = list(pool.map(one, range(len(listed)), listed))
    if found and all(candidate.launchable is None for candidate in found):
        raise InputError(found[0].message)
    return sorted(found, key=lambda c: (c.launchable is False, c.time_us or math.inf))


def survivors(candidates: list[Candidate], keep: int | None) -> list[Any]:
    """The `keep` fastest, and all with no time: what was not predicted is never dropped."""
    if keep is not None and keep < 1:
        raise InputError(f"keep is {keep}. Keep at least 1.")
    timed = [c.config for c in candidates if c.time_us is not None]
    return timed[:keep] + [
        c.config for c in candidates if c.time_us is None and c.launchable is not False
    ]
