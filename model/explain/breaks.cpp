#include "model/explain/breaks.hpp"

#include <algorithm>
#include <cmath>

namespace wavecast {
namespace {

constexpr double noticeable_slowdown = 1.05;
// A cache counts as overflowing once its misses rise by this share of what it is asked for.
constexpr double noticeable_misses = 0.15;

// The share of all sectors that miss a cache for its size alone, and would hit if it had no limit.
double capacity_misses(const CurvePoint& point, int level) {
  const bool in_l1 = level == 1;
  Scenario roomy = *point.scenario;
  double asked = 0;
  for (const double sectors : point.analysis->counts.work.sectors.values) asked += sectors;
  if (asked <= 0) return 0;
  const auto missed = [&](const BlockCost& cost) {
    const bool is_last = level == static_cast<int>(roomy.gpu.cache_levels()) + 1;
    const double sectors =
        is_last ? (cost.dram_read_bytes + cost.dram_write_bytes) / roomy.gpu.arch.sector_bytes
        : in_l1 ? cost.l2_sectors
                : cost.l3_sectors;
    return sectors * static_cast<double>(roomy.work.blocks());
  };
  (in_l1 ? roomy.gpu.l1.kib.value : roomy.gpu.caches[static_cast<size_t>(level - 2)].mib) = 1e9;
  return (missed(point.analysis->time.cost) - missed(predict_time(roomy).value().cost)) / asked;
}

// The cause whose cost for the same work grew most. A busy resource's cost grows with any other's,
// so a fault in the launch or the accesses comes first if it explains most of the loss.
Cause cause_of_slowdown(const CurvePoint& from, const CurvePoint& to, double ratio) {
  const double lost_ns = to.analysis->time.time_ns - ratio * from.analysis->time.time_ns;
  const auto growth = [&](Cause cause) {
    return cost_of(cause, *to.scenario, to.analysis->time) -
           ratio * cost_of(cause, *from.scenario, from.analysis->time);
  };
  using enum Cause;
  const std::array faults = {tail_wave,   too_few_blocks, low_occupancy,  partial_warp,
                             uncoalesced, tlb_reach,      too_few_threads};
  const Cause fault = *std::ranges::max_element(faults, {}, growth);
  if (growth(fault) > lost_ns / 2) return fault;
  const auto causes = every<Cause>();
  return *std::ranges::max_element(causes, {}, growth);
}

bool is_overhead(Cause cause) {
  return cause == Cause::block_dispatch || cause == Cause::launch_overhead;
}

std::optional<Break> break_between(const CurvePoint& from, const CurvePoint& to, size_t at) {
  if (from.analysis == nullptr || to.analysis == nullptr) {
    if (from.analysis == to.analysis) return std::nullopt;
    return Break{
        at, to.analysis == nullptr ? Break::Kind::stops_launching : Break::Kind::starts_launching,
        Cause::cannot_launch};
  }
  const double ratio = work_ratio(from, to);
  const double slowdown = to.analysis->time.time_ns / from.analysis->time.time_ns / ratio;
  for (int level = static_cast<int>(to.scenario->gpu.cache_levels()) + 1; level >= 1; --level) {
    if (level > static_cast<int>(from.scenario->gpu.cache_levels()) + 1) continue;
    const bool overflowed = capacity_misses(from, level) > noticeable_misses;
    if (overflowed == (capacity_misses(to, level) > noticeable_misses)) continue;
    return Break{at, overflowed ? Break::Kind::cache_fits : Break::Kind::cache_overflows,
                 Cause::cache_capacity, slowdown, level};
  }
  if (slowdown > noticeable_slowdown)
    return Break{at, Break::Kind::slows, cause_of_slowdown(from, to, ratio), slowdown};
  const Cause before = from.analysis->time.bound;
  const Cause after = to.analysis->time.bound;
  if (before == after) return std::nullopt;
  // Leaving an overhead behind is that overhead's break; otherwise it is the new limit's.
  return Break{at, Break::Kind::new_bound, is_overhead(before) ? before : after, slowdown};
}

}  // namespace

double work_ratio(const CurvePoint& from, const CurvePoint& to) {
  const auto amount = [](const CurvePoint& point) {
    return amount_of(point.scenario->launch, point.scenario->work, point.scenario->gpu.arch);
  };
  const WorkAmount before = amount(from);
  const WorkAmount after = amount(to);
  const double ratio =
      std::max(before.bytes > 0 ? after.bytes / before.bytes : 0,
               before.instructions > 0 ? after.instructions / before.instructions : 0);
  return ratio > 0 ? ratio : 1;
}

std::vector<Break> find_breaks(std::span<const CurvePoint> points) {
  std::vector<Break> breaks;
  std::optional<Break> previous;
  for (size_t i = 1; i < points.size(); ++i) {
    const std::optional<Break> found = break_between(points[i - 1], points[i], i);
    // A long slide with one cause is one break, but each step of a staircase is its own.
    const bool continues = found && previous && found->kind == Break::Kind::slows &&
                           found->cause == previous->cause && found->cause != Cause::tail_wave &&
                           found->cause != Cause::low_occupancy;
    if (found && !continues) breaks.push_back(*found);
    previous = found;
  }
  return breaks;
}

}  // namespace wavecast
