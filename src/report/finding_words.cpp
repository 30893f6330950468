#include "report/finding_words.hpp"

#include <algorithm>
#include <cmath>

#include "model/explain/coalescing.hpp"
#include "model/explain/locate.hpp"
#include "model/support/math.hpp"
#include "report/caveat_words.hpp"
#include "report/occupancy_words.hpp"
#include "report/units.hpp"

namespace wavecast {
namespace {

std::string buffer_words(const std::string& name) {
  return name.empty() ? "an unnamed buffer" : text("'{}'", name);
}

class Narrator {
 public:
  Narrator(const Scenario& scenario, const Analysis& analysis)
      : scenario_(scenario),
        gpu_(scenario.gpu),
        analysis_(analysis),
        time_(analysis.time),
        placed_(occupancy(gpu_.arch, gpu_.layout, query_of(scenario.launch))),
        blocks_(scenario.launch.grid.count()),
        threads_(scenario.launch.block.count()) {}

  std::string words(Cause cause) const {
    switch (cause) {
      case Cause::cannot_launch: return refusal_words(scenario_);
      case Cause::too_few_blocks:
        return text("With {}, {} of the {} SMs get no work.", count_words(blocks_, "block"),
                    gpu_.layout.sms - placed_.sms_used.value(), gpu_.layout.sms);
      case Cause::too_few_threads:
        return text(
            "The launch has {}, and this kernel needs {} resident to reach 90% of its best "
            "throughput.",
            count_words(blocks_ * threads_, "thread"), count_words(analysis_.saturation_threads));
      case Cause::tail_wave: return tail_wave();
      case Cause::partial_warp:
        return text("A block of {} leaves {} of its last warp's {} lanes idle.",
                    count_words(threads_, "thread"),
                    round_up<int64_t>(threads_, gpu_.arch.warp_threads) - threads_,
                    gpu_.arch.warp_threads);
      case Cause::low_occupancy:
        return text("Occupancy is {}: {}. More warps would hide more of the waiting.",
                    percent_words(placed_.occupancy.value()), residency_words(placed_));
      case Cause::block_dispatch: return block_dispatch();
      case Cause::launch_overhead:
        return text("Every launch costs {} whatever it does, even back to back in a graph.",
                    time_words(time_.fixed_ns / 1e3));
      case Cause::memory_latency:
        // The path is that of the average block.
        if (time_.cost.path.memory_ns < gpu_.cycle_ns() * gpu_.l1.latency_cycles.value)
          return "The few blocks that use memory wait for it, with too few requests in flight to "
                 "hide that.";
        return text(
            "A block waits {} for memory even on an idle chip, and too few requests are in flight "
            "to hide it.",
            time_words(time_.cost.path.memory_ns / 1e3));
      case Cause::dram_bandwidth: return dram_bandwidth();
      case Cause::l2_bandwidth: return l2_bandwidth();
      case Cause::l1_bandwidth:
        return text("The pipe that L1 and shared memory have in common is {} busy.",
                    busy(Resource::l1));
      case Cause::cache_capacity: return cache_capacity();
      case Cause::tlb_reach:
        return text(
            "Scattered accesses range over more than the {} that address translation covers.",
            size_words(gpu_.memory.tlb_reach_gib.value * gib));
      case Cause::uncoalesced: return uncoalesced();
      case Cause::compute: return compute();
      case Cause::barriers:
        return text("Each warp stops at {} barriers, and waits there for the slowest of its block.",
                    per_warp(analysis_.counts.work.barriers));
      case Cause::atomic_contention:
        return text(
            "{} warp-wide atomics queue for the same few addresses, the most wanted of which is {} "
            "busy.",
            count_words(analysis_.counts.work.requests[MemoryOp::atomic]),
            busy(Resource::atomic_units));
      case Cause::register_spills: return register_spills();
      case Cause::bank_conflicts: return bank_conflicts();
      case Cause::divergence: return divergence();
      case Cause::serial_tail:
        return "The last block to arrive does the remaining work alone, while the rest of the chip "
               "is idle.";
      case Cause::redundant_work:
        return text(
            "{} read and write just the same addresses, so each repeats the others' work. Is "
            "blockIdx missing from an index?",
            count_words(scenario_.work.copies, "block"));
      case Cause::load_imbalance: return load_imbalance();
      default: break;
    }
    return text("Each warp waits at {} memory fences, of at least {} ns each.",
                per_warp(analysis_.counts.work.fences), amount_words(gpu_.sm.fence_ns.value));
  }

 private:
  std::string busy(Resource resource) const {
    return percent_words(std::min(1.0, time_.pace.utilization[resource]));
  }

