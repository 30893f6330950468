#include "model/explain/workload_findings.hpp"

#include <algorithm>

#include "model/explain/findings.hpp"
#include "model/support/math.hpp"

namespace wavecast::internal {
namespace {

// Beyond this many steps, whole waves for each are too many blocks to follow together.
constexpr size_t many_steps = 5000;
// Running all the steps at once means following every block, so a long workload is judged by a
// sample.
constexpr size_t sampled_stretches = 3, stretch_steps = 20;
constexpr size_t most_unsampled_steps = 200;
// Advice must save this share of the makespan, or it is not worth a change.
constexpr double least_workload_gain = 0.03;
// Later advice replaces earlier advice only if it leaves less than this share of its makespan.
constexpr double clearly_shorter = 0.999;
// Seeded orders and advice each get about this many simulated events, so that the answer is prompt.
constexpr int64_t spare_events = 10'000'000;
// Within that, the fewest and most simulations for the range, and for each finding's advice.
constexpr int64_t fewest_seeds = 2, most_seeds = 16;
constexpr int64_t fewest_tries = 1, most_tries = 8;
// The events for advice are divided among about this many findings.
constexpr int64_t usual_findings = 4;

// A host that queues everything at once, does no work and never waits.
Workload without_host(Workload workload) {
  workload.launch_ns = 0;
  for (Step& step : workload.steps) {
    if (step.runs_on_gpu()) continue;
    step = {step.name, StepKind::host, no_step, step.thread};
  }
  return workload;
}

Workload without_dependencies(Workload workload) {
  workload.streams.assign(workload.steps.size(), "");
  workload.legacy_stream = workload.hardware_queues = no_step;
  for (uint32_t i = 0; i < workload.steps.size(); ++i) {
    Step& step = workload.steps[i];
    if (step.runs_on_gpu()) step.after.clear();
    step.stream = step.runs_on_gpu() ? i : no_step;
  }
  return workload;
}

// Evenly spread stretches of a long workload, with the waits that lie within each.
Workload stretches_of(const Workload& workload) {
  Workload part = workload;
  part.steps.clear();
  for (size_t stretch = 0; stretch < sampled_stretches; ++stretch) {
    const size_t first = stretch * workload.steps.size() / sampled_stretches;
    const size_t start = part.steps.size();
    for (Step step : std::span(workload.steps).subspan(first, stretch_steps)) {
      std::erase_if(step.after, [&](uint32_t other) { return other - first >= stretch_steps; });
      for (uint32_t& other : step.after) other = static_cast<uint32_t>(other - first + start);
      part.steps.push_back(std::move(step));
    }
  }
  return part;
}

using Simulate = std::function<Timeline(const Workload&, SimulationOptions)>;

class WorkloadCounterfactuals {
 public:
  WorkloadCounterfactuals(const Gpu& gpu, const Workload& workload, const Timeline& timeline,
                          LatencyCache& steady_states, const Simulate& run)
      : gpu_(gpu),
        workload_(workload),
        timeline_(timeline),
        steady_states_(steady_states),
        run_(run),
        path_(timeline.critical_path) {
    for (const WorkloadKernel& kernel : workload.kernels)
      wave_blocks_.push_back(
          occupancy(gpu.arch, gpu.layout, query_of(kernel.launch)).resident_blocks.value());
    std::ranges::stable_sort(path_, std::greater{}, [&](uint32_t step) {
      // Whole nanoseconds, so that rounding does not choose among equal steps.
      return std::round(timeline.steps[step].end_ns - timeline.steps[step].ready_ns);
    });
  }

