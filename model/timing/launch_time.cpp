#include "model/timing/launch_time.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>

#include "model/kernel/tolerances.hpp"
#include "model/timing/soft_maximum.hpp"
#include "model/timing/stragglers.hpp"
#include "model/timing/waiting.hpp"

namespace wavecast::internal {
namespace {

// A judgement. The dispatcher is a fixed-rate stage, so its knee is sharp.
constexpr double dispatch_softness = 1.0 / 24;
// A judgement: a part of the time is named as its bound once it is most of it.
constexpr double dominant_share = 0.5;

double on_fullest_sm(const Residency& residency, double blocks) {
  return std::clamp(ceil_of_ratio(blocks, residency.sms), 1.0, residency.blocks_per_sm);
}

double last_wave_blocks(const Work& work, const Residency& residency) {
  const int64_t rest = work.blocks() % static_cast<int64_t>(residency.blocks);
  return rest > 0 ? static_cast<double>(rest) : residency.blocks;
}

struct Waves {
  double time_ns = 0;
  double block_ns = 0;  // The sum of all blocks' latencies.
  SteadyState steady_state;
};

// A scheduler keeps to its favourite warps, so the others end last, with nothing left to hide their
// stalls behind.
double drained_ns(const Gpu& gpu, const BlockCost& cost, const SteadyState& wave) {
  if (!cost.pipelines.empty()) return wave.block_latency_ns;
  const double busy_ns = wave.utilization[Resource::sub_core] * wave.block_latency_ns;
  return std::max(wave.block_latency_ns,
                  busy_ns + gpu.sm.drain_share.value * (cost.bubbles_ns + cost.path.memory_ns));
}

// In a launch of one wave, an atomic that each warp runs once comes at the same moment in all
// blocks, so its queue adds to their other work. Warps fall out of step as they run it more often.
double with_atomics_in_step_ns(const Gpu& gpu, const ResidentKernel& wave) {
  if (!wave.cost.is_traced || wave.cost.atomic_rounds <= 0 || !wave.cost.pipelines.empty())
    return 0;
  BlockCost rest = wave.cost;
  const double queue_ns = wave.blocks * std::exchange(rest.demand_ns[Resource::atomic_units], 0);
  return solve(gpu, {rest, wave.blocks, wave.blocks_per_sm, false, 1, true}).block_latency_ns +
         queue_ns / std::max(rest.atomic_rounds, 1.0);
}

Waves real_waves(const Gpu& gpu, const BlockCost& cost, double blocks, double in_last,
                 const Residency& residency) {
  const ResidentKernel last_wave = {cost,  in_last, on_fullest_sm(residency, in_last),
                                    false, 1,       blocks <= residency.blocks};
  if (blocks <= residency.blocks) {
    const SteadyState only = solve(gpu, last_wave);
    return {std::max(drained_ns(gpu, cost, only), with_atomics_in_step_ns(gpu, last_wave)),
            blocks * only.block_latency_ns, only};
  }
  const auto [full, last] =
      solve_apart(gpu, {cost, residency.blocks, residency.blocks_per_sm, true}, last_wave);
  const double in_full_ns = (blocks - in_last) * full.block_latency_ns;
  return {in_full_ns / residency.blocks + drained_ns(gpu, cost, last),
          in_full_ns + in_last * last.block_latency_ns, full};
}

Waves even_waves(const Gpu& gpu, const BlockCost& cost, double blocks, double resident,
                 double sms) {
  const SteadyState steady_state =
      solve(gpu, {cost, resident, std::max(resident / sms, 1.0), true});
  return {blocks / resident * steady_state.block_latency_ns, blocks * steady_state.block_latency_ns,
          steady_state};
}

}  // namespace

MemoryGeometry geometry_of(const Architecture& arch) {
  return {1.0 * arch.warp_threads, 1.0 * arch.sector_bytes, 1.0 * arch.burst_bytes,
          1.0 * arch.line_bytes, 1.0 * arch.page_bytes};
}

Residency residency_of(const Gpu& gpu, const Launch& launch, const Occupancy& occupancy) {
  const BlockFit& fit = occupancy.fit;
  // Left to itself, the driver gives L1 all that the resident blocks do not need.
  const int carveout_bytes =
      launch.options.carveout_pct
          ? fit.shared_pool_bytes
          : smallest_carveout_bytes(gpu.arch, int64_t{fit.blocks} * fit.shared_bytes_per_block);
  const int sms_used = occupancy.sms_used.value();
  const int sms = launch.grid.count() > sms_used ? sms_used : occupancy.reachable_sms.value();
  return {1.0 * sms, 1.0 * fit.blocks, static_cast<double>(occupancy.resident_blocks.value()),
          1.0 * carveout_bytes};
}

std::vector<BlockCost> class_costs(const Gpu& gpu, const Work& work, const Residency& residency,
                                   bool cold) {
  const auto blocks = static_cast<double>(work.blocks());
  boost::container::small_vector<BufferTraffic, usual_buffers> traffic(work.buffers.size());
  route_traffic(gpu, work,
                {std::min(blocks, residency.sms), on_fullest_sm(residency, blocks),
                 residency.shared_carveout_bytes, cold, work.classes.front().phases.front().warps,
                 residency.pays_for_all_writes, residency.foreign_bytes_per_block},
                {traffic.data(), traffic.size()});
  std::vector<BlockCost> costs;
  costs.reserve(work.classes.size());
  for (const BlockClass& kind : work.classes) {
    const auto add = [&](std::span<const BufferTraffic> routed) {
      costs.push_back(block_cost(gpu, kind, routed, work.cluster_blocks));
      if (kind.pipeline) add_pipeline(gpu, work, kind, routed, residency.pipeline, costs.back());
    };
    if (work.classes.size() == 1) {
      add({traffic.data(), traffic.size()});
      break;
    }
    auto own = traffic;
    adjust_for_class(gpu, work, kind, residency.shared_carveout_bytes, {own.data(), own.size()});
    add({own.data(), own.size()});
  }
  // A queue moves at one pace for all blocks, so each is charged the average.
  const double serial_ns = serial_ns_per_block(gpu, work, residency.blocks);
  for (BlockCost& cost : costs) {
    double& demand_ns = cost.demand_ns[Resource::atomic_units];
    demand_ns = std::max(demand_ns, serial_ns);
  }
  return costs;
}

LaunchTime launch_time(const Gpu& gpu, const Work& work, const Residency& residency, bool cold) {
  const auto blocks = static_cast<double>(work.blocks());
  const double sms_used = std::min(blocks, residency.sms);
  const std::vector<BlockCost> costs = class_costs(gpu, work, residency, cold);

  LaunchTime time;
  const double dispatch_ns = gpu.launch.dispatch_ns.value;
  const double share_of_path = std::min(1.0, blocks / residency.even_blocks.value_or(1));
  double last_end_ns = 0;  // No block ends before the dispatcher reaches it and it has run.
  for (size_t i = 0; i < costs.size(); ++i) {
    const BlockClass& kind = work.classes[i];
    const BlockCost& cost = costs[i];
    if (costs.size() == 1) {
      time.cost = cost;
    } else {
      accumulate(time.cost, cost, static_cast<double>(kind.blocks) / blocks);
    }
    const double start_ns =
        static_cast<double>(kind.end_block()) * dispatch_ns - gpu.launch.head_start_ns.value;
    const double block_latency_ns =
        std::max(cost.path.total_ns() * share_of_path, cost.path.turnover_ns + cost.first_wait_ns);
    last_end_ns = std::max(last_end_ns, std::max(start_ns, 0.0) + block_latency_ns);
  }

  time.last_wave_blocks = last_wave_blocks(work, residency);
  const Waves waves =
      residency.even_blocks
          ? even_waves(gpu, time.cost, blocks, *residency.even_blocks, residency.sms)
          : real_waves(gpu, time.cost, blocks, time.last_wave_blocks, residency);
  time.steady_state = waves.steady_state;

  // A resource that binds stands idle until the first blocks have started and got their data.
  const double ramp_up_ns =
      (time.cost.path.turnover_ns + time.cost.first_wait_ns) *
      (1 - waves.steady_state.unloaded_latency_ns / waves.steady_state.block_latency_ns);
  const StragglerTail tail = straggler_tail(gpu, work, costs, residency, waves.time_ns,
                                            waves.steady_state.block_latency_ns);
  const double running_ns =
      sms_used * dispatch_ns + ramp_up_ns + waves.time_ns + tail.uneven_ns + tail.serial_ns;
  time.fixed_ns =
      gpu.launch.floor_ns.value + (time.cost.touches_memory ? gpu.launch.memory_floor_ns.value : 0);
  // The two limits only interfere with each other once blocks wait for slots.
  const double softness = dispatch_softness * (1 - std::min(1.0, residency.blocks / blocks));
  time.time_ns = time.fixed_ns + soft_maximum(running_ns, last_end_ns, softness);

  const bool starved =
      last_end_ns > running_ns && blocks * dispatch_ns > dominant_share * last_end_ns;
  time.bound = starved ? Cause::block_dispatch : waves.steady_state.bound;
  if (tail.uneven_ns > dominant_share * time.time_ns) time.bound = Cause::load_imbalance;
  if (tail.serial_ns > dominant_share * time.time_ns) time.bound = Cause::serial_tail;
  if (time.fixed_ns > dominant_share * time.time_ns) time.bound = Cause::launch_overhead;
  const double queued_share =
      work.serial_sections.empty() ? 0 : waves.steady_state.utilization[Resource::atomic_units];
  time.rough_ns = std::min(
      time.time_ns - time.fixed_ns,
      tail.uneven_ns + waves.time_ns * (queued_share + time.cost.path.sleep_ns /
                                                           waves.steady_state.block_latency_ns));
  const double resident_ns = starved ? blocks * time.cost.path.total_ns() : waves.block_ns;
  time.mean_warps_per_sm = std::max(0.0, resident_ns - blocks * time.cost.path.turnover_ns) *
                           time.cost.warps / sms_used / (time.time_ns - time.fixed_ns);
  return time;
}

double steady_rate(const Gpu& gpu, const BlockCost& cost, double resident_blocks, double sms) {
  const double ns_per_block = even_waves(gpu, cost, 1, resident_blocks, sms).time_ns;
  return 1 / soft_maximum(ns_per_block, gpu.launch.dispatch_ns.value, dispatch_softness);
}

}  // namespace wavecast::internal
