#include "wavecast/context.hpp"

#include "commands/analyze/command.hpp"
#include "engine/gpu/gpu_choice.hpp"
#include "engine/launch/open.hpp"
#include "formats/launch/launch_file.hpp"
#include "library/conversions.hpp"
#include "model/gpu/parameters.hpp"
#include "words/vendor_words.hpp"

namespace wavecast {

struct Context::State : internal::Context {};
struct Prediction::State : internal::Scenario {};

// Buffer's friend.
struct ArgumentReader {
  static internal::ScalarType scalar_type(Type type) {
    using enum internal::ScalarType;
    static const std::map<Type, internal::ScalarType> types = {
        {Type::i8, i8},   {Type::i16, i16},   {Type::i32, i32}, {Type::i64, i64},
        {Type::u8, u8},   {Type::u16, u16},   {Type::u32, u32}, {Type::u64, u64},
        {Type::f16, f16}, {Type::bf16, bf16}, {Type::f32, f32}, {Type::f64, f64}};
    return types.at(type);
  }

  static internal::ArgumentSpec read(const Argument& argument, const std::string& what) {
    internal::ArgumentSpec spec = {.place = internal::Place::named(what),
                                   .is_null = std::holds_alternative<std::nullptr_t>(argument)};
    const auto number = [&](const char* key, long double value) {
      return internal::Expression{key, value, spec.place};
    };
    if (const Scalar* scalar = std::get_if<Scalar>(&argument)) {
      spec.type = scalar_type(scalar->type);
      spec.value = {number("value", scalar->value)};
    }
    const Buffer* buffer = std::get_if<Buffer>(&argument);
    if (const auto* map = std::get_if<wavecast::TensorMap>(&argument)) {
      buffer = &map->buffer;
      internal::ViewSpec& view = spec.view.emplace(internal::ViewSpec{
          .place = spec.place, .swizzle = number("swizzle_bytes", map->swizzle_bytes)});
      for (const int64_t size : map->shape) view.shape.push_back(number("shape", size));
      for (const int64_t size : map->box) view.box.push_back(number("box", size));
      for (const int64_t stride : map->strides) view.strides.push_back(number("strides", stride));
    }
    if (buffer == nullptr) return spec;
    spec.type = scalar_type(buffer->type_);
    if (buffer->bytes_) {
      if (buffer->bytes_->empty() || buffer->bytes_->size() % size_of(*spec.type) != 0)
        throw spec.place.error(internal::text("{} bytes are no array of {}", buffer->bytes_->size(),
                                              name_of(*spec.type)),
                               "Give one element or more, or a null pointer.");
      spec.contents = {*spec.type, buffer->bytes_};
      return spec;
    }
    spec.count = number("count", buffer->count_);
    if (!buffer->range_) return spec;
    spec.fill = internal::Fill::uniform;
    spec.min = number("min", buffer->range_->first);
    spec.max = number("max", buffer->range_->second);
    return spec;
  }
};

namespace {

internal::LaunchSpec spec_of(const Kernel& kernel, const Launch& launch) {
  if (kernel.file.empty() && !kernel.code)
    throw Error("Kernel", "has no file and no code", "Name a source or a launch file.");
  const std::string path = kernel.file.empty() ? "kernel.cu" : kernel.file.string();
  const internal::Place place = internal::Place::named(path);
  internal::LaunchSpec spec = {.name = path,
                               .keys = keys_of(launch),
                               .params = {path},
                               .source = {{path, place}},
                               .code = kernel.code,
                               .arguments = {place}};
  if (!kernel.code && !internal::is_source(path)) spec = read_launch_file(path, spec.keys);
  spec.is_guessed &= kernel.params.empty() && kernel.arguments.empty();
  if (!spec.keys.block || !spec.keys.grid)
    throw Error(path, "a source needs a grid and a block", "Give both with the launch.");

  if (!kernel.name.empty()) spec.kernel = {kernel.name, place};
  spec.literal_defines = kernel.defines;
  spec.flags.insert(spec.flags.end(), kernel.flags.begin(), kernel.flags.end());
  std::ranges::copy(kernel.include_folders, std::back_inserter(spec.include_folders));
  if (!kernel.arguments.empty()) {
    spec.arguments.parameters.emplace();
    spec.arguments.converts_numbers = true;
  }
  for (size_t i = 0; i < kernel.arguments.size(); ++i)
    spec.arguments.parameters->push_back(
        ArgumentReader::read(kernel.arguments[i], internal::text("argument {}", i + 1)));
  for (const auto& [name, value] : kernel.symbols) {
    std::erase_if(spec.arguments.symbols,
                  [&key = name](const auto& old) { return old.name == key; });
    spec.arguments.symbols.emplace_back(ArgumentReader::read(value, "symbol " + name)).name = name;
  }
  return spec;
}

Launch public_launch(const internal::Scenario& scenario) {
  const auto& [grid, block, resources, options] = scenario.launch;
  return {grid,
          block,
          resources.registers,
          resources.static_shared_bytes,
          options.dynamic_shared_bytes,
          resources.barriers,
          options.carveout_pct,
          options.cluster_blocks,
          options.cooperative,
          scenario.cold};
}

// The numbers are the model's, and the sentences those of its report.
void add_analysis(const internal::Analysis& analysis, const internal::Report& report,
                  Prediction& result) {
  result.time_us = analysis.time.time_ns / 1e3;
  result.time_range_us = {analysis.low_ns / 1e3, analysis.high_ns / 1e3};
  result.saturation_threads = analysis.saturation_threads;
  result.bound = name_of(analysis.verdict.bound);
  for (const Value& cause : report.data["bound_with"].items())
    result.bound_with.push_back(cause.string());
  for (const internal::Finding& finding : analysis.findings) {
    const Value& words = report.data["findings"].items().at(result.findings.size());
    Finding& added = result.findings.emplace_back(
        Finding{name_of(finding.cause), finding.cost_ns / 1e3, words["message"].string()});
    if (finding.advice) added.advice = words["advice"].string();
    if (finding.advice) added.advice_time_us = finding.advice->time_ns / 1e3;
    if (finding.source)
      std::tie(added.file, added.line) = std::pair(finding.source->file, finding.source->line);
  }
}

Prediction predict_to(internal::Context::Depth depth, internal::Context& context, const Gpu& gpu,
                      const Kernel& kernel, const Launch& launch) {
  const Gpu::State& chosen = gpu.state();
  require_chip(chosen, gpu.name());
  const internal::LaunchSpec spec = spec_of(kernel, launch);
  const internal::ParamValues params(kernel.params.begin(), kernel.params.end());
  internal::Prediction found = context.predict(spec, chosen.gpu, params, launch.cold, depth);
  const internal::Report report = in_vendor_words(
      findings_report(spec.title(spec.params.values(params, chosen.gpu)), chosen, found));
  Prediction result = {.launch = public_launch(found.scenario),
                       .spill_bytes = found.scenario.launch.resources.spill_bytes,
                       .occupancy = public_occupancy(found.occupancy),
                       .is_estimate = overall_origin(chosen.gpu) != internal::Origin::measured,
                       .summary = report.verdict,
                       .notes = report.notes,
                       .warnings = report.warnings};
  if (found.analysis) add_analysis(*found.analysis, report, result);
  if (found.has_work())
    result.state =
        std::make_shared<Prediction::State>(Prediction::State{std::move(found.scenario)});
  return result;
}

}  // namespace

Context::Context() : state_(std::make_shared<State>()) {}

Prediction Context::predict(const Gpu& gpu, const Kernel& kernel, const Launch& launch) const {
  return predict_to(internal::Context::Depth::findings, *state_, gpu, kernel, launch);
}

Prediction Context::advise(const Gpu& gpu, const Kernel& kernel, const Launch& launch) const {
  return predict_to(internal::Context::Depth::advice, *state_, gpu, kernel, launch);
}

std::optional<double> Prediction::time_us_on(const Gpu& gpu) const {
  require_chip(gpu.state(), gpu.name());
  if (!state) return std::nullopt;
  const internal::Gpu& other = gpu.state().gpu;
  if (other.arch.name != state->gpu.arch.name ||
      geometry_of(other.arch) != geometry_of(state->gpu.arch))
    throw Error(gpu.name(), "differs in its architecture from " + state->gpu.name,
                "Use Context::predict, which compiles and traces the kernel for it.");
  // Work that depends on %smid holds for one number of SMs alone.
  if (state->work.placed_by_sm && other.layout.sms != state->gpu.layout.sms) return std::nullopt;
  const std::optional<double> time_ns =
      possible_time_ns(other, state->launch, state->work, state->cold);
  return time_ns ? std::optional(*time_ns / 1e3) : std::nullopt;
}

}  // namespace wavecast
