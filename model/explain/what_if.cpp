#include "model/explain/what_if.hpp"

#include <algorithm>
#include <cmath>

#include "model/explain/walk.hpp"
#include "model/support/math.hpp"
#include "model/timing/block_cost.hpp"

namespace wavecast::internal {
namespace {

void scale_counts(Phase& phase, double factor) {
  for (const Pipe pipe : every<Pipe>()) {
    phase.instructions[pipe] *= factor;
    phase.chain[pipe] *= factor;
  }
  for (double* count : {&phase.other_instructions, &phase.wide_imads, &phase.argument_reads,
                        &phase.fences, &phase.system_fences, &phase.ordered_fences, &phase.sleeps,
                        &phase.remote.sectors, &phase.remote.atomic_sectors, &phase.remote.waits,
                        &phase.proxy_fences, &phase.waited_wavefronts, &phase.path_instructions,
                        &phase.taken_branches, &phase.fetched_instructions,
                        &phase.register_conflicts, &phase.constant_loads, &phase.constant_misses})
    *count *= factor;
  if (phase.scheduled_cycles) *phase.scheduled_cycles *= factor;
  for (BankedAccess& access : phase.banked) {
    access.requests *= factor;
    access.instructions *= factor;
  }
  for (MemoryStream& stream : phase.streams) stream.requests *= factor;
  for (Wait& wait : phase.waits) wait.count *= factor;
  for (AsyncProduct& product : phase.products) product.count *= factor;
}

// A shorter schedule also hides less of each wait for memory.
void shorten_schedule(Phase& phase, double cycles) {
  const double share = std::min(1.0, cycles / phase.scheduled_cycles.value());
  for (Wait& wait : phase.waits) wait.covered_cycles *= share;
  *phase.scheduled_cycles *= share;
}

// That one warp needs of its sub-core's busiest unit.
double sub_core_cycles(const Gpu& gpu, const Phase& phase) {
  double cycles = issued_instructions(phase) / gpu.sm.issue_per_clock.value;
  const Per<Pipe, double> busy_cycles = pipe_cycles(gpu, phase);
  for (const Pipe pipe : every<Pipe>()) {
    if (pipe != Pipe::shared) cycles = std::max(cycles, busy_cycles[pipe]);
  }
  return cycles * gpu.arch.sub_cores;
}

}  // namespace

void WhatIf::divide_among(double resident_blocks) {
  residency.even_blocks = std::max(residency.even_blocks.value_or(0), resident_blocks);
}

bool WhatIf::has_tail_wave() const {
  return blocks > residency.sms &&
         std::fmod(blocks, blocks > residency.blocks ? residency.blocks : residency.sms) > 0;
}

double WhatIf::warps_per_block() const {
  return static_cast<double>(
      divide_up<int64_t>(scenario.launch.block.count(), gpu.arch.warp_threads));
}

double WhatIf::blocks_at_full_occupancy() const {
  return std::min(blocks, gpu.layout.sms * gpu.arch.max_warps_per_sm / warps_per_block());
}

void make_free(std::initializer_list<Parameter*> times) {
  for (Parameter* time : times) time->value = 0;
}

void make_unlimited(std::initializer_list<Parameter*> rates) {
  for (Parameter* rate : rates) rate->value = no_limit;
}

void remove_barriers(WhatIf& it) {
  // Roles keep their order, since it is what makes their results right.
  const bool has_roles = it.work.is_pipelined();
  make_free({&it.gpu.units.mbarrier_wait_cycles, &it.gpu.units.mbarrier_latency_cycles});
  for_each_phase(it.work, [&](Phase& phase, double) {
    phase.barriers = phase.cluster_barriers = phase.grid_barriers = 0;
    if (has_roles) return;
    scale_counts(phase, phase.repeats);
    phase.repeats = 1;
  });
}

void fill_warps(WhatIf& it) {
  const double used_share = static_cast<double>(it.scenario.launch.block.count()) /
                            (it.warps_per_block() * it.gpu.arch.warp_threads);
  for_each_phase(it.work, [&](Phase& phase, double) {
    phase.warps *= used_share;
    for (MemoryStream& stream : phase.streams) {
      RequestShape& shape = stream.shape;
      for (double* amount : {&shape.useful_bytes, &shape.sectors, &shape.bursts, &shape.pages,
                             &shape.atomic_sector_ops})
        *amount /= used_share;
    }
  });
}

void remove_divergence(WhatIf& it) {
  for_each_phase(it.work, [](Phase& phase, double) {
    // The busiest thread's own path is as long as ever. Only the issue slots are saved.
    for (double& count : phase.instructions.values) count *= phase.lane_share;
    phase.other_instructions *= phase.lane_share;
    phase.wide_imads *= phase.lane_share;
    phase.register_conflicts *= phase.lane_share;
  });
}

void remove_dependency_stalls(WhatIf& it) {
  for_each_phase(it.work, [](Phase& phase, double) {
    if (phase.scheduled_cycles.value_or(0) <= 0) return;
    shorten_schedule(phase, issued_instructions(phase));
    phase.scheduled_cycles = 0;  // The cycles of issue are counted without it.
  });
}

// An instruction takes one issue slot if it is independent, and `latency` of them if it waits for
// the one before. The schedule's length then says how many do, and those are what is left.
void remove_pipe_stalls(WhatIf& it) {
  const Gpu& gpu = it.scenario.gpu;
  const double latency = gpu.sm.pipes[Pipe::fp32].latency_cycles.value;
  if (latency <= 1) return;
  for_each_phase(it.work, [&](Phase& phase, double) {
    if (phase.scheduled_cycles.value_or(0) <= 0) return;
    const double stalls = std::max(*phase.scheduled_cycles - sub_core_cycles(gpu, phase), 0.0);
    shorten_schedule(phase, stalls * latency / (latency - 1));
  });
}

void remove_bank_conflicts(WhatIf& it) {
  for_each_phase(it.work, [](Phase& phase, double) {
    const auto excess = [&] { return shared_wavefronts(phase) - phase.instructions[Pipe::shared]; };
    const double before = excess();
    for (BankedAccess& access : phase.banked) access.wavefronts = access.ideal_wavefronts;
    if (before > 0) phase.waited_wavefronts *= excess() / before;
  });
}

void remove_local_memory(WhatIf& it) {
  for (Buffer& buffer : it.work.buffers) {
    if (buffer.is_local) buffer.regions.clear();
  }
  for_each_phase(it.work, [&](Phase& phase, double) {
    for (MemoryStream& stream : phase.streams) {
      if (it.work.buffers[stream.buffer].is_local) stream.requests = 0;
    }
    for (Wait& wait : phase.waits)
      std::erase_if(wait.parts, [&](const Wait::Part& part) {
        return it.work.buffers[phase.streams[part.stream].buffer].is_local;
      });
    std::erase_if(phase.waits, [](const Wait& wait) { return wait.parts.empty(); });
  });
}

void remove_redundant_work(WhatIf& it) {
  const double copies = it.work.copies;
  const auto blocks = static_cast<double>(it.work.blocks());
  for (Buffer& buffer : it.work.buffers) {
    for (Region& region : buffer.regions) {
      if (region.sharing == Sharing::launch) {
        region.window_blocks =
            std::max(region.window_blocks, std::min(region.window_blocks * copies, blocks));
      } else {
        region.distinct_bytes /= copies;
      }
    }
  }
  for_each_phase(it.work, [&](Phase& phase, double) { scale_counts(phase, 1 / copies); });
}

void balance_load(WhatIf& it) {
  std::vector<BlockClass>& classes = it.work.classes;
  BlockClass mean;
  double instructions = 0;
  for (const BlockClass& one : classes) {
    if (one.finishes_alone) continue;
    mean.blocks += one.blocks;
    mean.warp_skew = std::lerp(mean.warp_skew, one.warp_skew,
                               static_cast<double>(one.blocks) / static_cast<double>(mean.blocks));
    instructions += static_cast<double>(one.blocks) * instructions_per_block(one);
  }
  if (it.work.is_pipelined() && mean.blocks > 0) {
    // Steps of different classes cannot be mixed, so the nearest class is stretched to the average.
    instructions /= static_cast<double>(mean.blocks);
    const BlockClass& nearest = *std::ranges::min_element(classes, {}, [&](const BlockClass& one) {
      return std::abs(instructions_per_block(one) - instructions);
    });
    mean.pipeline = nearest.pipeline;
    for (const Phase& phase : nearest.phases)
      mean.phases.emplace_back(phase).repeats *= instructions / instructions_per_block(nearest);
  }
  for (const BlockClass& one : classes) {
    if (one.finishes_alone || mean.pipeline) continue;
    for (const Phase& phase : one.phases)
      mean.phases.emplace_back(phase).repeats *=
          static_cast<double>(one.blocks) / static_cast<double>(mean.blocks);
  }
  std::erase_if(classes, [](const BlockClass& one) { return !one.finishes_alone; });
  if (mean.blocks > 0) classes.insert(classes.begin(), std::move(mean));
}

void remove_serial_tail(WhatIf& it) {
  const BlockClass usual = *std::ranges::max_element(it.work.classes, {}, &BlockClass::blocks);
  for (BlockClass& block_class : it.work.classes) {
    if (block_class.finishes_alone)
      std::tie(block_class.phases, block_class.pipeline) = std::tie(usual.phases, usual.pipeline);
    block_class.finishes_alone = false;
  }
}

}  // namespace wavecast::internal
