#include "engine/workload/kernel_estimates.hpp"

#include "model/schedule/block_latencies.hpp"
#include "system/parallel.hpp"
#include "text/units.hpp"
#include "toolchain/kernel_names.hpp"

namespace wavecast::internal {
namespace {

// Judgements. A launch file that is run with more sets of parameters than this is traced for only
// some. Those between two that were traced are taken from the nearer, if that is right to within
// this share for the one in their middle.
constexpr size_t always_traced = 32;
constexpr size_t first_stretches = 8;
constexpr double nearby_error = 0.04;

Gpu doubled(Gpu gpu) {
  gpu.layout = {2 * gpu.layout.sms};
  gpu.dram_gb_per_s *= 2;
  for (ChipCache& cache : gpu.caches) {
    cache.mib *= 2;
    cache.gb_per_s.value *= 2;
    cache.requests_per_ns.value *= 2;
  }
  return gpu;
}

// For one that has an analysis. The simulation can only scale its blocks' work.
void scale(double factor, WorkloadKernel& kernel, KernelEstimate& estimate) {
  constexpr double least_scale = 0.05;  // Of a launch that is nearly all fixed cost.
  const LaunchTime& time = estimate.analysis->time;
  kernel.work_scale *= std::max(
      (factor * time.time_ns - time.fixed_ns) / (time.time_ns - time.fixed_ns), least_scale);
  estimate.analysis = scaled(std::move(*estimate.analysis), factor);
  estimate.time_ns = estimate.analysis->time.time_ns;
  if (estimate.doubled_ns) *estimate.doubled_ns *= factor;
}

class Estimator {
 public:
  Estimator(WorkloadOutline& outline, const Gpu& gpu, Context& context, const Host& host)
      : origins_(outline.origins),
        workload_(outline.workload),
        kernels_(outline.workload.kernels),
        gpu_(gpu),
        context_(context),
        host_(host),
        result_{std::vector<KernelEstimate>(origins_.size())},
        warnings_(origins_.size()) {}

  KernelEstimates run() {
    std::map<const LaunchSpec*, std::vector<size_t>> by_file;
    for (size_t i = 0; i < origins_.size(); ++i) {
      result_.kernels[i] = {.name = origins_[i].step, .basis = Basis::fixed_time};
      if (origins_[i].spec) by_file[origins_[i].spec.get()].push_back(i);
    }
    std::vector<size_t> traced;
    std::vector<std::span<const size_t>> stretches;
    for (const auto& [spec, all] : by_file) {
      const size_t step =
          all.size() > always_traced ? (all.size() + first_stretches - 1) / first_stretches : 1;
      traced.push_back(all.front());
      for (size_t first = 0; first + 1 < all.size(); first += step)
        traced.push_back(
            stretches
                .emplace_back(std::span(all).subspan(first, std::min(step + 1, all.size() - first)))
                .back());
    }
    std::ranges::sort(traced);
    trace_all(traced);
    while (!stretches.empty()) stretches = halve(stretches);
    finish();
    return std::move(result_);
  }

 private:
  void trace(size_t index) {
    const KernelOrigin& origin = origins_[index];
    const LaunchSpec& spec = *origin.spec;
    KernelEstimate& estimate = result_.kernels[index];
    const ResolvedLaunch resolved = context_.resolve(spec, gpu_, origin.params);
    kernels_[index] = {.launch = resolved.launch,
                       .other_bytes = spec.recorded.value_or(LaunchSpec::Recorded{}).other_bytes};
    estimate = {
        spec.title(resolved.names),
        resolved.compiled ? std::optional(resolved.compiled->kernel.mangled_name) : std::nullopt};
    if (spec.recorded)
      estimate.name = short_name(estimate.mangled_name.emplace(spec.kernel_name(resolved.names)));
    try {
      Prediction prediction = context_.predict(spec, gpu_, origin.params);
      if (prediction.occupancy.launchable() && !prediction.analysis)
        throw Error(
            spec.name, "its time is unknown",
            prediction.why_no_time() + (spec.recorded ? "" : " Or give the step a block_time_us."));
      warnings_[index] = std::move(prediction.warnings);
      if (!prediction.analysis) return;
      estimate.basis = prediction.trace ? Basis::trace : Basis::description;
      estimate.time_ns = prediction.analysis->time.time_ns;
      kernels_[index].work = std::make_shared<const Work>(std::move(prediction.scenario.work));
    } catch (const Error& error) {
      // The rest of a recorded program is still worth an answer, and its user cannot mend this.
      if (!spec.recorded || error.kind() != Error::Kind::bad_input) throw;
      warnings_[index] = {capitalized(error.problem()) + ". " + error.remedy()};
    }
  }

