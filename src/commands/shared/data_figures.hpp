// Pictures that need no more than a report's data, so they show just what its JSON says.
#pragma once

#include "render/report.hpp"

namespace wavecast::internal {

// Of a launch or a workload: its time, and what each cause costs.
Figure costs_figure(const Value& data);

std::vector<Figure> sweep_figures(const Value& data);
std::vector<Figure> shape_sweep_figures(const Value& data);
std::vector<Figure> compare_figures(const Value& data);

Bars::Bar time_bar(std::string label, const Value& row);
void add_measured(const std::string& label, const Value& row, Bars& bars);
std::string gpu_label(const Value& row);

}  // namespace wavecast::internal
