"""Fits GPUs that wavecast cannot probe to other people's curves, and judges them on the rest."""

import csv
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from published import CURVES, sample_line, spec_sheet

from program import Wavecast

MARK = "\n# Fitted by './dev accuracy --refit'"
AMD_CREDIT = "Dominik Ernst's gpu-benches (github.com/RRZE-HPC/gpu-benches)"
APPLE_CREDIT = "the Metal probes of github.com/lithos-ai/lithos-metal"
AMD_KEYS = (
    "block_dispatch_ns,block_refill_ns,warp_start_cycles,l1_latency_cycles,l2_latency_ns,"
    "l3_latency_ns,dram_latency_ns,dram_queue_ns,dram_write_queue_ns,dram_read_efficiency,"
    "dram_write_efficiency,dram_turnaround,dram_spread_ns,bandwidth_softness,store_drain_ns"
)
CACHE_KEYS = ",l2_gb_per_s,l2_usable_share,l3_gb_per_s,l3_usable_share,cache_edge"
SMALL_KERNEL_KEYS = ",launch_floor_ns,l2_requests_per_ns,l3_requests_per_ns"
APPLE_KEYS = (
    "dram_latency_ns,dram_read_efficiency,dram_queue_ns,sm_read_bytes_per_clock,"
    "fp32_latency_cycles,issue_per_clock,pipe_softness"
)
APPLE_READ_BYTES = 3 * 2**30
APPLE_GROUP_THREADS = 384


@dataclass
class Card:
    gpu: str
    credit: str
    keys: str  # Empty for a card that is not fitted at all.
    settings: tuple[str, ...] = ()
    fitted: list[str] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)


def rows_of(table: str, name: str) -> list[dict[str, str]]:
    with (CURVES.parent / f"{table}.csv").open() as file:
        return [row for row in csv.DictReader(file) if row["gpu"] == name]


def sample(time_us: float, grid: int, block: int, work: str) -> str:
    return (
        f'{{ probe = "published", time_us = {time_us}, grid = {grid}, block = {block}, '
        f"registers = 16, work = {{ {work} }} }},\n"
    )


