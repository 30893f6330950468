#include "model/schedule/block_latencies.hpp"

#include <algorithm>
#include <cmath>

#include "model/support/hash.hpp"
#include "model/support/math.hpp"
#include "model/timing/launch_time.hpp"

namespace wavecast::internal {
namespace {

// Every constant here is a judgement.

// Numbers of resident blocks are rounded to this step of their logarithm, so by at most 1%.
constexpr double level_step = 0.02;
constexpr size_t most_remembered = 50'000;  // Bounds the cache's memory.
// Blocks are followed one by one only if some are longer than the average by the first ratio, or
// more than this share of them are shorter by the second.
constexpr double long_block_ratio = 1.05;
constexpr double short_block_ratio = 0.95;
constexpr double short_block_share = 0.02;
// A kernel that has more than this share of the workload's bytes is not evicted by the others.
constexpr double dominant_footprint_share = 0.9;
// Others' traffic through L2 is rounded to this step of its logarithm, and its effect is left out
// if it could never add this share to a kernel's own traffic to DRAM.
constexpr double foreign_step = 0.1;
constexpr double least_crowding_share = 0.05;
// Misses slow a kernel down, which leaves the others more time to push its data out.
constexpr int crowding_rounds = 3;
constexpr double copy_latencies_in_flight = 4;  // Of DRAM's. That is enough to saturate it.
// These keep divisors above zero.
constexpr double least_block_ns = 1e-3;
constexpr double least_sm_share = 1e-9;

double random_share(int64_t block) { return unit_interval(mix_bits(static_cast<uint64_t>(block))); }

double dram_bytes(const BlockCost& cost) { return cost.dram_read_bytes + cost.dram_write_bytes; }

double bytes_of_all(const std::vector<WorkloadKernel>& kernels) {
  double bytes = 0;
  for (const WorkloadKernel& kernel : kernels)
    bytes += kernel.work ? footprint_bytes(*kernel.work) : 0;
  return bytes;
}

double last_cache_bytes(const Gpu& gpu) {
  const ChipCache& last = gpu.caches[gpu.cache_levels() - 1];
  return last.mib * mib * last.usable_share.value;
}

BlockCost mean_cost(const WorkloadKernel& kernel, const std::vector<BlockCost>& costs) {
  const Work& work = *kernel.work;
  BlockCost mean;
  for (size_t i = 0; i < costs.size(); ++i)
    accumulate(mean, costs[i],
               kernel.work_scale * static_cast<double>(work.classes[i].blocks) /
                   static_cast<double>(work.blocks()));
  return mean;
}

void add_crowded_cost(const Gpu& gpu, const WorkloadKernel& kernel, const Residency& residency,
                      bool cold, double cache_bytes, PreparedKernel& prepared) {
  const auto cost = [&gpu, &kernel, residency, cold](double foreign_bytes) {
    Residency crowded = residency;
    crowded.foreign_bytes_per_block = foreign_bytes;
    return mean_cost(kernel, class_costs(gpu, *kernel.work, crowded, cold));
  };
  if (dram_bytes(cost(cache_bytes)) > (1 + least_crowding_share) * dram_bytes(*prepared.cost))
    prepared.crowded_cost = cost;
}

// A copy engine, as a kernel of one block that moves a chunk. It asks DRAM as insistently as a
// kernel that fills the chip.
PreparedKernel copy_engine(const Gpu& gpu, Direction direction) {
  PreparedKernel engine = {.blocks = 1, .capacity = 1};
  const double chunk_ns = copy_latencies_in_flight * gpu.dram.latency_ns.value;
  const double bytes = chunk_ns * copy_gb_per_s(gpu, direction);
  BlockCost& cost = engine.cost.emplace();
  cost.warps = gpu.layout.sms * gpu.arch.max_warps_per_sm;
  cost.dram_read_bytes = direction == Direction::to_device ? 0 : bytes;
  cost.dram_write_bytes = direction == Direction::to_host ? 0 : bytes;
  cost.demand_ns[Resource::dram] =
      dram_bytes(cost) / gpu.dram_gb_per_s / gpu.dram.write_efficiency.value;
  // The host's link sets the pace of the other two.
  const bool is_on_device = direction == Direction::on_device;
  cost.path.memory_ns = is_on_device ? gpu.dram.latency_ns.value : chunk_ns;
  cost.dram_waits = is_on_device ? 1 : 0;
  engine.copied_bytes =
      solve(gpu, {cost, 1, 1, false}).block_latency_ns * copy_gb_per_s(gpu, direction);
  return engine;
}

void add_costs(const Gpu& gpu, const WorkloadKernel& kernel, const Residency& residency, bool cold,
               PreparedKernel& prepared) {
  const Work& work = *kernel.work;
  const std::vector<BlockCost> costs = class_costs(gpu, work, residency, cold);
  prepared.cost = mean_cost(kernel, costs);
  std::vector<double> alone_ns;
  double mean_ns = 0;
  for (size_t i = 0; i < costs.size(); ++i) {
    const double share =
        static_cast<double>(work.classes[i].blocks) / static_cast<double>(work.blocks());
    mean_ns += share * alone_ns.emplace_back(solve(gpu, {costs[i], 1, 1, false}).block_latency_ns);
  }
  for (size_t i = 0; i < costs.size() && costs.size() > 1 && kernel.work_scale == 1; ++i) {
    const BlockClass& kind = work.classes[i];
    if (kind.finishes_alone) prepared.serial_ns = std::max(alone_ns[i] - mean_ns, 0.0);
    const double density =
        static_cast<double>(kind.blocks) / static_cast<double>(kind.end_block() - kind.first_block);
    if (!kind.finishes_alone)
      prepared.classes.push_back(
          {kind.first_block, kind.end_block(), density, alone_ns[i] / mean_ns});
  }
  // A sliver of short blocks at the edges is not worth following block by block.
  const auto matters = [&](const PreparedKernel::Class& kind) {
    return kind.length > long_block_ratio ||
           (kind.length < short_block_ratio &&
            kind.density * static_cast<double>(kind.end_block - kind.first_block) >
                short_block_share * static_cast<double>(work.blocks()));
  };
  if (std::ranges::none_of(prepared.classes, matters)) prepared.classes.clear();
}

}  // namespace

// A copy within the device reads and writes each byte.
double copy_gb_per_s(const Gpu& gpu, Direction direction) {
  return direction == Direction::on_device ? gpu.dram_gb_per_s * gpu.dram.write_efficiency.value / 2
                                           : gpu.queues.host_link_gb_per_s.value;
}

double PreparedKernel::length_of(int64_t block) const {
  if (is_uniform()) return 1;
  if (classes.empty()) return 1 + spread * (2 * random_share(block) - 1);
  const auto density = [&](const Class& kind) {
    return block >= kind.first_block && block < kind.end_block ? kind.density : 0;
  };
  double left = 0;
  for (const Class& kind : classes) left += density(kind);
  left *= random_share(block);
  for (const Class& kind : classes) {
    left -= density(kind);
    if (left < 0) return kind.length;
  }
  return 1;
}

// Unless it is known what comes between, each kernel has buffers of its own.
std::vector<double> evicted_shares(const Gpu& gpu, const std::vector<WorkloadKernel>& kernels) {
  const double all_bytes = bytes_of_all(kernels);
  const double cache_bytes = last_cache_bytes(gpu);
  std::vector<double> shares;
  for (const WorkloadKernel& kernel : kernels) {
    const double own_bytes = kernel.work ? footprint_bytes(*kernel.work) : 0;
    const auto evicts = [&](double other_bytes) {
      return own_bytes + other_bytes > cache_bytes &&
             own_bytes <
                 std::min(cache_bytes, dominant_footprint_share * (own_bytes + other_bytes));
    };
    const std::vector<double> parts =
        kernel.other_bytes.empty() ? std::vector{all_bytes - own_bytes} : kernel.other_bytes;
    shares.push_back(static_cast<double>(std::ranges::count_if(parts, evicts)) /
                     static_cast<double>(parts.size()));
  }
  return shares;
}

// A kernel that fits in the cache leaves its writes there, and the next that does not fit pushes
// them out. Only a recording says that kernels have the cache's contents in common.
std::vector<double> inherited_write_bytes(const Gpu& gpu, const Workload& workload) {
  const double cache_bytes = last_cache_bytes(gpu);
  std::vector<std::optional<double>> left_bytes;  // Absent for one that does not fit.
  for (const WorkloadKernel& kernel : workload.kernels) {
    const double own_bytes =
        kernel.work && !kernel.other_bytes.empty() ? footprint_bytes(*kernel.work) : 0;
    const double stored_bytes =
        own_bytes > 0 ? totals(*kernel.work).sectors[MemoryOp::store] * gpu.arch.sector_bytes : 0;
    left_bytes.push_back(
        own_bytes > cache_bytes ? std::nullopt : std::optional(std::min(stored_bytes, own_bytes)));
  }
  std::vector<double> inherited(workload.kernels.size());
  std::vector<double> launches(workload.kernels.size());
  double dirty_bytes = 0;
  for (const Step& step : workload.steps) {
    if (step.kind != StepKind::kernel) continue;
    // A judgement: at most half of the cache is dirty.
    dirty_bytes = std::min(dirty_bytes + left_bytes[step.kernel].value_or(0), cache_bytes / 2);
    if (!left_bytes[step.kernel])
      inherited[step.kernel] +=
          (std::exchange(dirty_bytes, 0) - inherited[step.kernel]) / ++launches[step.kernel];
  }
  return inherited;
}

std::vector<PreparedKernel> prepare_kernels(const Gpu& gpu, const Workload& workload) {
  const double all_bytes = bytes_of_all(workload.kernels);
  const std::vector<double> shares = evicted_shares(gpu, workload.kernels);
  double copied_bytes = 0;
  for (const Step& step : workload.steps) copied_bytes = std::max(copied_bytes, step.bytes);
  const double cache_bytes = last_cache_bytes(gpu);
  std::vector<PreparedKernel> all;
  for (const WorkloadKernel& kernel : workload.kernels) {
    const Launch& launch = kernel.launch;
    const Occupancy placed = occupancy(gpu.arch, gpu.layout, query_of(launch));
    if (!placed.launchable())
      throw Error("", "a kernel of the workload cannot launch",
                  "Run 'wavecast occupancy' on each.");
    PreparedKernel& prepared =
        all.emplace_back(PreparedKernel{allocation_of(gpu.arch, launch), launch.grid.count(),
                                        static_cast<double>(placed.resident_blocks.value())});
    if (kernel.work) {
      const bool evicted = is_mostly_evicted(shares[all.size() - 1]);
      Residency residency = residency_of(gpu, launch, placed);
      residency.pays_for_all_writes = true;
      add_costs(gpu, kernel, residency, evicted, prepared);
      if (all_bytes + copied_bytes > cache_bytes &&
          (workload.kernels.size() > 1 || copied_bytes > 0))
        add_crowded_cost(gpu, kernel, residency, evicted, cache_bytes, prepared);
      continue;
    }
    const double turnover_ns = gpu.launch.refill_ns.value + prepared.allocation.warps *
                                                                gpu.launch.warp_start_cycles.value *
                                                                gpu.cycle_ns();
    prepared.fixed_ns = std::max(
        kernel.work_scale * (kernel.shortest_block_ns + kernel.longest_block_ns) / 2 + turnover_ns,
        least_block_ns);
    prepared.spread = kernel.work_scale * (kernel.longest_block_ns - kernel.shortest_block_ns) / 2 /
                      prepared.fixed_ns;
  }
  for (const Direction direction : every<Direction>()) all.push_back(copy_engine(gpu, direction));
  return all;
}

ResidentBlocks BlockLatencies::resident_blocks_of(uint32_t kernel, size_t blocks,
                                                  bool refilled) const {
  const double most =
      std::min(kernels_[kernel].capacity, static_cast<double>(kernels_[kernel].blocks));
  return {kernel,
          static_cast<int>(std::lround(std::log(static_cast<double>(blocks) / most) / level_step)),
          static_cast<int>(divide_up(blocks, static_cast<size_t>(gpu_.layout.sms))), refilled};
}

const BlockCost& BlockLatencies::crowded_cost(uint32_t kernel, double foreign_bytes) {
  const auto level = static_cast<int>(std::lround(std::log1p(foreign_bytes) / foreign_step));
  const auto [known, is_new] = crowded_costs_.try_emplace({kernel, level});
  if (is_new) known->second = kernels_[kernel].crowded_cost(std::expm1(foreign_step * level));
  return known->second;
}

// What each one fetches from DRAM, or leaves for it, pushes the others' data out of L2.
std::vector<SteadyState> BlockLatencies::solve_in_shared_cache(
    const std::vector<ResidentBlocks>& together, std::vector<ResidentKernel> resident_kernels) {
  std::vector<SteadyState> states = solve(gpu_, resident_kernels);
  for (int round = 0; round < crowding_rounds && together.size() > 1; ++round) {
    const auto blocks_per_ns = [&](size_t i) {
      return resident_kernels[i].blocks / states[i].block_latency_ns;
    };
    const auto bytes_per_ns = [&](size_t i) {
      return blocks_per_ns(i) * dram_bytes(resident_kernels[i].cost);
    };
    double all_bytes_per_ns = 0;
    for (size_t i = 0; i < together.size(); ++i) all_bytes_per_ns += bytes_per_ns(i);
    std::vector<ResidentKernel> crowded;
    bool has_changed = false;
    for (size_t i = 0; i < together.size(); ++i) {
      const ResidentKernel& own = resident_kernels[i];
      const BlockCost& cost =
          kernels_[together[i].kernel].crowded_cost
              ? crowded_cost(together[i].kernel,
                             std::max(all_bytes_per_ns - bytes_per_ns(i), 0.0) / blocks_per_ns(i))
              : own.cost;
      has_changed |= dram_bytes(cost) != dram_bytes(own.cost);
      crowded.push_back({cost, own.blocks, own.blocks_per_sm, own.refilled, own.colocated_share});
    }
    if (!has_changed) break;
    resident_kernels.swap(crowded);
    states = solve(gpu_, resident_kernels);
  }
  return states;
}

const std::vector<double>& BlockLatencies::latencies_ns(
    const std::vector<ResidentBlocks>& together) {
  if (known_.size() > most_remembered) known_.clear();
  const auto [known, is_new] = known_.try_emplace(together);
  if (!is_new) return known->second;
  std::vector<ResidentKernel> resident_kernels;
  double covered = 0;
  const auto share_of_sms = [&](const ResidentKernel& resident_kernel) {
    return std::min(resident_kernel.blocks / gpu_.layout.sms, 1.0);
  };
  for (const ResidentBlocks& resident_blocks : together) {
    const PreparedKernel& kernel = kernels_[resident_blocks.kernel];
    const double blocks = std::min(kernel.capacity, static_cast<double>(kernel.blocks)) *
                          std::exp(level_step * resident_blocks.level);
    covered += share_of_sms(resident_kernels.emplace_back(
        ResidentKernel{kernel.cost.value(), blocks, 1.0 * resident_blocks.blocks_per_sm,
                       resident_blocks.refilled}));
  }
  // Blocks go to empty SMs first, so kernels meet on one only once they cover the chip between
  // them.
  for (ResidentKernel& resident_kernel : resident_kernels) {
    const double own = share_of_sms(resident_kernel);
    resident_kernel.colocated_share =
        own * std::clamp((covered - 1) / std::max(std::min(own, covered - own), least_sm_share),
                         0.0, 1.0);
  }
  for (const SteadyState& steady_state :
       solve_in_shared_cache(together, std::move(resident_kernels)))
    known->second.push_back(steady_state.block_latency_ns);
  return known->second;
}

}  // namespace wavecast::internal