  std::vector<WorkloadFinding> findings() const {
    std::vector<WorkloadFinding> all;
    const auto add = [&](Cause cause, double makespan_ns, uint32_t step) {
      const double cost_ns = timeline_.makespan_ns - makespan_ns;
      if (cost_ns >= least_finding_share * timeline_.makespan_ns && cost_ns > 0)
        all.push_back({cause, cost_ns, step});
    };
    const uint32_t held =
        longest_where([&](uint32_t step) { return timeline_.steps[step].held_by != no_step; });
    if (workload_.has_host)
      add(Cause::host_serialization, time_of(without_host(workload_)),
          longest_where([&](uint32_t step) { return !workload_.steps[step].runs_on_gpu(); }));
    if (workload_.steps.size() > 1) add(Cause::dependency_chain, independent_ns(), no_step);
    for (const Cause cause : {Cause::too_few_blocks, Cause::tail_wave}) {
      const uint32_t step = longest_where([&](uint32_t one) {
        return workload_.steps[one].kind == StepKind::kernel &&
               is_affected(workload_.steps[one].kernel, cause);
      });
      if (step == no_step) continue;
      // Each kernel alone shows the same saving.
      const SimulationOptions options = {.isolated = workload_.steps.size() > many_steps};
      const double before_ns =
          options.isolated ? time_of(workload_, options) : timeline_.makespan_ns;
      add(cause, timeline_.makespan_ns - before_ns + time_of(evenly_divided(cause), options), step);
    }
    if (workload_.streams.size() > 1) {
      add(Cause::stream_contention, time_of(workload_, {.isolated = true}), held);
      add(Cause::shared_config_conflict, time_of(workload_, {.one_config = true}), held);
    }
    std::ranges::stable_sort(all, std::greater{}, &WorkloadFinding::cost_ns);
    return all;
  }

  void advise(WorkloadFinding& finding, int64_t tries) const {
    using Kind = WorkloadAdvice::Kind;
    const auto consider = [&](Kind kind, uint32_t step, const auto& change) {
      if (tries-- <= 0) return;
      Workload changed = workload_;
      change(changed);
      const double makespan_ns = time_of(changed);
      const double to_beat = finding.advice ? finding.advice->makespan_ns * clearly_shorter
                                            : (1 - least_workload_gain) * timeline_.makespan_ns;
      if (makespan_ns < to_beat) finding.advice = {kind, step, makespan_ns};
    };
    const Cause cause = finding.cause;
    if (!workload_.as_graph &&
        (cause == Cause::host_serialization || cause == Cause::dependency_chain))
      consider(Kind::graph_launch, no_step, [](Workload& changed) { changed.as_graph = true; });
    if (cause == Cause::shared_config_conflict) {
      consider(Kind::same_carveout, no_step, [](Workload& changed) {
        for (WorkloadKernel& kernel : changed.kernels) kernel.launch.options.carveout_pct = 100;
      });
    }
    // A recording lists no dependences through data, and some of its waits are part of a copy.
    const bool may_reorder = std::ranges::all_of(
        workload_.kernels, [](const WorkloadKernel& kernel) { return kernel.other_bytes.empty(); });
    std::set<std::string> tried;
    for (const uint32_t index : path_) {
      const Step& step = workload_.steps[index];
      if (!tried.insert(own_name(step)).second) continue;
      if (cause == Cause::host_serialization && step.kind == StepKind::wait && may_reorder) {
        consider(Kind::drop_wait, index, in_every_frame(step, [](Step& one) {
                   one = {one.name, StepKind::host, no_step, one.thread};
                 }));
      } else if (cause == Cause::stream_contention && step.kind == StepKind::kernel &&
                 timeline_.steps[index].held_by != no_step) {
        consider(Kind::raise_priority, index,
                 in_every_frame(step, [](Step& one) { one.priority = INT32_MIN; }));
      } else if ((cause == Cause::dependency_chain || cause == Cause::too_few_blocks ||
                  cause == Cause::tail_wave) &&
                 step.runs_on_gpu() && may_reorder) {
        consider(Kind::other_stream, index, [&](Workload& changed) {
          changed.streams.emplace_back();
          in_every_frame(step, [&](Step& one) {
            one.stream = static_cast<uint32_t>(workload_.streams.size());
          })(changed);
        });
      }
    }
  }

 private:
  static std::function<void(Workload&)> in_every_frame(const Step& step,
                                                       const std::function<void(Step&)>& change) {
    return [name = own_name(step), change](Workload& workload) {
      for (Step& other : workload.steps) {
        if (own_name(other) == name) change(other);
      }
    };
  }