def small_kernels(name: str, blocks: tuple[int, ...]) -> list[str]:
    work = 'fp64 = 1, memory = [{ op = "load", bytes = 8 }, { op = "store", bytes = 8 }]'
    rows = [row for row in rows_of("small_kernel_bw_vs_size", name) if row["launch"] == "graph"]
    return [
        sample(
            int(row["traffic_bytes"]) / float(row[f"block{block}_GBps"]) / 1e3,
            -(-int(row["elements"]) // block),
            block,
            work,
        )
        for row in rows[::4]
        for block in blocks
    ]


def cache_reads(name: str) -> list[str]:
    grid, block, count = 200_000, 1024, 64
    return [
        sample(
            8 * grid * block * count / float(row["read_GBps"]) / 1e3,
            grid,
            block,
            f'fp64 = 32, memory = [{{ op = "load", bytes = 8, count = {count}, in_flight = 4, '
            f'footprint = {1024 * int(row["footprint_KiB"])}, reuse = "launch" }}]',
        )
        for row in rows_of("l2_read_bw_vs_footprint", name)[::2]
    ]


def latency_table(name: str) -> str:
    # The RX 6900 XT's memory stayed at its idle clock, and larger footprints miss the TLB.
    most_kib = 100_000 if name == "RX6900XT" else 1_000_000
    rows = rows_of("latency_vs_footprint", name)[::6]
    return "footprint_kib,latency_ns\n" + "".join(
        f"{row['footprint_KiB']},{row['median_ns']}\n"
        for row in rows
        if float(row["footprint_KiB"]) < most_kib
    )


def unused_lds_bytes(blocks: int) -> int:
    """The least that makes HIP's call allow so few blocks. It divides 64 KiB, even on a WGP."""
    return 65536 // (blocks + 1) + 1024


def amd_card(name: str, gpu: str) -> Card:
    def streams(*kernels: str) -> list[str]:
        return [
            sample_line(row, kernel, unused_lds_bytes)
            for row in rows_of(CURVES.stem, name)
            for kernel in kernels
        ]

    reads, small = cache_reads(name), small_kernels(name, (32, 256))
    keys = AMD_KEYS + (CACHE_KEYS if reads else "") + (SMALL_KERNEL_KEYS if small else "")
    card = Card(gpu, AMD_CREDIT, keys, tables=[latency_table(name)])
    card.fitted = streams("init", "read", "triad4") + reads + small
    card.left_out["bandwidth by occupancy: scale"] = streams("scale")
    if small:
        sizes = (64, 128, 512, 1024)
        card.left_out["bandwidth by size: four block sizes"] = small_kernels(name, sizes)
    return card


def apple_read(row: dict[str, str], groups: int) -> str:
    width, together = int(row.get("load_bytes", 16)), int(row.get("independent_loads", 4))
    count = APPLE_READ_BYTES / width / groups / APPLE_GROUP_THREADS
    return sample(
        APPLE_READ_BYTES / float(row["read_GBps"]) / 1e3,
        groups,
        APPLE_GROUP_THREADS,
        f'memory = [{{ op = "load", bytes = {width}, count = {count}, in_flight = {together} }}]',
    )


def apple_card(name: str, gpu: str, is_fitted: bool) -> Card:
    by_threads = rows_of("apple_read_bw_vs_threads", name)
    cores = int(by_threads[0]["cores"])

    def reads(width: str, together: str) -> list[str]:
        return [
            apple_read(row, cores * int(row["launched_threads_per_core"]) // APPLE_GROUP_THREADS)
            for row in by_threads
            if (row["load_bytes"], row["independent_loads"]) == (width, together)
        ]

    def steps(*blocks: int) -> list[str]:
        # A million rounds of four dependent operations, and the loop's own two.
        return [
            sample(1e3 * float(row["time_ms"]), int(row["threadgroups"]), block, work)
            for work in ["fp32 = 4e6, other = 2e6"]
            for block in blocks
            for row in rows_of("apple_wave_steps", name)
            if int(row["threadgroup_threads"]) == block
        ]

    by_cores = [
        apple_read(row, int(row["threadgroups_of_384"]))
        for row in rows_of("apple_read_bw_vs_active_cores", name)
    ]
    card = Card(gpu, APPLE_CREDIT, APPLE_KEYS if is_fitted else "", (f"sms={cores}",))
    others = reads("4", "1") + reads("16", "4") + by_cores
    if is_fitted:
        card.fitted = others + steps(128, 384, 1024)
        card.left_out["bandwidth by threads: single 16-byte loads"] = reads("16", "1")
        card.left_out["wave steps: 256 and 512 threads"] = steps(256, 512)
    else:
        card.left_out["every bandwidth curve"] = others + reads("16", "1")
        card.left_out["every wave step"] = steps(128, 256, 384, 512, 1024)
    return card


def cards() -> list[Card]:
    amd = {"MI100": "mi100", "MI210": "mi210", "MI300X": "mi300x", "MI300A": "mi300a"}
    return [
        *(amd_card(name, gpu) for name, gpu in amd.items()),
        amd_card("RX6900XT", "rx-6900-xt"),
        apple_card("M2-Max", "m2-max", True),
        apple_card("M3-Max", "m3-max", True),
        apple_card("M4-Max", "m4-max", False),
    ]


def write_samples(folder: str, card: Card, lines: list[str]) -> str:
    path = Path(folder, "samples.toml")
    path.write_text(f"samples = [\n{''.join(lines)}]\n[device]\n{spec_sheet(card.gpu)}")
    return str(path)


def options_of(card: Card) -> list[str]:
    return ["--gpu", card.gpu, *(word for one in card.settings for word in ("--set", one))]


def refit_file(wavecast: Wavecast, gpu: str, credit: str, arguments: list[str]) -> None:
    """Fits from the spec sheet alone, and puts the result at the end of the GPU's file."""
    path = Path(f"data/gpus/{gpu}.toml")
    plain = path.read_text().split(MARK)[0]
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as start:
        start.write(plain)
        start.flush()
        result = wavecast("fit", *arguments, "--gpu", start.name)
    for one in result["parameters"]:
        # A time that beats the rated bandwidth would be withheld.
        if one["key"].endswith("_efficiency"):
            one["value"] = min(one["value"], 1)
    path.write_text(
        f"{plain}{MARK}, to\n# {credit}.\n"
        + "".join(
            f'{one["key"]} = {{ value = {one["value"]:.4g}, origin = "published" }}\n'
            for one in result["parameters"]
            if one["key"] in result["determined"]
        )
    )
    print(f"{gpu}: {result['in_sample']['mean_error']:.1%} on the points fitted to")


def refit(wavecast: Wavecast) -> None:
    for card in cards():
        if not card.keys:
            continue
        with tempfile.TemporaryDirectory() as folder:
            files = [write_samples(folder, card, card.fitted)]
            for index, table in enumerate(card.tables):
                files.append(str(Path(folder, f"{index}.csv")))
                Path(files[-1]).write_text(table)
            arguments = [*files, "--keys", card.keys, *options_of(card)[2:]]
            refit_file(wavecast, card.gpu, card.credit, arguments)
    credit = "a forum's measurements, in data/puzzles"
    tables = ["data/puzzles/ramp.csv", "data/puzzles/random_reads.csv"]
    picked = ["--where", "element_bytes=4", "--where", "gpu=gtx-1080"]
    refit_file(wavecast, "gtx-1080", credit, tables + picked)
    # These two have too few points to tell their caches' parameters apart.
    for gpu, keys in (
        ("gtx-980", "dram_read_efficiency,l2_shared_copies,l2_usable_share"),
        ("gtx-titan-x", "dram_page_cost_bytes,tlb_reach_gib,tlb_miss_ns"),
    ):
        refit_file(wavecast, gpu, credit, [tables[1], "--where", f"gpu={gpu}", "--keys", keys])


def left_out_errors(wavecast: Wavecast) -> list[tuple[str, str, int, float]]:
    errors = []
    with tempfile.TemporaryDirectory() as folder:
        for card in cards():
            for series, lines in card.left_out.items():
                path = write_samples(folder, card, lines)
                rows = wavecast("validate", path, *options_of(card))["rows"]
                errors.append((card.gpu, series, len(rows), mean(abs(r["error"]) for r in rows)))
    return errors
