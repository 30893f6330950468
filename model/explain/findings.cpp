#include "model/explain/findings.hpp"

#include <algorithm>
#include <cmath>

#include "model/explain/coalescing.hpp"
#include "model/explain/locate.hpp"
#include "model/explain/without.hpp"
#include "model/support/math.hpp"

namespace wavecast {
namespace {

constexpr double noticeable_share = 0.05;
constexpr double boundless = 1e12;

// Takes the cause out of the hardware. False if it does not lie there.
bool remove_from_gpu(Cause cause, Gpu& gpu) {
  const auto set = [](double value, std::initializer_list<Parameter*> parameters) {
    for (Parameter* parameter : parameters) parameter->value = value;
  };
  switch (cause) {
    case Cause::block_dispatch:
      set(0, {&gpu.launch.dispatch_ns, &gpu.launch.refill_ns, &gpu.launch.warp_start_cycles});
      break;
    case Cause::launch_overhead: set(0, {&gpu.launch.floor_ns, &gpu.launch.memory_floor_ns}); break;
    case Cause::memory_latency:
      set(0, {&gpu.l1.latency_cycles, &gpu.dram.latency_ns, &gpu.dram.spread_ns,
              &gpu.memory.atomic_latency_ns});
      for (ChipCache& cache : gpu.caches) set(0, {&cache.latency_ns, &cache.spread_ns});
      break;
    case Cause::dram_bandwidth: gpu.dram_gb_per_s = boundless; break;
    case Cause::l2_bandwidth:
      set(boundless, {&gpu.sm.read_bytes_per_clock, &gpu.sm.requests_per_clock});
      for (ChipCache& cache : gpu.caches) set(boundless, {&cache.gb_per_s, &cache.requests_per_ns});
      break;
    case Cause::l1_bandwidth:
      set(0, {&gpu.l1.pass_cycles, &gpu.l1.line_cycles, &gpu.l1.swept_line_cycles});
      set(boundless, {&gpu.sm.pipes[Pipe::shared].per_clock});
      break;
    case Cause::tlb_reach: set(0, {&gpu.memory.tlb_miss_ns}); break;
    case Cause::compute:
      set(boundless, {&gpu.sm.issue_per_clock});
      for (const Pipe pipe : every<Pipe>()) {
        if (pipe != Pipe::shared) gpu.sm.pipes[pipe] = {{boundless}, {0}};
      }
      break;
    case Cause::atomic_contention:
      set(0, {&gpu.memory.atomic_address_ns, &gpu.memory.atomic_sector_ns});
      break;
    case Cause::fences:
      set(0, {&gpu.sm.fence_ns, &gpu.sm.fence_warp_ns, &gpu.sm.fence_sm_ns});
      break;
    default: return false;
  }
  return true;
}

class Counterfactual {
 public:
  Counterfactual(const Scenario& scenario, const LaunchTime& time)
      : scenario_(scenario),
        time_ns_(time.time_ns),
        blocks_(static_cast<double>(scenario.launch.grid.count())),
        residency_(residency_of(scenario)) {}

  double saving_ns(Cause cause) const {
    const Gpu& gpu = scenario_.gpu;
    switch (cause) {
      case Cause::too_few_blocks:
        return blocks_ < residency_.sms ? time_ns_ - evenly(residency_.sms) : 0;
      case Cause::too_few_threads:
        return blocks_ < residency_.blocks
                   ? evenly(std::max(blocks_, residency_.sms)) - evenly(residency_.blocks)
                   : 0;
      case Cause::tail_wave:
        return has_tail() ? time_ns_ - evenly(std::min(blocks_, residency_.blocks)) : 0;
      case Cause::low_occupancy: return saving_at_full_occupancy();
      case Cause::cache_capacity: return saving_with_boundless_cache();
      case Cause::uncoalesced: return saving_with(coalesced(scenario_.work, gpu.arch));
      case Cause::barriers: return saving_with(without_barriers(scenario_.work));
      case Cause::register_spills: return saving_with(without_local_memory(scenario_.work));
      case Cause::bank_conflicts: return saving_with(without_bank_conflicts(scenario_.work));
      case Cause::divergence: return saving_with(without_divergence(scenario_.work));
      case Cause::serial_tail: return saving_with(without_serial_tail(scenario_.work));
      case Cause::redundant_work: return saving_with(without_copies(scenario_.work));
      case Cause::load_imbalance: return saving_with(evenly_loaded(scenario_.work));
      case Cause::partial_warp: {
        const int64_t threads = scenario_.launch.block.count();
        const int64_t lanes = round_up<int64_t>(threads, gpu.arch.warp_threads);
        return saving_with(with_full_warps(
            scenario_.work, static_cast<double>(threads) / static_cast<double>(lanes)));
      }
      default: break;
    }
    Gpu changed = gpu;
    if (!remove_from_gpu(cause, changed)) return 0;
    return time_ns_ - launch_time(changed, scenario_.work, residency_, scenario_.cold).time_ns;
  }

 private:
  double saving_with(const Work& work) const {
    return time_ns_ - launch_time(scenario_.gpu, work, residency_, scenario_.cold).time_ns;
  }

  double evenly(double resident_blocks) const {
    Residency residency = residency_;
    residency.even_blocks = resident_blocks;
    return launch_time(scenario_.gpu, scenario_.work, residency, scenario_.cold).time_ns;
  }

  bool has_tail() const {
    return blocks_ > residency_.sms &&
           std::fmod(blocks_, blocks_ > residency_.blocks ? residency_.blocks : residency_.sms) > 0;
  }

  double saving_at_full_occupancy() const {
    const Architecture& arch = scenario_.gpu.arch;
    const auto warps =
        static_cast<double>(divide_up<int64_t>(scenario_.launch.block.count(), arch.warp_threads));
    const double all_slots =
        std::min(blocks_, scenario_.gpu.layout.sms * arch.max_warps_per_sm / warps);
    return all_slots > residency_.blocks ? evenly(residency_.blocks) - evenly(all_slots) : 0;
  }

  // Data far larger than the cache is no finding merely because the next launch could reuse it.
  double saving_with_boundless_cache() const {
    Gpu changed = scenario_.gpu;
    ChipCache& last = changed.caches[changed.cache_levels() - 1];
    if (last.mib <= 0) return 0;
    const bool cold = scenario_.cold || footprint_bytes(scenario_.work) > 2 * last.mib * mib;
    last.mib = boundless;
    Residency residency = residency_;
    residency.pays_for_all_writes = true;
    return launch_time(scenario_.gpu, scenario_.work, residency, cold).time_ns -
           launch_time(changed, scenario_.work, residency, cold).time_ns;
  }

  const Scenario& scenario_;
  double time_ns_;
  double blocks_;
  Residency residency_;
};

}  // namespace

double cost_of(Cause cause, const Scenario& scenario, const LaunchTime& time) {
  return std::clamp(Counterfactual(scenario, time).saving_ns(cause), 0.0, time.time_ns);
}

std::vector<Finding> find_causes(const Scenario& scenario, const LaunchTime& time) {
  std::vector<Finding> findings;
  for (const Cause cause : every<Cause>()) {
    const double cost_ns = cost_of(cause, scenario, time);
    if (cost_ns >= noticeable_share * time.time_ns || cause == time.bound)
      findings.push_back({cause, cost_ns, {}, locate(cause, scenario)});
  }
  std::ranges::stable_sort(findings, std::greater{}, &Finding::cost_ns);
  return findings;
}

}  // namespace wavecast
