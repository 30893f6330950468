#include "recording/kernel_runner.hpp"

#include "model/trace/run/block.hpp"
#include "system/parallel.hpp"
#include "system/process.hpp"
#include "text/units.hpp"

namespace wavecast::internal::recording {
namespace {

// Judgements. A launch's pace shows after this long, and it is given up if it then looks like
// taking this many times what is left. One that is shorter than the last is not worth starting
// threads for.
constexpr double settled_pace_s = 2;
constexpr double hopeless_factor = 1.5;
constexpr double least_shared_s = 200e-6;
constexpr double quiet_s = 1;  // Of computing, before progress is shown.
constexpr size_t most_output_bytes = 64 << 20;

}  // namespace

execution::LaunchInputs KernelRunner::inputs_for(const BoundLaunch& bound) {
  execution::LaunchInputs inputs = inputs_of(bound);
  inputs.chip = {
      gpu_.layout.sms,
      occupancy(gpu_.arch, gpu_.layout, query_of(bound.launch)).resident_blocks.value_or(1)};
  inputs.global = allocates(*bound.kernel->program) ? memory_.window() : memory_.used_window();
  for (const BoundBuffer& own : bound.buffers) {
    if (own.variable != nullptr && own.variable->variable.space == trace::Space::constant)
      std::copy_n(memory_.at(own.buffer->address), own.variable->variable.bytes,
                  &inputs.constants[own.variable->address]);
  }
  inputs.print = [this](const std::string& words) {
    const std::lock_guard lock(mutex_);
    if (output_.size() < most_output_bytes) output_ += words;
  };
  inputs.allocate = [this](uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    const BufferPointer& buffer = heap_.emplace_back(memory_.allocate(bytes));
    return buffer == nullptr ? 0 : buffer->address;
  };
  return inputs;
}

bool KernelRunner::should_stop(const BoundLaunch& bound, int64_t finished_blocks) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  const int64_t blocks = bound.launch.grid.count();
  const double taken_s = std::chrono::duration<double>(Clock::now() - start_).count();
  if (computing_.spent_s + taken_s > quiet_s)
    host_.progress(text("blocks of {}, after {} launches in full", bound.kernel->plain_name,
                        count_words(computing_.launches_run)),
                   static_cast<size_t>(finished_blocks), static_cast<size_t>(blocks));
  const double left_s = computing_.budget_s - computing_.spent_s;
  const bool is_hopeless =
      taken_s > settled_pace_s && finished_blocks > 0 &&
      taken_s * static_cast<double>(blocks) / static_cast<double>(finished_blocks) >
          hopeless_factor * left_s;
  return taken_s > left_s || is_hopeless || InterruptionHold::is_interrupted() ||
         host_.should_stop();
}

bool KernelRunner::run_quickly(const BoundLaunch& bound,
                               std::span<const execution::BoundTexture> textures) {
  execution::LaunchInputs inputs = inputs_for(bound);
  inputs.textures = textures;
  const BufferPointer barrier =
      bound.launch.options.cooperative ? memory_.allocate(sizeof(uint64_t)) : nullptr;
  if (barrier != nullptr) inputs.grid_barrier = barrier->address;
  execution::Execution run(prepared_code(*bound.kernel, bound.launch.block.count()),
                           std::move(inputs));
  const int64_t blocks = bound.launch.grid.count();
  const auto known = seconds_per_block_.find(bound.kernel);
  const bool is_short = known != seconds_per_block_.end() &&
                        known->second * static_cast<double>(blocks) < least_shared_s;
  in_parallel(
      is_short ? 1 : std::min(usable_cores(), static_cast<size_t>(blocks)),
      [&](size_t) { run.work([&] { return should_stop(bound, run.finished_blocks()); }); },
      [](size_t) {});
  seconds_per_block_[bound.kernel] =
      std::chrono::duration<double>(Clock::now() - start_).count() /
      static_cast<double>(std::max<int64_t>(run.finished_blocks(), 1));
  return run.finished_blocks() == blocks;
}

// It is far slower, but has the tensor cores' loads and the asynchronous units.
bool KernelRunner::run_by_tracer(const BoundLaunch& bound) {
  const trace::Program& program = *bound.kernel->program;
  Arguments arguments;
  for (const BoundBuffer& own : bound.buffers) {
    const auto* bytes = reinterpret_cast<const char*>(memory_.at(own.buffer->address));
    const BufferRecipe recipe = {own.variable != nullptr ? own.variable->variable.name : "",
                                 own.buffer->bytes,
                                 1,
                                 {},
                                 std::make_shared<const std::string>(bytes, own.buffer->bytes)};
    arguments.buffers.push_back(recipe);
    if (own.variable != nullptr) arguments.symbols.push_back(recipe);
  }
  for (const trace::Slot& slot : program.functions[0].parameters) {
    const auto bytes = std::as_bytes(std::span(bound.parameters)).subspan(slot.offset, slot.bytes);
    Argument& argument = arguments.parameters.emplace_back(Argument{{bytes.begin(), bytes.end()}});
    for (const auto& [at, reference] : bound.references) {
      if (at - slot.offset < slot.bytes)
        argument.pointers.push_back({at - slot.offset, reference.buffer, reference.offset_bytes});
    }
  }
  const std::vector<std::string> results =
      trace::run_exactly(program, bound.launch, arguments,
                         [&](int64_t finished) { return should_stop(bound, finished); });
  for (size_t i = 0; i < bound.buffers.size() && !results.empty(); ++i) {
    const BoundBuffer& own = bound.buffers[i];
    if (!own.use.writes ||
        (own.variable != nullptr && own.variable->variable.space != trace::Space::global))
      continue;
    const std::string& bytes =
        results[own.variable != nullptr ? trace::buffer_at(own.variable->address)
                                        : program.global_variables + i];
    std::memcpy(memory_.at(own.buffer->address), bytes.data(), bytes.size());
  }
  return !results.empty();
}

bool KernelRunner::run(const BoundLaunch& bound,
                       std::span<const execution::BoundTexture> textures) {
  const Kernel& kernel = *bound.kernel;
  const double left_s = computing_.budget_s - computing_.spent_s;
  const double expected_s =
      seconds_per_block_.contains(&kernel)
          ? seconds_per_block_[&kernel] * static_cast<double>(bound.launch.grid.count())
          : 0;
  bool is_done = false;
  std::string why_not = text("{} would have overrun the budget of {}", kernel.plain_name,
                             time_words(1e6 * computing_.budget_s));
  start_ = Clock::now();
  try {
    if (left_s > 0 && expected_s < hopeless_factor * left_s && !InterruptionHold::is_interrupted())
      is_done = execution::can_execute(*kernel.program) ? run_quickly(bound, textures)
                                                        : run_by_tracer(bound);
    if (InterruptionHold::is_interrupted())
      why_not = "the recording was interrupted";
    else
      computing_.lacked_time |= !is_done;
  } catch (const Error& error) {
    why_not = text("{} could not be run", kernel.plain_name);
    add_new(computing_.faults,
            {text("{} stopped at {}: {}.", kernel.plain_name, error.place(), error.problem())});
    has_faulted_ |= error.kind() == Error::Kind::bad_input;
  }
  computing_.spent_s += std::chrono::duration<double>(Clock::now() - start_).count();
  computing_.launches_run += is_done ? 1 : 0;
  if (!is_done && computing_.first_skipped.empty()) computing_.first_skipped = why_not;
  return is_done;
}

}  // namespace wavecast::internal::recording