  std::string per_warp(double total) const {
    return amount_words(total / static_cast<double>(blocks_) / placed_.fit.warps_per_block);
  }

  std::string tail_wave() const {
    const int64_t resident = placed_.resident_blocks.value();
    if (blocks_ > resident) {
      return text(
          "The chip holds {} at once, so a last wave of {} runs with the rest of the chip idle.",
          count_words(resident, "block"), count_words(time_.last_wave_blocks));
    }
    const int64_t sms = placed_.sms_used.value();
    return text("{} do not divide evenly among {} SMs: the rest wait for those that get {}.",
                count_words(blocks_, "block"), sms, divide_up(blocks_, sms));
  }

  std::string block_dispatch() const {
    const double dispatch_ns = gpu_.launch.dispatch_ns.value;
    const double all_ns = dispatch_ns * static_cast<double>(blocks_);
    if (all_ns > time_.time_ns / 2) {
      return text("The chip starts one block every {} ns at best, so starting {} takes {}.",
                  amount_words(dispatch_ns), count_words(blocks_), time_words(all_ns / 1e3));
    }
    return text(
        "Blocks are short: a slot stands empty for {} ns between one block and the next, of {} ns "
        "in all.",
        amount_words(time_.cost.path.turnover_ns), amount_words(time_.pace.life_ns));
  }

  std::string cache_capacity() const {
    const double touched_bytes = footprint_bytes(scenario_.work);
    const double held_bytes = gpu_.caches[gpu_.cache_levels() - 1].mib * mib;
    return text(
        "The launch touches {} and L{} holds {}{}, so data is evicted before it is used again.",
        size_words(touched_bytes), gpu_.cache_levels() + 1, size_words(held_bytes),
        touched_bytes <= held_bytes ? ", not all of which one kernel can fill with distinct data"
                                    : "");
  }

  std::string dram_bandwidth() const {
    const Counts& counts = analysis_.counts;
    const double gb_per_s = (counts.dram_read_bytes + counts.dram_write_bytes) / time_.time_ns;
    return text("It reads {} and writes {} at {} GB/s, {} of the rated {}.",
                size_words(counts.dram_read_bytes), size_words(counts.dram_write_bytes),
                amount_words(gb_per_s), percent_words(gb_per_s / gpu_.dram_gb_per_s),
                amount_words(gpu_.dram_gb_per_s));
  }

  std::string l2_bandwidth() const {
    const bool in_link =
        time_.pace.utilization[Resource::sm_link] > time_.pace.utilization[Resource::l2];
    return text("{} pass between the SMs and L2, which keeps {} {} busy.",
                size_words(analysis_.counts.l2_sectors * gpu_.arch.sector_bytes),
                in_link ? "each working SM's link" : "L2",
                busy(in_link ? Resource::sm_link : Resource::l2));
  }

  std::string uncoalesced() const {
    const MemoryStream* stream = most_wasteful_stream(scenario_.work, gpu_.arch);
    if (stream == nullptr) return "Warps touch more sectors than their bytes need.";
    return text("A warp's {} {} touches {} sectors, where {} would hold its bytes.",
                stream->op == MemoryOp::load ? "load from" : "store to",
                buffer_words(scenario_.work.buffers[stream->buffer].name),
                amount_words(stream->shape.sectors),
                amount_words(fewest_sectors(stream->shape, gpu_.arch)));
  }

  std::string register_spills() const {
    const int64_t spilled = scenario_.launch.resources.spill_bytes.value_or(0);
    const std::string reason = spilled > 0
                                   ? text("At {} registers the compiler spills {} bytes a thread",
                                          scenario_.launch.resources.registers.value(), spilled)
                                   : "Values that do not fit in registers, or arrays with a "
                                     "varying index, live in local memory";
    return text("{}, and each warp makes {} loads and stores for them.", reason,
                per_warp(local_requests(scenario_.work)));
  }

  std::string bank_conflicts() const {
    const BankedAccess* access = worst_bank_conflict(scenario_.work);
    if (access == nullptr) return "Lanes of a warp queue for one bank of shared memory.";
    if (access->is_constant)
      return text(
          "A warp asks constant memory for {} different addresses at once, and gets them one at a "
          "time.",
          amount_words(access->passes));
    return text(
        "A warp's access to shared memory takes {} turns at the banks, where {} would do. Padding "
        "rows by one element often cures it.",
        amount_words(access->passes), amount_words(access->least_passes));
  }

