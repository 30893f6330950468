"""Other people's bandwidth curves of GPUs that wavecast has not measured (gpu-benches)."""

import csv
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import mean

from program import Wavecast

CURVES = Path("../shared/published/stream_bw_vs_occupancy.csv")
CATALOGUE_IDS = {
    "V100-PCIe": "v100-pcie",
    "A100-SXM4-40GB": "a100-sxm-40gb",
    "A100-SXM4-80GB": "a100-sxm-80gb",
    "L40": "l40",
    "GH200": "gh200",
}
SPEC_KEYS = (
    "architecture",
    "sms",
    "compute_units",
    "clock_mhz",
    "dram_gb_per_s",
    "l2_mib",
    "l3_mib",
)
# Arrays loaded and stored. A thread takes one double of each.
KERNELS = {"init": (0, 1), "read": (1, 0), "scale": (1, 1), "triad3": (2, 1), "triad4": (3, 1)}
ELEMENTS = 2**28


def spec_sheet(gpu: str) -> str:
    lines = Path(f"data/gpus/{gpu}.toml").read_text().splitlines()
    return "".join(f"{line}\n" for line in lines if line.split(" ")[0] in SPEC_KEYS)


def sample_line(row: dict[str, str], kernel: str, shared_bytes: Callable[[int], int]) -> str:
    loads, stores = KERNELS[kernel]
    threads_per_sm = int(row["threads_per_sm"])
    # One harness gives only the product. The others use two blocks from 128 threads on.
    blocks_per_sm = int(row["blocks_per_sm"] or (2 if threads_per_sm >= 128 else 1))
    threads = threads_per_sm // blocks_per_sm
    time_us = 8 * (loads + stores) * ELEMENTS / float(row[f"{kernel}_GBps"]) / 1e3
    memory = ", ".join(
        f'{{ op = "{op}", bytes = 8 }}' for op in ["load"] * loads + ["store"] * stores
    )
    return (
        f'{{ probe = "{kernel}", time_us = {time_us}, grid = {ELEMENTS // threads + 1}, '
        f"block = {threads}, registers = 16, "
        f"dynamic_shared = {shared_bytes(blocks_per_sm)}, "
        f"work = {{ fp64 = {min(loads, 2)}, memory = [{memory}] }} }},\n"
    )


def sample_file(wavecast: Wavecast, name: str) -> str:
    """One GPU's curves, as `wavecast validate` and `wavecast fit` read them."""
    gpu = CATALOGUE_IDS[name]
    shared_bytes = wavecast("gpus", gpu)["limits"]["shared_bytes_per_sm"]
    with CURVES.open() as file:
        rows = [row for row in csv.DictReader(file) if row["gpu"] == name]
    lines = [
        sample_line(row, kernel, lambda blocks: int(shared_bytes / (blocks + 0.5)))
        for row in rows
        for kernel in KERNELS
        if row[f"{kernel}_GBps"]
    ]
    return f'samples = [\n{"".join(lines)}]\n[device]\nname = "{name}"\n{spec_sheet(gpu)}'


def curve_errors(wavecast: Wavecast) -> dict[str, tuple[int, float, float]]:
    """For each GPU: its points, and the mean error from its spec sheet alone and from its file."""
    errors = {}
    with tempfile.TemporaryDirectory() as folder:
        samples, spec = Path(folder, "samples.toml"), Path(folder, "spec.toml")
        for name, gpu in CATALOGUE_IDS.items():
            samples.write_text(sample_file(wavecast, name))
            spec.write_text(spec_sheet(gpu))
            alone, filed = (
                [
                    abs(row["error"])
                    for row in wavecast("validate", str(samples), "--gpu", g)["rows"]
                ]
                for g in (str(spec), gpu)
            )
            errors[gpu] = (len(alone), mean(alone), mean(filed))
    return errors
