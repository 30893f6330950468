#include "commands/shared/data_figures.hpp"

#include <algorithm>

#include "text/units.hpp"
#include "words/verdict_words.hpp"

namespace wavecast::internal {
namespace {

// A workload names its time differently.
const Value& time_of(const Value& row) {
  return row["time_us"].is_null() ? row["makespan_us"] : row["time_us"];
}

Interval range_of(const Value& row) {
  const std::vector<Value>& ends =
      row[row["time_us"].is_null() ? "makespan_range_us" : "time_range_us"].items();
  if (ends.empty() || ends[0].number() == ends[1].number()) return std::nullopt;
  return {{ends[0].number(), ends[1].number()}};
}

std::string cause_label(const Value& cause) {
  return capitalized(cause_words(from_name<Cause>(cause.string(), "cause")));
}

bool spans_widely(const std::vector<Plot::Point>& points, double Plot::Point::*side) {
  std::vector<double> values;
  for (const Plot::Point& point : points) values.push_back(point.*side);
  std::ranges::sort(values);
  return values.size() > 2 && values.back() >= 16 * values.front() &&
         values[values.size() / 2] < values.back() / 3;
}

}  // namespace

Bars::Bar time_bar(std::string label, const Value& row) {
  const Value& time = time_of(row);
  return {std::move(label), time.number(), time.is_null() ? "no time" : time_words(time.number()),
          range_of(row)};
}

void add_measured(const std::string& label, const Value& row, Bars& bars) {
  if (const Value& time = row["measured_us"]; !time.is_null())
    bars.bars.push_back({label, time.number(), time_words(time.number())});
}

std::string gpu_label(const Value& row) {
  std::string label = row["gpu"].string();
  for (const Value& change : row["gpu_changes"].items())
    label += text(":{}={:.15g}", change["key"].string(), change["to"].number());
  return label + (row["time_origin"].string() == "measured" ? "" : " (estimated)");
}

Figure costs_figure(const Value& data) {
  Bars bars = {{time_bar("The whole time", data)}};
  add_measured("Measured", data, bars);
  if (!data["bound_with"].items().empty()) {
    const double cost_us = data["bound_cost_us"].number();
    bars.bars.push_back(
        {capitalized(bound_words(data)) + " together", cost_us, time_words(cost_us)});
  }
  for (const Value& finding : data["findings"].items()) {
    const double cost_us = finding["cost_us"].number();
    bars.bars.push_back({cause_label(finding["cause"]), cost_us, time_words(cost_us)});
  }
  return {"costs", "Where the time goes (costs overlap)", bars};
}

std::vector<Figure> sweep_figures(const Value& data) {
  Plot::Series times = {"Predicted"};
  Plot::Series shares = {"Occupancy"};
  for (const Value& point : data["points"].items()) {
    const double x = point["value"].number();
    if (!time_of(point).is_null())
      times.points.push_back({x, time_of(point).number(), range_of(point)});
    if (!point["occupancy"].is_null())
      shares.points.push_back({x, 100 * point["occupancy"].number()});
  }
  for (Plot::Series* series : {&times, &shares})
    std::ranges::stable_sort(series->points, {}, &Plot::Point::x);
  const std::string& name = data["over"].string();
  const Plot::Axis across = {name, spans_widely(times.points, &Plot::Point::x)
                                       ? Plot::Scale::doubling
                                       : Plot::Scale::linear};
  Plot plot = {across,
               {"Time (µs)", spans_widely(times.points, &Plot::Point::y) ? Plot::Scale::tenfold
                                                                         : Plot::Scale::linear},
               {times}};
  for (const Value& bend : data["breaks"].items())
    plot.marks.push_back(
        {bend["at"].number(), text("{} at {}={:.15g}. {}", cause_label(bend["cause"]), name,
                                   bend["at"].number(), bend["message"].string())});
  std::vector<Figure> figures = {{"time", "Time by " + name, plot}};
  if (!shares.points.empty())
    figures.push_back({"occupancy", "Occupancy by " + name,
                       Plot{across, {"Occupancy (%)", Plot::Scale::linear, 100}, {shares}}});
  return figures;
}

// Shapes lie on no axis, so each gets a bar.
std::vector<Figure> shape_sweep_figures(const Value& data) {
  Bars times;
  Bars shares;
  for (const Value& point : data["points"].items()) {
    const std::string& label = point["value"].string();
    times.bars.push_back(time_bar(label, point));
    if (const Value& share = point["occupancy"]; !share.is_null())
      shares.bars.push_back({label, share.number(), percent_words(share.number())});
  }
  const std::string& name = data["over"].string();
  std::vector<Figure> figures = {{"time", "Time by " + name, times}};
  if (!shares.bars.empty()) figures.push_back({"occupancy", "Occupancy by " + name, shares});
  return figures;
}

std::vector<Figure> compare_figures(const Value& data) {
  Bars times;
  Bars speedups;
  for (const Value& gpu : data["gpus"].items()) {
    const std::string label = gpu["gpu"].is_null() ? gpu["value"].string() : gpu_label(gpu);
    times.bars.push_back(time_bar(label, gpu));
    if (const Value& speedup = gpu["speedup"]; !speedup.is_null())
      speedups.bars.push_back(
          {label + (gpu["bound"].is_null() ? "" : ": " + capitalized(bound_words(gpu))),
           speedup.number(), text("{:.2f}×", speedup.number())});
  }
  return {{"time", "Time", times}, {"speedup", "Speed-up, and what binds", speedups}};
}

}  // namespace wavecast::internal
