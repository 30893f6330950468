#include "engine/workload/kernel_totals.hpp"

#include "text/units.hpp"

namespace wavecast::internal {

std::vector<KernelTotal> kernel_totals(const SimulatedWorkload& simulated, Grouping grouping) {
  std::vector<KernelTotal> totals;
  std::map<std::string, size_t> indexes;
  std::vector<std::map<Cause, double>> bound_ns;
  std::vector<double> most_ns;
  for (size_t i = 0; i < simulated.kernels.size(); ++i) {
    const KernelEstimate& estimate = simulated.kernels[i];
    const Launch& launch = simulated.workload.kernels[i].launch;
    const std::string shape = grouping == Grouping::by_kernel
                                  ? ""
                                  : shape_words(launch.grid) + " " + shape_words(launch.block);
    const auto [known, is_new] =
        indexes.emplace(estimate.mangled_name.value_or(estimate.name) + " " + shape, totals.size());
    if (is_new)
      totals.push_back({.name = estimate.name,
                        .mangled_name = estimate.mangled_name,
                        .launch = launch,
                        .basis = estimate.basis});
    bound_ns.resize(totals.size());
    most_ns.resize(totals.size());
    KernelTotal& total = totals[known->second];
    const auto launches = static_cast<double>(simulated.launches[i]);
    const auto add = [&](std::optional<double>& sum, const std::optional<double>& each) {
      sum = sum && each ? std::optional(*sum + launches * *each) : std::nullopt;
    };
    total.launches += simulated.launches[i];
    add(total.total_ns, estimate.time_ns);
    add(total.doubled_ns, estimate.doubled_ns);
    if (!estimate.time_ns) total.basis = Basis::unknown;
    total.low_ns +=
        launches * (estimate.analysis ? estimate.analysis->low_ns : estimate.time_ns.value_or(0));
    total.high_ns +=
        launches * (estimate.analysis ? estimate.analysis->high_ns : estimate.time_ns.value_or(0));
    if (!estimate.analysis) continue;
    const double sum_ns = bound_ns[known->second][estimate.analysis->verdict.bound] +=
        launches * *estimate.time_ns;
    if (sum_ns > most_ns[known->second])
      std::tie(most_ns[known->second], total.verdict) =
          std::tie(sum_ns, estimate.analysis->verdict);
  }
  return totals;
}

double known_time_ns(const std::vector<KernelTotal>& totals) {
  double sum_ns = 0;
  for (const KernelTotal& total : totals) sum_ns += total.total_ns.value_or(0);
  return sum_ns;
}

std::optional<size_t> worst_scaling(const std::vector<KernelTotal>& totals,
                                    const std::vector<std::optional<double>>& speedups) {
  constexpr double least_share = 0.05;  // A judgement.
  const double least_ns =
      std::min(least_share, 1.0 / static_cast<double>(totals.size())) * known_time_ns(totals);
  std::optional<size_t> worst;
  for (size_t i = 0; i < totals.size(); ++i) {
    if (speedups[i] && totals[i].total_ns >= least_ns && (!worst || speedups[i] < speedups[*worst]))
      worst = i;
  }
  // Of those that scale about as badly, the longest matters most.
  constexpr double alike = 1.03;
  const double limit = worst ? alike * *speedups[*worst] : 0;
  for (size_t i = 0; i < totals.size() && worst; ++i) {
    if (speedups[i] && *speedups[i] < limit && totals[i].total_ns > totals[*worst].total_ns)
      worst = i;
  }
  return worst;
}

}  // namespace wavecast::internal