  double time_of(const Workload& workload, SimulationOptions options = {}) const {
    const auto is_unchanged = [](const WorkloadKernel& one, const WorkloadKernel& other) {
      return one.launch.grid == other.launch.grid &&
             one.launch.options.carveout_pct == other.launch.options.carveout_pct;
    };
    if (std::ranges::equal(workload.kernels, workload_.kernels, is_unchanged))
      options.steady_states = &steady_states_;
    return run_(workload, std::move(options)).makespan_ns;
  }

  double independent_ns() const {
    if (workload_.steps.size() <= most_unsampled_steps)
      return time_of(without_dependencies(workload_));
    const Workload part = stretches_of(workload_);
    return timeline_.makespan_ns * time_of(without_dependencies(part)) /
           std::max(time_of(part), 1.0);
  }

  template <class Matches>
  uint32_t longest_where(const Matches& matches) const {
    const auto found = std::ranges::find_if(path_, matches);
    return found == path_.end() ? no_step : *found;
  }

  bool is_affected(uint32_t kernel, Cause cause) const {
    const int64_t blocks = workload_.kernels[kernel].launch.grid.count();
    return blocks % wave_blocks_[kernel] != 0 &&
           (blocks < wave_blocks_[kernel]) == (cause == Cause::too_few_blocks);
  }

  // The same work, in whole waves.
  Workload evenly_divided(Cause cause) const {
    Workload changed = workload_;
    for (uint32_t i = 0; i < changed.kernels.size(); ++i) {
      WorkloadKernel& kernel = changed.kernels[i];
      const int64_t blocks = round_up(kernel.launch.grid.count(), wave_blocks_[i]);
      if (!is_affected(i, cause) || blocks > gpu_.arch.max_grid_x) continue;
      kernel.work_scale *=
          static_cast<double>(kernel.launch.grid.count()) / static_cast<double>(blocks);
      kernel.launch.grid = {blocks};
    }
    return changed;
  }

  const Gpu& gpu_;
  const Workload& workload_;
  const Timeline& timeline_;
  LatencyCache& steady_states_;
  const Simulate& run_;
  std::vector<uint32_t> path_;        // The critical one, longest step first.
  std::vector<int64_t> wave_blocks_;  // In a full wave of each kernel.
};

}  // namespace

WorkloadAnalysis analyze(const Gpu& gpu, const Workload& workload, bool with_advice,
                         const WorkloadProgress& progress) {
  size_t simulations = 0;
  const Simulate run = [&](const Workload& one, SimulationOptions options) {
    ++simulations;
    if (progress) options.progress = [&](size_t ended) { progress(simulations, ended); };
    return simulate(gpu, one, options);
  };
  LatencyCache steady_states;
  WorkloadAnalysis analysis = {run(workload, {.steady_states = &steady_states})};
  const Timeline& timeline = analysis.timeline;
  analysis.shortest_ns = analysis.longest_ns = timeline.makespan_ns;
  const int64_t affordable = spare_events / std::max<int64_t>(timeline.events, 1);
  for (int64_t seed = 1; seed <= std::clamp<int64_t>(affordable, fewest_seeds, most_seeds) &&
                         workload.streams.size() > 1;
       ++seed) {
    const double makespan_ns =
        run(workload, {.seed = static_cast<uint64_t>(seed), .steady_states = &steady_states})
            .makespan_ns;
    analysis.shortest_ns = std::min(analysis.shortest_ns, makespan_ns);
    analysis.longest_ns = std::max(analysis.longest_ns, makespan_ns);
  }
  const WorkloadCounterfactuals counterfactuals(gpu, workload, timeline, steady_states, run);
  analysis.findings = counterfactuals.findings();
  for (WorkloadFinding& finding : analysis.findings)
    counterfactuals.advise(finding, with_advice ? std::clamp<int64_t>(affordable / usual_findings,
                                                                      fewest_tries, most_tries)
                                                : 0);
  return analysis;
}

}  // namespace wavecast::internal