  void trace_all(const std::vector<size_t>& indexes) {
    in_parallel(
        indexes.size(),
        [&](size_t i) {
          try {
            trace(indexes[i]);
          } catch (const Error& error) {
            throw error.at(origins_[indexes[i]].place + error.place());
          }
        },
        [&](size_t done) {
          host_.progress("tracing " + origins_[indexes[done]].step, done, indexes.size());
        });
  }

  bool can_stand_for(size_t known, size_t other) const {
    const WorkloadKernel& own = kernels_[other];
    if (!kernels_[known].work || !own.work || kernels_[known].launch.block != own.launch.block)
      return false;
    const std::optional<double> time_ns = possible_time_ns(
        gpu_, own.launch, with_blocks(*kernels_[known].work, own.launch.grid.count()), false);
    return time_ns && std::abs(*time_ns / *result_.kernels[other].time_ns - 1) < nearby_error;
  }

  void take_from(size_t known, size_t index) {
    WorkloadKernel& kernel = kernels_[index] = kernels_[known];
    kernel.launch = context_.resolve(*origins_[index].spec, gpu_, origins_[index].params).launch;
    kernel.work =
        std::make_shared<const Work>(with_blocks(*kernel.work, kernel.launch.grid.count()));
    result_.kernels[index] = {result_.kernels[known].name, result_.kernels[known].mangled_name,
                              Basis::nearby_trace};
  }

  // Each one's ends are traced. Gives those that still have gaps.
  std::vector<std::span<const size_t>> halve(std::vector<std::span<const size_t>> stretches) {
    std::erase_if(stretches, [](std::span<const size_t> one) { return one.size() < 3; });
    std::vector<size_t> middles;
    for (const std::span<const size_t> one : stretches) middles.push_back(one[one.size() / 2]);
    trace_all(middles);
    std::vector<std::span<const size_t>> rest;
    for (const std::span<const size_t> one : stretches) {
      const size_t middle = one.size() / 2;
      for (const std::span<const size_t> half : {one.first(middle + 1), one.subspan(middle)}) {
        if (!can_stand_for(half.front(), half.back()) ||
            !can_stand_for(half.back(), half.front())) {
          rest.push_back(half);
          continue;
        }
        for (size_t i = 1; i + 1 < half.size(); ++i)
          take_from(2 * i < half.size() ? half.front() : half.back(), half[i]);
      }
    }
    return rest;
  }

  void place_among_others(size_t index, double evicted_share, double inherited_bytes,
                          const Gpu& larger) {
    WorkloadKernel& kernel = kernels_[index];
    KernelEstimate& estimate = result_.kernels[index];
    if (!kernel.work) return;
    const bool cold = is_mostly_evicted(evicted_share);
    estimate.analysis = analyze({gpu_, kernel.launch, *kernel.work, cold});
    if (!estimate.analysis) return;
    const double time_ns = estimate.time_ns.emplace(estimate.analysis->time.time_ns);
    estimate.doubled_ns = possible_time_ns(larger, kernel.launch, *kernel.work, cold);
    const double other_share = cold ? 1 - evicted_share : evicted_share;
    const double other_ns =
        other_share > 0
            ? possible_time_ns(gpu_, kernel.launch, *kernel.work, !cold).value_or(time_ns)
            : time_ns;
    // Writing back takes time only as far as DRAM is busy already.
    const double writing_ns = inherited_bytes / gpu_.dram_gb_per_s /
                              gpu_.dram.write_efficiency.value *
                              estimate.analysis->time.steady_state.utilization[Resource::dram];
    if (other_share > 0 || writing_ns > 0)
      scale(1 + (other_share * (other_ns - time_ns) + writing_ns) / time_ns, kernel, estimate);
  }

