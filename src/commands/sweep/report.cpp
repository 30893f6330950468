#include "commands/sweep/command.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "commands/shared/data_figures.hpp"
#include "model/explain/breaks.hpp"
#include "text/units.hpp"
#include "words/finding_words.hpp"

namespace wavecast::internal {
namespace {

constexpr size_t most_point_rows = 24;
constexpr size_t most_breaks_shown = 8;

const Analysis* analysis_of(const SweepPoint& point) {
  return point.prediction && point.prediction->analysis ? &*point.prediction->analysis : nullptr;
}

Value value_of(const SweepPoint& point) {
  return point.shape ? Value(point.label) : Value::exact(point.value);
}

CurvePoint on_curve(const Sweep& sweep, const SweepPoint& point) {
  return {&point.prediction.value().scenario, analysis_of(point), sweep.varies_problem};
}

struct Described {
  size_t at = 0;
  Cause cause = Cause::compute;
  std::string title;
  std::string message;
};

std::string break_words(const Break& found, const CurvePoint& from, const CurvePoint& to) {
  const auto explain = [](Cause cause, const CurvePoint& point) {
    return finding_words({cause}, *point.scenario, *point.analysis);
  };
  const std::string cache = text("L{}", found.cache_level);
  const auto reuse_words = [&](const CurvePoint& overflowing) {
    return found.cache_level > 1 &&
                   loses_reuse_between_launches(*overflowing.scenario,
                                                static_cast<size_t>(found.cache_level - 2))
               ? "the next launch would use again"
               : "is used again";
  };
  switch (found.kind) {
    case Break::Kind::stops_launching:
      return "It no longer launches. " + refusal_words(*to.scenario);
    case Break::Kind::starts_launching:
      return "It launches from here on. Before: " + refusal_words(*from.scenario);
    case Break::Kind::cache_overflows:
      if (found.cache_level == 1) return "The data that an SM uses again no longer fits in its L1.";
      return text("The data that {} no longer fits in {}: the launch touches {}.", reuse_words(to),
                  cache, size_words(footprint_bytes(to.scenario->work)));
    case Break::Kind::cache_fits:
      return text("The data that {} fits in {} from here on.", reuse_words(from), cache);
    case Break::Kind::slows:
      return text("The same work takes {} longer than just before. {}",
                  percent_words(found.slowdown - 1), explain(found.cause, to));
    case Break::Kind::new_bound: break;
  }
  const Cause after = to.analysis->verdict.bound;
  return text("Up to here it is bound by {}, and from here by {}. {}{}",
              bound_words(from.analysis->verdict), bound_words(to.analysis->verdict),
              found.cause == after ? "" : "Before: ",
              explain(found.cause, found.cause == after ? to : from));
}

// A rejected point is no part of the curve, and nor is one that launches and has no time.
std::vector<Described> breaks_of(const Sweep& sweep) {
  std::vector<CurvePoint> curve;
  std::vector<size_t> indexes;
  for (size_t i = 0; i < sweep.points.size(); ++i) {
    const SweepPoint& point = sweep.points[i];
    if (!point.prediction ||
        (analysis_of(point) == nullptr && point.prediction->occupancy.launchable()))
      continue;
    curve.push_back(on_curve(sweep, point));
    indexes.push_back(i);
  }
  std::vector<Described> breaks;
  for (const Break& found : find_breaks(curve)) {
    const Analysis* after = curve[found.at].analysis;
    const bool ends = found.kind == Break::Kind::new_bound && found.cause != after->verdict.bound;
    const char* ending = !ends                               ? ""
                         : after->verdict.names(found.cause) ? " stops binding alone"
                                                             : " stops binding";
    breaks.push_back({indexes[found.at], found.cause, cause_words(found.cause) + ending,
                      break_words(found, curve[found.at - 1], curve[found.at])});
  }
  return breaks;
}

// Each point's work, against the first that has a time.
std::vector<std::optional<double>> relative_work(const Sweep& sweep) {
  const auto first = std::ranges::find_if(sweep.points, analysis_of);
  std::vector<std::optional<double>> ratios(sweep.points.size());
  for (size_t i = 0; i < ratios.size(); ++i) {
    if (analysis_of(sweep.points[i]) != nullptr)
      ratios[i] = work_ratio(on_curve(sweep, *first), on_curve(sweep, sweep.points[i]));
  }
  return ratios;
}

// Both sides of the first breaks, and an even spread of the rest.
std::set<size_t> rows_to_show(size_t points, const std::vector<size_t>& marks) {
  std::set<size_t> rows;
  for (const size_t mark : marks) rows.insert({mark - 1, mark});
  const size_t spread =
      points <= most_point_rows ? points : std::max<size_t>(most_point_rows - rows.size(), 2);
  for (size_t i = 0; i < spread; ++i)
    rows.insert(i * (points - 1) / std::max<size_t>(spread - 1, 1));
  return rows;
}

std::vector<std::string> row_of(const SweepPoint& point, const std::optional<double>& work) {
  if (!point.prediction) return {point.label, "", "", "", "", "", "rejected"};
  const Occupancy& placed = point.prediction->occupancy;
  if (!placed.launchable()) return {point.label, "", "", "", "", "", "cannot launch"};
  const Analysis* analysis = analysis_of(point);
  const bool timed = analysis != nullptr;
  return {point.label,
          timed ? time_words(analysis->time.time_ns / 1e3) : "unknown",
          timed ? time_range_words(analysis->low_ns / 1e3, analysis->high_ns / 1e3) : "",
          work ? amount_words(*work) + "×" : "",
          percent_words(placed.occupancy.value()),
          text("{:.2f}", placed.waves.value()),
          timed ? bound_words(analysis->verdict) : ""};
}

Table table_of(const Sweep& sweep, const std::vector<size_t>& marks,
               const std::vector<std::optional<double>>& work, bool equal_work) {
  Table table = {
      {">" + sweep.name, ">Time", ">Likely", ">Work", ">Occupancy", ">Waves", "Bound by", ""}};
  for (const size_t i : rows_to_show(sweep.points.size(), marks)) {
    table.rows.push_back(row_of(sweep.points[i], work[i]));
    const auto mark = std::ranges::find(marks, i);
    table.rows.back().push_back(mark == marks.end() ? ""
                                                    : text("◀ break {}", mark - marks.begin() + 1));
  }
  if (equal_work) {
    constexpr long work_column = 3;
    table.headings.erase(table.headings.begin() + work_column);
    for (std::vector<std::string>& row : table.rows) row.erase(row.begin() + work_column);
  }
  return table;
}

std::string verdict_of(const ChosenGpu& chosen, const Sweep& sweep,
                       const std::vector<Described>& breaks,
                       const std::vector<std::optional<double>>& work, bool equal_work) {
  const std::string subject = text("{} on {}", sweep.kernel, chosen.title());
  const SweepPoint* best = nullptr;
  double best_ns = HUGE_VAL;
  for (size_t i = 0; i < work.size(); ++i) {
    if (!work[i]) continue;
    const double for_same_work_ns =
        analysis_of(sweep.points[i])->time.time_ns / (equal_work ? 1 : work[i].value());
    // The first of those that tie.
    if (for_same_work_ns > 0.995 * best_ns) continue;
    best_ns = for_same_work_ns;
    best = &sweep.points[i];
  }
  if (best == nullptr) return text("{}: no value of {} has a time.", subject, sweep.name);
  std::string verdict =
      text("{}: fastest{} at {}={} ({}). ", subject, equal_work ? "" : " for its work", sweep.name,
           best->label, time_words_on(chosen.gpu, analysis_of(*best)->time.time_ns / 1e3));
  if (breaks.empty()) return verdict + "The curve has no break.";
  return verdict + text("The curve has {}{} at {}={}: {}.", count_words(breaks.size(), "break"),
                        breaks.size() > 1 ? ", the first" : ",", sweep.name,
                        sweep.points[breaks.front().at].label, breaks.front().title);
}

void describe_points(const Sweep& sweep, const std::vector<std::optional<double>>& work,
                     Report& report) {
  Value points = Value::list();
  Facts rejected;
  for (size_t i = 0; i < sweep.points.size(); ++i) {
    const SweepPoint& point = sweep.points[i];
    std::optional<std::string> reason;
    if (!point.prediction) {
      reason = point.rejection;
    } else if (!point.prediction->occupancy.launchable()) {
      reason = refusal_words(point.prediction->scenario);
    }
    if (reason && rejected.lines.size() < most_breaks_shown)
      rejected.add(sweep.name + "=" + point.label, *reason);
    points.add(Value::record()
                   .set("value", value_of(point))
                   .merge(prediction_data(point.prediction ? &*point.prediction : nullptr))
                   .set("relative_work", work[i])
                   .set("rejected", reason));
    if (!point.prediction) continue;
    // A remark that differs at every point is worth its first few alone.
    if (report.notes.size() < most_breaks_shown) add_new(report.notes, point.prediction->notes);
    if (report.warnings.size() < most_breaks_shown)
      add_new(report.warnings, point.prediction->warnings);
  }
  report.data.set("points", std::move(points));
  if (!rejected.lines.empty()) report.sections.push_back({"Rejected", rejected});
}

}  // namespace

Report sweep_report(const ChosenGpu& chosen, const Sweep& sweep) {
  const std::vector<Described> breaks = breaks_of(sweep);
  const std::vector<std::optional<double>> work = relative_work(sweep);
  double least = 1;
  double most = 1;
  for (const std::optional<double>& ratio : work) {
    least = std::min(least, ratio.value_or(1));
    most = std::max(most, ratio.value_or(1));
  }
  const bool equal_work = least > 0.98 && most < 1.02;
  Report report;
  report.figures = sweep.points.front().shape ? shape_sweep_figures : sweep_figures;
  report.rows_key = "points";
  report.data.set("kernel", sweep.kernel).set("over", sweep.name);
  describe_gpu(chosen, report);
  describe_timing_origin(chosen.gpu, report);
  report.verdict = verdict_of(chosen, sweep, breaks, work, equal_work);

  Chart chart = {sweep.name, {}, {}};
  for (const SweepPoint& point : sweep.points) {
    chart.points.push_back({point.label, {}});
    if (const Analysis* analysis = analysis_of(point))
      chart.points.back().time_us = analysis->time.time_ns / 1e3;
  }
  Entries entries;
  Value break_data = Value::list();
  for (const Described& found : breaks) {
    const SweepPoint& point = sweep.points[found.at];
    break_data.add(Value::record()
                       .set("at", value_of(point))
                       .set("cause", name_of(found.cause))
                       .set("message", found.message));
    if (chart.marks.size() == most_breaks_shown) continue;
    chart.marks.push_back(found.at);
    entries.items.push_back(
        {text("At {}={}: {}", sweep.name, point.label, found.title), found.message});
  }
  if (std::ranges::any_of(sweep.points, analysis_of)) report.sections.push_back({"", chart});
  if (!breaks.empty()) report.sections.push_back({"Breaks", entries});
  const Table table = table_of(sweep, chart.marks, work, equal_work);
  report.sections.push_back({"Points", table});
  describe_points(sweep, work, report);
  report.data.set("breaks", break_data);

  if (table.rows.size() < sweep.points.size() || chart.marks.size() < breaks.size())
    report.notes.push_back(text("There are {} and {}; --json lists them all.",
                                count_words(sweep.points.size(), "point"),
                                count_words(breaks.size(), "break")));
  if (!equal_work)
    report.warnings.push_back(
        text("The points do unequal work, from {}× to {}× that of the first, so their times do not "
             "compare. The verdict and the breaks go by the time for the same work.",
             amount_words(least), amount_words(most)));
  if (sweep.changes_gpu)
    report.notes.push_back(text("{} changes the GPU. {}", sweep.name, kept_words({sweep.name})));
  return report;
}

}  // namespace wavecast::internal
