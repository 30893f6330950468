#include "engine/launch/open.hpp"

#include <algorithm>

#include "engine/variants.hpp"
#include "formats/launch/launch_file.hpp"
#include "importers/any_file.hpp"
#include "text/lines.hpp"
#include "toolchain/kernel_names.hpp"

namespace wavecast::internal {
namespace {

// An axis along which there are blocks, but no threads.
Starter::BatchAxis batch_axis_of(const trace::Program& program) {
  using enum trace::Special;
  if (program.reads(ctaid_z) && !program.reads(tid_z)) return Starter::BatchAxis::z;
  if (program.reads(ctaid_y) && !program.reads(tid_y)) return Starter::BatchAxis::y;
  return Starter::BatchAxis::none;
}

void choose_axes(const trace::Program& program, Starter& starter) {
  for (const KernelParameter& parameter : starter.parameters) {
    if (parameter.is_pointer_array ||
        std::ranges::any_of(parameter.fields, &KernelParameter::is_pointer_array))
      starter.batch_axis = batch_axis_of(program);
  }
  if (starter.batch_axis == Starter::BatchAxis::y) return;
  AxesGuess& axes = starter.axes = guess_axes(program);
  if (starter.batch_axis == Starter::BatchAxis::z) axes.z = {};
  if (!axes.z.any()) axes.y.threads = axes.y.blocks;
}

// A source's text, and then that of the headers that it names in quotes, where structs often are.
std::string with_headers(const std::string& source, const std::vector<std::string>& folders) {
  namespace fs = std::filesystem;
  std::string all;
  std::error_code unknown;
  std::vector<std::string> files = {source};
  for (size_t i = 0; i < files.size(); ++i) {
    std::string own;
    // The compiler may have skipped a header that is no text.
    if (input_fault_of([&] { own = read_text(files[i]).text; })) continue;
    std::vector<fs::path> places = {fs::path(files[i]).parent_path()};
    places.insert(places.end(), folders.begin(), folders.end());
    for (const std::string_view line : lines_of(own)) {
      if (!line.starts_with("#include")) continue;
      const std::string_view header = after(line, "\"", "\"");
      const auto place = std::ranges::find_if(places, [&](const fs::path& folder) {
        return fs::is_regular_file(folder / header, unknown);
      });
      if (place != places.end()) add_new(files, {fs::canonical(*place / header, unknown).string()});
    }
    all += own + "\n";
  }
  return all;
}

}  // namespace

bool is_source(const std::string& path) {
  const std::string extension = lowercase(std::filesystem::path(path).extension().string());
  return extension == ".cu" || extension == ".cuh" || extension == ".ptx" || extension == ".cubin";
}

Starter starter_for(const std::string& source, const SourceFlags& flags, const Architecture& arch,
                    Context& context) {
  Starter starter = {source};
  starter.include_folders = flags.include_folders;
  CompileRequest request = {source,
                            flags.kernel.value_or(""),
                            cuda_target(arch),
                            {flags.include_folders.begin(), flags.include_folders.end()}};
  for (const std::string& define : flags.defines) {
    at_place("--define " + define, [&] {
      const auto [name, value] =
          split_assignment(define.find('=') == std::string::npos ? define + "=1" : define);
      request.defines[name] = number_text(evaluate(value));
      starter.defines.emplace_back(name, request.defines[name]);
    });
  }
  const std::shared_ptr<const CompiledKernel> compiled =
      at_place(source, [&] { return context.compiler.compile(request); });
  const std::string name = short_name(compiled->kernel.mangled_name);
  starter.kernel = flags.kernel.value_or(
      name.find('(') == std::string::npos ? name : compiled->kernel.mangled_name);
  std::vector<ParameterGuess> guesses;
  for (const size_t bytes : compiled->kernel.parameter_bytes)
    guesses.push_back({bytes, bytes == sizeof(uint64_t), true,
                       bytes == 4 ? std::optional(ScalarType::i32) : std::nullopt});
  if (!compiled->ptx.empty()) {
    const trace::Program& program = context.traces.tracer(*compiled).program();
    guesses = guess_parameters(program);
    starter.uses_dynamic_shared =
        std::ranges::any_of(program.variables, [](const trace::PlacedVariable& placed) {
          return placed.variable.space == trace::Space::shared && placed.variable.bytes == 0;
        });
  }
  starter.parameters =
      describe_parameters(compiled->ptx.empty() ? "" : with_headers(source, flags.include_folders),
                          name, demangled(compiled->kernel.mangled_name), guesses);
  if (!compiled->ptx.empty()) choose_axes(context.traces.tracer(*compiled).program(), starter);
  return starter;
}

static LaunchSpec launch_from_source(const LaunchRequest& choice, const Gpu& gpu,
                                     Context& context) {
  const std::string use_init =
      text("Or start a launch file, with 'wavecast init {}'.", choice.path);
  if (!choice.keys.block || !choice.keys.grid)
    throw Error(choice.path, "a source needs --block and --grid", "Add them. " + use_init);
  Starter starter = starter_for(choice.path, choice.source, gpu.arch, context);
  starter.boundless_buffers = true;
  starter.axes = {};  // The flags give its shape.
  if (starter.uses_dynamic_shared && !choice.keys.dynamic_shared)
    throw Error(choice.path, "the kernel uses dynamic shared memory",
                "Give its size with --dynamic-shared. " + use_init);
  starter.uses_dynamic_shared = false;

  const ParamValues& given = choice.params;
  std::vector<std::string> missing;
  for (const KernelParameter& parameter : starter.parameters) {
    if (!parameter.is_pointer && !parameter.type)
      throw Error(choice.path, text("'{}' is a struct, which flags cannot fill", parameter.name),
                  use_init.substr(3));
    if (is_integer_scalar(parameter) && !given.contains(parameter.name) &&
        parameter.name != choice.swept)
      missing.push_back(parameter.name);
  }
  // One integer is nearly always the number of elements. Guessing at several gives a confident
  // answer about some other launch.
  const bool guesses_size =
      missing.size() == 1 && std::ranges::count_if(starter.parameters, is_integer_scalar) == 1;
  if (!missing.empty() && !guesses_size)
    throw Error(choice.path, text("the kernel needs {}", in_words(missing)),
                text("Add --param {}=VALUE. {}", join(missing, "=VALUE --param "), use_init));

  LaunchSpec spec = starter_spec(starter);
  spec.keys.replace_with(choice.keys);
  spec.notes = {
      "With no launch file, buffers are as large as the kernel needs and hold uniform random "
      "values, and other scalars are 1 unless --param sets them."};
  if (!guesses_size) return spec;
  const Names names = spec.params.values(given, gpu);
  const Number threads =
      1.0L * spec.keys.block->value(names).count() * spec.keys.grid->value(names).count();
  if (has(spec.grid_params(), missing[0]))
    throw Error(choice.path, text("the grid depends on {}", missing[0]),
                text("Add --param {}=VALUE.", missing[0]));
  std::ranges::find(spec.params.definitions, missing[0], &Expression::key)->form = threads;
  spec.notes.push_back(
      text("{0} is taken to be the number of threads, {1}. --param {0}=VALUE sets it.", missing[0],
           number_text(threads)));
  return spec;
}

LaunchSpec open_launch(const LaunchRequest& request, const Gpu& gpu, Context& context) {
  if (is_source(request.path)) return launch_from_source(request, gpu, context);
  if (is_ncu_profile(request.path)) return launch_from_profile(request, gpu);
  const SourceFlags& source = request.source;
  if (source.kernel || !source.defines.empty() || !source.include_folders.empty())
    throw Error(request.path,
                "--kernel, --define and --include go with a source, not a launch file",
                "Use its keys kernel, [defines] and include.");
  LaunchSpec spec = read_launch_file(request.path, request.keys);
  spec.is_guessed &= request.params.empty();
  return spec;
}

}  // namespace wavecast::internal