  void finish() {
    const std::vector<double> evicted = evicted_shares(gpu_, kernels_);
    const std::vector<double> inherited_bytes = inherited_write_bytes(gpu_, workload_);
    const Gpu larger = doubled(gpu_);
    in_parallel(
        kernels_.size(),
        [&](size_t i) { place_among_others(i, evicted[i], inherited_bytes[i], larger); },
        [](size_t) {});
    // A recorded kernel may have hundreds of launches, which all say much the same.
    std::set<std::string> warned;
    for (size_t i = 0; i < kernels_.size(); ++i) {
      const bool is_recorded = origins_[i].spec && origins_[i].spec->recorded;
      const std::string& name = origins_[i].step;
      if (warnings_[i].empty() ||
          (is_recorded &&
           !warned.insert(result_.kernels[i].name + (kernels_[i].work ? "" : "?")).second))
        continue;
      for (const std::string& warning : warnings_[i])
        add_new(result_.warnings, {is_recorded ? text("In '{}': {}", name, warning) : warning});
    }
    if (const auto nearby =
            std::ranges::count(result_.kernels, Basis::nearby_trace, &KernelEstimate::basis);
        nearby > 0)
      result_.notes.emplace_back(
          "Where a kernel's parameters change step by step, only some of its launches were traced, "
          "and those between are estimated from them.");
  }

  const std::vector<KernelOrigin>& origins_;
  const Workload& workload_;
  std::vector<WorkloadKernel>& kernels_;
  const Gpu& gpu_;
  Context& context_;
  const Host& host_;
  KernelEstimates result_;
  std::vector<std::vector<std::string>> warnings_;
};

}  // namespace

KernelEstimates estimate_kernels(WorkloadOutline& outline, const Gpu& gpu, Context& context,
                                 const Host& host) {
  return Estimator(outline, gpu, context, host).run();
}

void anchor_estimates(WorkloadOutline& outline, const Gpu& gpu, const WorkloadOutline& measured,
                      const KernelEstimates& there, KernelEstimates& estimates) {
  std::map<std::string, std::pair<double, double>>
      sums_ns;  // By launch file: measured, and predicted.
  for (size_t i = 0; i < measured.origins.size(); ++i) {
    const KernelOrigin& origin = measured.origins[i];
    if (origin.measured_launches == 0 || !there.kernels[i].time_ns) continue;
    sums_ns[origin.spec->name].first += 1e3 * origin.measured_us;
    sums_ns[origin.spec->name].second +=
        static_cast<double>(origin.measured_launches) * *there.kernels[i].time_ns;
  }
  for (size_t i = 0; i < outline.origins.size(); ++i) {
    const KernelOrigin& origin = outline.origins[i];
    KernelEstimate& estimate = estimates.kernels[i];
    WorkloadKernel& kernel = outline.workload.kernels[i];
    const Occupancy placed = occupancy(gpu.arch, gpu.layout, query_of(kernel.launch));
    if (origin.spec && estimate.analysis && sums_ns.contains(origin.spec->name)) {
      scale(sums_ns[origin.spec->name].first / sums_ns[origin.spec->name].second, kernel, estimate);
      estimate.basis = Basis::scaled_measurement;
    } else if (estimate.basis == Basis::unknown && origin.measured_launches > 0 &&
               placed.launchable()) {
      estimate.time_ns = 1e3 * origin.measured_us / static_cast<double>(origin.measured_launches);
      kernel.shortest_block_ns = kernel.longest_block_ns =
          *estimate.time_ns / std::ceil(placed.waves.value());
      estimate.basis = Basis::measurement;
    }
  }
}

}  // namespace wavecast::internal