  std::string divergence() const {
    double active = 0;
    for (const BlockClass& kind : scenario_.work.classes) {
      for (const Phase& phase : kind.phases)
        active += static_cast<double>(kind.blocks) * phase.repeats * phase.warps *
                  issued_instructions(phase) * phase.lane_share;
    }
    return text(
        "Threads of a warp branch apart, so that only {} of them take part in an average "
        "instruction.",
        percent_words(active / analysis_.counts.work.warp_instructions));
  }

  std::string load_imbalance() const {
    const BlockClass* longest = longest_class(scenario_.work);
    const double mean = analysis_.counts.work.warp_instructions / static_cast<double>(blocks_);
    return text(
        "The longest blocks run {}× the instructions of the average one, and are still at it when "
        "the others have ended.",
        amount_words(longest == nullptr ? 1 : instructions_per_block(*longest) / mean));
  }

  std::string compute() const {
    const WorkTotals& work = analysis_.counts.work;
    const auto cycles = [&](Pipe pipe) {
      const double count = pipe == Pipe::shared ? 0 : work.instructions[pipe];
      return count > 0 ? count * gpu_.arch.warp_threads / gpu_.sm.pipes[pipe].per_clock.value : 0;
    };
    const auto pipes = every<Pipe>();
    const Pipe busiest = *std::ranges::max_element(pipes, {}, cycles);
    const bool by_issue =
        work.warp_instructions / gpu_.sm.issue_per_clock.value > 1.2 * cycles(busiest);
    const std::string instructions =
        by_issue ? per_warp(work.warp_instructions)
                 : per_warp(work.instructions[busiest]) + " " + name_of(busiest);
    constexpr double mostly_waiting = 0.6;
    return text(
        "Each warp runs {} instructions, which keep the {} {} busy{}.", instructions,
        by_issue ? "schedulers" : "pipe", busy(Resource::sub_core),
        time_.pace.utilization[Resource::sub_core] < mostly_waiting && time_.bound == Cause::compute
            ? ": most wait for the one before"
            : "");
  }

  const Scenario& scenario_;
  const Gpu& gpu_;
  const Analysis& analysis_;
  const LaunchTime& time_;
  Occupancy placed_;
  int64_t blocks_;
  int64_t threads_;
};

std::string change_words(const Change& change) {
  const std::string from = amount_words(change.from);
  const std::string to = amount_words(change.to);
  switch (change.kind) {
    case Change::Kind::macro:
    case Change::Kind::parameter:
      return text("Set {}={} instead of {}", change.name, change.to, change.from);
    case Change::Kind::block_size:
      return text("Run the same threads in blocks of {} instead of {}", to, from);
    case Change::Kind::registers:
      return text("Get from {} registers to {}, if that spills nothing", from, to);
    case Change::Kind::shared_bytes: return text("Cut shared memory from {} bytes to {}", from, to);
    case Change::Kind::in_flight:
      return text("Unroll, so that {} loads are in flight instead of {}", to, from);
    case Change::Kind::ilp: return text("Interleave {} independent chains instead of {}", to, from);
    case Change::Kind::coalesce: break;
  }
  return text("Lay out {} so that neighbouring threads touch neighbouring bytes",
              buffer_words(change.name));
}

}  // namespace

std::string cause_words(Cause cause) {
  switch (cause) {
    case Cause::dram_bandwidth: return "DRAM bandwidth";
    case Cause::l2_bandwidth: return "L2 bandwidth";
    case Cause::l1_bandwidth: return "L1 bandwidth";
    case Cause::tlb_reach: return "TLB reach";
    case Cause::uncoalesced: return "uncoalesced access";
    default: return join(split(name_of(cause), '_'), " ");
  }
}

std::string finding_words(const Finding& finding, const Scenario& scenario,
                          const Analysis& analysis) {
  return (finding.source ? source_words(*finding.source) + ": " : "") +
         Narrator(scenario, analysis).words(finding.cause);
}

std::string advice_words(const Advice& advice, const Analysis& analysis) {
  return text("{}: {}, {:.2f}× as fast.", change_words(advice.change),
              time_words(advice.time_ns / 1e3), analysis.time.time_ns / advice.time_ns);
}

std::string refusal_words(const Scenario& scenario) {
  const OccupancyQuery query = query_of(scenario.launch);
  const Occupancy result = occupancy(scenario.gpu.arch, scenario.gpu.layout, query);
  return capitalized(violation_words(result.violations.front(), scenario.gpu.arch, query, result)) +
         ".";
}

std::optional<std::string> first_fix_words(const Scenario& scenario) {
  const std::vector<Fix> fixes =
      nearest_fixes(scenario.gpu.arch, scenario.gpu.layout, query_of(scenario.launch));
  if (fixes.empty()) return std::nullopt;
  return fix_words(fixes.front(), scenario.gpu.arch.vendor);
}

}  // namespace wavecast
