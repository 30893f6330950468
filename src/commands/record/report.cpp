#include "commands/record/command.hpp"

#include "text/units.hpp"

namespace wavecast::internal {
namespace {

constexpr size_t most_file_rows = 30;

std::string launch_words(int64_t launches) {
  return text("{} launch{}", count_words(launches), launches == 1 ? "" : "es");
}

}  // namespace

Report record_report(const RecordingPlan& plan, const RecordingResult& result) {
  Report report = {.notes = result.notes,
                   .warnings = result.warnings,
                   .rows_key = "files",
                   .passed = result.exit_status == 0};
  report.verdict =
      text("Recorded {} of {} {} {}, in {}.", launch_words(result.launches), result.program,
           plan.is_on_real_gpu ? "on" : "for", plan.gpu.title(), result.workload);
  Table table = {{"Launch file", ">Launches", "Can tune change its block?"}};
  Value files = Value::list();
  for (const RecordedFile& file : result.files) {
    if (table.rows.size() < most_file_rows)
      table.rows.push_back(
          {file.file, count_words(file.launches),
           file.why_fixed.empty() ? "yes" : "not known to be safe: " + file.why_fixed});
    files.add(Value::record()
                  .set("file", file.file)
                  .set("kernel", file.kernel)
                  .set("launches", file.launches)
                  .set("tunable", file.why_fixed.empty()));
  }
  report.sections.push_back({"", table});
  if (result.files.size() > most_file_rows)
    report.notes.push_back(text("Of {}, the first {} are shown.",
                                count_words(result.files.size(), "launch file"), most_file_rows));
  const std::string work =
      result.measured_us ? text("The kernels took {} on the GPU.", time_words(*result.measured_us))
      : plan.is_on_real_gpu ? "The program ended before the kernels' times could be read."
      : result.launches_run == 0
          ? "No launch was run in full."
          : text("{} had to be run in full, which took {}.", launch_words(result.launches_run),
                 time_words(1e6 * result.computing_s));
  report.sections.push_back({"", Paragraph{work}});
  report.sections.push_back(
      {"Next", Paragraph{text("wavecast simulate {} --gpu {}", result.workload,
                              plan.is_on_real_gpu ? "local" : plan.gpu.gpu.id)}});
  report.data.set("workload", result.workload)
      .set("gpu", plan.gpu.gpu.id)
      .set("launches", result.launches)
      .set("launches_run", result.launches_run)
      .set("measured_kernel_time_us", result.measured_us)
      .set("exit_status", result.exit_status)
      .set("results_computed", result.has_true_results)
      .set("uncovered_calls", result.uncovered_calls)
      .set("files", files);
  return report;
}

}  // namespace wavecast::internal
