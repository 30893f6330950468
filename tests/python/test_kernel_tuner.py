import json

import kernel_tuner
import numpy
import pytest
import wavecast
from wavecast.kernel_tuner import prune, rank

pytestmark = pytest.mark.usefixtures("needs_nvcc")

SOURCE = """
__global__ void scale(REAL* y, const REAL* x, int n) {
  #pragma unroll loop_unroll_factor_i
  for (int i = 0; i < tile; ++i) {
    int at = (blockIdx.x * tile + i) * block_size_x + threadIdx.x;
    if (at < n) y[at] = 2 * x[at];
  }
}
"""
SIZE = 1 << 22
VALUES = numpy.zeros(SIZE, numpy.float32)
SPACE = {"block_size_x": [32, 256], "tile": [1, 2], "REAL": ["float"], "loop_unroll_factor_i": [0]}
PROBLEM = ("scale", SOURCE, SIZE, [VALUES, VALUES, numpy.int32(SIZE)], SPACE)
GRID = {"grid_div_x": ["block_size_x", "tile"]}


def shape(config):
    return config["block_size_x"], config["tile"]


def test_ranks_what_the_restrictions_allow():
    found = rank(*PROBLEM, gpu="h100-sxm", restrictions=["block_size_x * tile < 512"], **GRID)
    assert [shape(one.config) for one in found] == [(256, 1), (32, 2), (32, 1)]
    assert found[2].time_us == pytest.approx(2 * found[1].time_us, rel=0.05)


def test_a_source_that_never_compiles_is_an_error():
    with pytest.raises(wavecast.InputError, match="oops"):
        rank("k", "__global__ void k() { oops; }", 1, [], {"block_size_x": [32]}, gpu="h200")


def test_the_tuner_runs_only_what_is_kept(tmp_path):
    """Kernel Tuner replays a cache in place of a GPU."""
    timers = dict.fromkeys(("compile_time", "verification_time", "benchmark_time"), 0)
    entries = {
        f"{block},{tile},float,0": dict(zip(SPACE, (block, tile, "float", 0), strict=True))
        | {"time": 1 / block, "times": [1 / block], **timers}
        for block in (32, 256)
        for tile in (1, 2)
    }
    header = {"device_name": "NVIDIA H200", "kernel_name": "scale", "problem_size": SIZE}
    keys = {"tune_params_keys": list(SPACE), "tune_params": SPACE, "objective": "time"}
    cache = tmp_path / "cache.json"
    cache.write_text(json.dumps(header | keys | {"cache": entries}, indent=0))
    kept = prune(*PROBLEM, gpu="h200", keep=2, **GRID)
    results, _ = kernel_tuner.tune_kernel(
        *PROBLEM, restrictions=kept, cache=str(cache), simulation_mode=True, quiet=True, **GRID
    )
    assert sorted(map(shape, results)) == [(256, 1), (256, 2)]
