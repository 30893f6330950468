#include "app/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "app/launch_flags.hpp"
#include "input/timing_table.hpp"
#include "input/work_table.hpp"
#include "model/support/math.hpp"
#include "report/occupancy_words.hpp"
#include "report/units.hpp"

namespace wavecast {
namespace {

std::vector<std::filesystem::path> paths_of(const LaunchFile& file, std::string_view key) {
  std::vector<std::filesystem::path> paths;
  if (const Node* list = file.root().find(key)) {
    for (const Node* item : list->as_list()) paths.push_back(file.path_of(*item));
  }
  return paths;
}

Work work_of(const LaunchFile& file, const ResolvedLaunch& resolved, const Gpu& gpu) {
  return at_place(file.root().find("work")->place(), [&] {
    return to_work(resolved.description.value(), resolved.launch, geometry_of(gpu.arch));
  });
}

// With no [tune] to go by, a few doublings either way.
std::vector<Number> values_to_try(const LaunchFile& file, const std::string& param,
                                  const Names& names, bool sets_block, const Gpu& gpu) {
  std::vector<Number> values = file.candidates(param, names);
  if (!values.empty()) return values;
  const Number now = names.at(param);
  for (const int doublings : {-2, -1, 1, 2, 3}) values.push_back(std::ldexp(now, doublings));
  if (sets_block) {
    values.push_back(round_up<int64_t>(std::llround(std::min(now, 1e9L)), gpu.arch.warp_threads));
  } else {
    for (const int per_sm : {1, 2, 4, 8, 16, 32}) values.push_back(per_sm * gpu.layout.sms);
  }
  return values;
}

void warn_of_limits(const Scenario& scenario, Prediction& prediction) {
  const double bytes = footprint_bytes(scenario.work);
  const std::optional<double>& dram_gib = scenario.gpu.dram_gib;
  if (dram_gib && bytes > *dram_gib * gib) {
    prediction.warnings.push_back(text("The kernel touches {}, and this GPU has {} of memory.",
                                       size_words(bytes), size_words(*dram_gib * gib)));
  }
}

}  // namespace

LaunchFile open_launch(const LaunchChoice& choice) {
  return LaunchFile::read(choice.path, flags_table(choice.flags));
}

ParamValues read_params(const std::vector<std::string>& assignments) {
  ParamValues values;
  for (const std::string& assignment : assignments) {
    at_place("--param " + assignment, [&] {
      const auto [name, value] = split_assignment(assignment);
      values[name] = evaluate(value);
    });
  }
  return values;
}

void Predictor::compile(const LaunchFile& file, const Gpu& gpu, ResolvedLaunch& resolved) {
  const Node* source = file.root().find("source");
  if (source == nullptr || !compiles_) return;
  const std::filesystem::path path = file.path_of(*source);
  std::error_code unknown;
  if (!std::filesystem::exists(path, unknown)) {
    throw source->error(text("there is no file '{}'", path.string()),
                        "Paths are relative to the launch file.");
  }
  if (!can_compile(path) && file.root().find("registers") != nullptr) {
    resolved.notes.emplace_back(
        "No CUDA compiler was found, so the source was not read: registers and static shared "
        "memory are as typed in.");
    return;
  }
  const Node* flags = file.root().find("flags");
  const CompileRequest request = {
      path,
      file.kernel_name(resolved.names),
      gpu.arch.name,
      paths_of(file, "include"),
      paths_of(file, "preinclude"),
      flags == nullptr ? std::vector<std::string>{} : flags->as_strings(),
      file.defines(resolved.names)};
  const Node* kernel = file.root().find("kernel");
  resolved.compiled = at_place((kernel == nullptr ? source : kernel)->place(),
                               [&] { return compiler_.compile(request); });
  resolved.launch.resources = resolved.compiled->kernel.resources;
  if (architecture_number(resolved.compiled->architecture) != architecture_number(gpu.arch.name) &&
      file.root().find("registers") == nullptr) {
    resolved.warnings.push_back(
        text("The kernel is compiled for {}, so its register count on {} is an estimate. --regs "
             "sets it.",
             resolved.compiled->architecture, gpu.arch.name));
  }
}

ResolvedLaunch Predictor::resolve(const LaunchFile& file, const Gpu& gpu,
                                  const ParamValues& params) {
  const Node& root = file.root();
  ResolvedLaunch resolved;
  Names& names = resolved.names = file.names(params, gpu);
  file.check_requirements(names);
  Launch& launch = resolved.launch;
  launch.block = evaluate_shape(*root.find("block"), names);
  launch.options = read_options(root, names);
  compile(file, gpu, resolved);
  read_resources(root, names, launch.resources);
  if (resolved.compiled && root.find("cluster") == nullptr)
    launch.options.cluster_blocks = resolved.compiled->kernel.cluster_blocks.value_or(1);
  // At least 1, so that a block that does not fit is reported as that, and not as an empty grid.
  names["resident_blocks_per_sm"] =
      std::max(1, fit_blocks(gpu.arch, needs_of(query_of(launch))).blocks);
  launch.grid = evaluate_shape(*root.find("grid"), names);
  if (const Node* work = root.find("work")) resolved.description = read_work(*work, names);
  return resolved;
}

std::vector<Alternative> Predictor::other_parameters(const LaunchFile& file, const Gpu& gpu,
                                                     const ParamValues& params,
                                                     const Names& names) {
  const std::vector<std::string> behind_block = file.params_behind("block");
  std::vector<std::string> free = behind_block;
  add_new(free, file.params_behind("grid"));
  std::vector<Alternative> alternatives;
  for (const std::string& param : free) {
    const bool sets_block = std::ranges::find(behind_block, param) != behind_block.end();
    for (const Number value : values_to_try(file, param, names, sets_block, gpu)) {
      if (value == names.at(param) || value != std::floor(value)) continue;
      ParamValues changed = params;
      changed[param] = value;
      try {
        const ResolvedLaunch other = resolve(file, gpu, changed);
        alternatives.push_back({{Change::Kind::parameter, param,
                                 static_cast<double>(names.at(param)), static_cast<double>(value)},
                                other.launch,
                                work_of(file, other, gpu)});
      } catch (const Error& error) {
        // A value that the file does not allow is simply no advice.
        if (error.kind() != Error::Kind::bad_input) throw;
      }
    }
  }
  return alternatives;
}

Prediction Predictor::predict(const LaunchFile& file, const Gpu& gpu, const ParamValues& params,
                              bool cold, Depth depth) {
  const ResolvedLaunch resolved = resolve(file, gpu, params);
  const OccupancyQuery query = query_of(resolved.launch);
  Prediction prediction = {{gpu, resolved.launch, {}, cold},
                           occupancy(gpu.arch, gpu.layout, query),
                           {},
                           resolved.notes,
                           resolved.warnings};
  add_new(prediction.notes, launch_notes(gpu.arch, query, prediction.occupancy));
  if (!prediction.occupancy.launchable()) return prediction;
  if (!resolved.description) {
    prediction.notes.emplace_back(
        "A time needs a [work] table in the launch file, to say what a thread does.");
    return prediction;
  }
  if (const int64_t spilled = resolved.launch.resources.spill_bytes.value_or(0); spilled > 0) {
    prediction.warnings.push_back(text(
        "The compiler spills {} a thread, which the time includes only if [work] describes them.",
        count_words(spilled, "byte")));
  }
  Scenario& scenario = prediction.scenario;
  scenario.work = work_of(file, resolved, gpu);
  warn_of_limits(scenario, prediction);
  const AlternativeSource alternatives = [&] {
    std::vector<Alternative> all = other_parameters(file, gpu, params, resolved.names);
    for (Alternative& one : described_alternatives(scenario, *resolved.description))
      all.push_back(std::move(one));
    if (file.params_behind("block").empty()) {
      for (Alternative& one : regrouped_alternatives(scenario, *resolved.description))
        all.push_back(std::move(one));
    }
    return all;
  };
  prediction.analysis = at_place(*file.root().file, [&] {
    return analyze(scenario, depth == Depth::advice ? alternatives : AlternativeSource());
  });
  return prediction;
}

}  // namespace wavecast
