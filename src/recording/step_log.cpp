#include "recording/step_log.hpp"

#include "runtime/protocol.hpp"

namespace wavecast::internal::recording {

void StepLog::queue(uint64_t number, Entry entry) {
  if (is_full()) return;
  Stream& stream = streams_[number];
  if (stream.name.empty())
    stream.name = number == protocol::default_stream ? "default" : std::to_string(++named_streams_);
  entry.stream = &stream;
  entry.after = std::exchange(stream.awaited, {});
  stream.last_step = steps_.size();
  stream.is_awaited = false;
  steps_.push_back(std::move(entry));
}

void StepLog::add_launch(uint64_t stream, const std::string& kernel,
                         const LaunchFiles::Place& place, bool is_in_graph) {
  untimed_[kernel].push_back(static_cast<uint32_t>(steps_.size()));
  queue(stream, {.kind = StepKind::kernel, .place = place});
  ++launches_;
  launches_in_graphs_ += is_in_graph ? 1 : 0;
}

void StepLog::add_copy(uint64_t stream, const char* name, Direction direction, uint64_t bytes) {
  queue(stream, {.kind = StepKind::copy, .name = name, .direction = direction, .bytes = bytes});
}

void StepLog::record_event(uint64_t stream, uint64_t event) {
  const Stream& own = streams_[stream];
  std::vector<uint32_t>& steps = events_[event] = own.awaited;
  if (own.last_step) steps.push_back(*own.last_step);
}

void StepLog::await_event(uint64_t stream, uint64_t event) {
  Stream host;
  Stream& waiter = stream == protocol::every_stream ? host : streams_[stream];
  for (const uint32_t step : events_[event]) {
    // Its own stream's steps, and those that the host has seen end, go without saying.
    const Stream* other = steps_[step].stream;
    if (other != &waiter && !other->is_awaited && std::ranges::count(waiter.awaited, step) == 0)
      waiter.awaited.push_back(step);
  }
  if (!host.awaited.empty() && !is_full())
    steps_.push_back({.kind = StepKind::wait, .after = host.awaited});
}

void StepLog::synchronize(uint64_t stream) {
  const bool is_for_all = stream == protocol::every_stream;
  std::vector<uint32_t> after =
      is_for_all ? std::vector<uint32_t>{} : std::exchange(streams_[stream].awaited, {});
  bool is_busy = false;
  for (auto& [number, own] : streams_) {
    if (is_for_all || number == stream) is_busy |= !std::exchange(own.is_awaited, true);
  }
  if ((is_busy || !after.empty()) && !is_full())
    steps_.push_back({.kind = StepKind::wait,
                      .stream = is_for_all || !is_busy ? nullptr : &streams_[stream],
                      .after = std::move(after)});
}

void StepLog::add_time(const std::string& kernel, double time_us) {
  std::deque<uint32_t>& waiting = untimed_[kernel];
  if (waiting.empty()) return;
  if (time_us > 0) {
    steps_[waiting.front()].measured_us = time_us;
    measured_us_ = measured_us_.value_or(0) + time_us;
  }
  waiting.pop_front();
}

std::string StepLog::write(const LaunchFiles& files) const {
  std::vector<ListedStep> listed;
  for (const Entry& entry : steps_) {
    ListedStep& step =
        listed.emplace_back(ListedStep{.kind = entry.kind,
                                       .name = entry.name,
                                       .stream = entry.stream == nullptr ? "" : entry.stream->name,
                                       .measured_us = entry.measured_us,
                                       .copy_bytes = static_cast<Number>(entry.bytes),
                                       .direction = entry.direction,
                                       .after = entry.after});
    if (entry.kind != StepKind::kernel) continue;
    step.priority = entry.stream->priority;
    files.describe(entry.place, step);
  }
  return text("\n[host]\ngraph = {}\n{}", 2 * launches_in_graphs_ > launches_, write_steps(listed));
}

}  // namespace wavecast::internal::recording
