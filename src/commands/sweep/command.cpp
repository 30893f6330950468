#include "commands/sweep/command.hpp"

#include "commands/simulate/command.hpp"
#include "engine/variants.hpp"
#include "model/gpu/keys.hpp"
#include "text/units.hpp"
#include "text/value_list.hpp"

namespace wavecast::internal {
namespace {

enum class Target { param, launch_key, gpu_key };

Target target_of(const std::string& name, const LaunchSpec& spec) {
  std::vector<std::string> known;
  for (const auto& [target, names] : {std::pair(Target::param, spec.params.names()),
                                      std::pair(Target::launch_key, LaunchKeys::names()),
                                      std::pair(Target::gpu_key, gpu_keys())}) {
    if (has(names, name)) return target;
    known.insert(known.end(), names.begin(), names.end());
  }
  throw Error(
      "", text("'{}' is neither a parameter of {} nor a key of a launch or GPU", name, spec.name),
      suggest(name, known));
}

// Empty unless the values are shapes.
std::vector<SweepPoint> shape_points(const std::string& name, const std::string& values) {
  std::vector<SweepPoint> points;
  for (const Shape& shape : parse_shapes(values, name)) {
    if (name != "block" && name != "grid")
      throw Error("", text("'{}' takes numbers, not shapes", name),
                  "Only block and grid take shapes, as in --over block=32x8,16x16.");
    const std::string label = text("{}x{}", shape.x, shape.y);
    points.push_back(
        {.label = shape.z > 1 ? text("{}x{}", label, shape.z) : label, .shape = shape});
  }
  return points;
}

// For each side the parameter that it is, or "" for a number. Empty if no side is a parameter, or
// if one is a formula, which cannot be solved for its parameters.
std::vector<std::string> side_params(const ShapeExpression& shape, const Parameters& params) {
  std::vector<std::string> names;
  for (const Expression& side : shape.sides) {
    const std::string* written = std::get_if<std::string>(&side.form);
    const bool is_param = written != nullptr && params.find(trimmed(*written)) != nullptr;
    if (!is_param && !side.names_used().empty()) return {};
    names.emplace_back(is_param ? trimmed(*written) : "");
  }
  return join(names, "").empty() ? std::vector<std::string>{} : names;
}

// Through the parameters that the key is made of, where it can, so that all that uses them follows.
void set_shape(const std::string& key, const Shape& shape, const Place& place, LaunchSpec& spec,
               ParamValues& values) {
  ShapeExpression& own = key == "block" ? *spec.keys.block : *spec.keys.grid;
  const std::vector<std::string> params = side_params(own, spec.params);
  if (params.empty()) {
    if (key == "block" && std::ranges::any_of(spec.block_params(), [&](const std::string& param) {
          return has(spec.grid_params(), param);
        }))
      spec.warnings.emplace_back(
          "The grid does not follow these shapes, since 'block' holds a formula. Make each side a "
          "parameter, as in block = [\"bx\", \"by\"].");
    own = ShapeExpression::of(shape, key, place);
    return;
  }
  const std::array sides = {shape.x, shape.y, shape.z};
  for (size_t i = 0; i < std::min(params.size(), sides.size()); ++i) {
    if (!params[i].empty()) values[params[i]] = static_cast<Number>(sides[i]);
  }
  if (own.value(values) != shape)
    throw own.sides.front().place.error(
        text("no values of its parameters make '{}' {}", key, shape_words(shape)),
        text("Give each side a parameter of its own, as in {0} = [\"{1}x\", \"{1}y\", \"{1}z\"].",
             key, key[0]));
}

Report sweep_workload(const SweepRequest& request, const Host& host) {
  const WorkloadFile file = open_workload(request.launch);
  const ChosenGpu chosen = choose_gpu(request.gpu, host);
  const std::string place = "--over " + request.over;
  const std::pair<std::string, std::string> axis =
      at_place(place, [&] { return split_assignment(request.over); });
  const std::string& name = axis.first;
  const std::vector<Number> values = at_place(place, [&] { return parse_values(axis.second); });
  std::vector<std::string> known = file.params().names();
  const bool is_param = has(known, name);
  add_new(known, gpu_keys());
  if (!has(known, name))
    throw Error(place, text("'{}' is neither a parameter of the workload nor a key of a GPU", name),
                suggest(name, known));
  std::vector<WorkloadVariant> points;
  for (const Number value : values) points.push_back({Value::exact(value), number_text(value)});
  Context context;
  simulate_each(points, host, [&](size_t i) {
    ChosenGpu changed = chosen;
    ParamValues params = read_params(request.launch.params);
    if (is_param) params[name] = values[i];
    if (!is_param) apply_settings({name + "=" + points[i].label}, changed);
    return simulate_file(file, changed, params, context, false);
  });
  return workload_sweep_report(file.title(), name, points);
}

}  // namespace

Report run_sweep(const SweepRequest& request, const Host& host) {
  if (is_workload(request.launch.path)) return sweep_workload(request, host);
  const ChosenGpu chosen = choose_gpu(request.gpu, host);
  Context context;
  LaunchRequest choice = request.launch.parsed();
  choice.swept = trimmed(request.over.substr(0, request.over.find('=')));
  const LaunchSpec spec = open_launch(choice, chosen.gpu, context);
  const std::string place = "--over " + request.over;
  Sweep sweep = {spec.title(), "", false, {}};
  Target target = Target::param;
  at_place(place, [&] {
    const auto [name, values] = split_assignment(request.over);
    sweep.name = name;
    target = target_of(name, spec);
    sweep.points = shape_points(name, values);
    if (!sweep.points.empty()) return;
    for (const Number value : parse_values(values))
      sweep.points.push_back({value, number_text(value), {}, ""});
  });
  sweep.changes_gpu = target == Target::gpu_key;
  sweep.varies_problem = spec.is_of_problem(sweep.name);

  const auto predict = [&](const SweepPoint& point) {
    Gpu gpu = chosen.gpu;
    ParamValues values = choice.params;
    LaunchSpec changed = spec;
    if (point.shape) {
      set_shape(sweep.name, *point.shape, Place::named(place), changed, values);
    } else if (target == Target::param) {
      values[sweep.name] = point.value;
    } else if (target == Target::gpu_key) {
      set_key(gpu, sweep.name, {static_cast<double>(point.value), Origin::given, {}});
      check_consistent(gpu.arch);
    } else {
      changed.keys.set({sweep.name, point.label, Place::named(place)});
    }
    return context.predict(changed, gpu, values, choice.cold);
  };

  std::vector<std::optional<Error>> faults;
  for (SweepPoint& point : sweep.points) {
    host.progress(text("{}={}", sweep.name, point.label), faults.size(), sweep.points.size());
    faults.push_back(input_fault_of(
        [&] { point.prediction = at_place(place, [&] { return predict(point); }); }));
    if (faults.back()) point.rejection = rejection_words(*faults.back());
  }
  throw_if_all_failed(faults);
  return sweep_report(chosen, sweep);
}

Command sweep_command() {
  Command command = {"sweep", "The curve over one parameter, and each break with its cause",
                     "saxpy.toml --gpu h100-sxm --over threads=32:1024:x2"};
  SweepRequest& request = command.runs(run_sweep);
  command.options.push_back({"launch", "FILE", "A launch file", &request.launch.path});
  command.options.push_back(
      {"--over", "NAME=VALUES",
       "A parameter, launch or GPU key: a,b or lo:hi:step or lo:hi:x2 or 32x8", &request.over});
  add_gpu_options(request.gpu, command);
  add_launch_options(request.launch, command);
  add_source_flags(request.launch.source, command);
  return command;
}

}  // namespace wavecast::internal
