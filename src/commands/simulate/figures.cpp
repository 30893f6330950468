#include "commands/simulate/command.hpp"

#include <algorithm>

#include "commands/shared/data_figures.hpp"
#include "model/support/text.hpp"

namespace wavecast::internal {
namespace {

// More would make a page slow to write or to open.
constexpr size_t most_spans = 20000;
constexpr double most_followed_blocks = 2e7;

// The kind of each step. A repeated one keeps its kind in every frame.
std::vector<size_t> kinds_of(const Workload& workload, std::vector<std::string>& names) {
  std::map<std::string, size_t> known;
  std::vector<size_t> kinds;
  for (const Step& step : workload.steps) {
    const auto [kind, is_new] = known.try_emplace(own_name(step), names.size());
    if (is_new) names.push_back(kind->first);
    kinds.push_back(kind->second);
  }
  return kinds;
}

Figure earliest_part(const char* name, std::string title, Lanes lanes) {
  if (lanes.spans.size() > most_spans) {
    std::ranges::stable_sort(lanes.spans, {}, &Lanes::Span::start_us);
    lanes.spans.resize(most_spans);
    title += ", at the start";
  }
  return {name, std::move(title), std::move(lanes)};
}

Figure stream_timeline(const Workload& workload, const Timeline& timeline) {
  Lanes lanes;
  const std::vector<size_t> kinds = kinds_of(workload, lanes.kinds);
  std::map<std::string, size_t> indexes;
  for (size_t i = 0; i < workload.steps.size(); ++i) {
    const Step& step = workload.steps[i];
    const auto [lane, is_new] =
        indexes.try_emplace(step.runs_on_gpu() ? "Stream " + workload.streams[step.stream]
                                               : text("Host {}", step.thread),
                            indexes.size());
    if (is_new) lanes.lanes.push_back(lane->first);
    lanes.spans.push_back(
        {lane->second, timeline.steps[i].start_ns / 1e3, timeline.steps[i].end_ns / 1e3, kinds[i]});
  }
  return earliest_part("streams", "The streams", std::move(lanes));
}

Figure sm_timeline(const Gpu& gpu, const Workload& workload) {
  Lanes lanes;
  const std::vector<size_t> kinds = kinds_of(workload, lanes.kinds);
  for (int sm = 0; sm < gpu.layout.sms; ++sm)
    lanes.lanes.push_back(text("{} {}", gpu.arch.sm_name, sm));
  std::map<std::pair<uint32_t, int>, size_t> spans;
  const auto observe = [&](const BlockRecord& block) {
    const auto [index, is_new] = spans.try_emplace({block.step, block.sm}, lanes.spans.size());
    if (is_new)
      lanes.spans.push_back(
          {static_cast<size_t>(block.sm), block.start_ns / 1e3, 0, kinds[block.step]});
    Lanes::Span& span = lanes.spans[index->second];
    span.start_us = std::min(span.start_us, block.start_ns / 1e3);
    span.end_us = std::max(span.end_us, block.end_ns / 1e3);
  };
  const double origin_us = simulate(gpu, workload, {.observer = observe}).origin_ns / 1e3;
  for (Lanes::Span& span : lanes.spans) {
    span.start_us -= origin_us;
    span.end_us -= origin_us;
  }
  return earliest_part("sms", "Each SM, from a kernel's first block there to its last",
                       std::move(lanes));
}

}  // namespace

std::vector<Figure> workload_figures(const SimulatedWorkload& simulated, const Value& data) {
  std::vector<Figure> figures = {stream_timeline(simulated.workload, simulated.analysis.timeline)};
  if (simulated.workload.blocks() <= most_followed_blocks)
    figures.push_back(sm_timeline(simulated.gpu.gpu, simulated.workload));
  figures.push_back(kernels_figure(simulated, nullptr));
  if (simulated.is_complete()) figures.push_back(costs_figure(data));
  return figures;
}

}  // namespace wavecast::internal
