// What a program queued and waited for, in order.
#pragma once

#include "recording/launch_files.hpp"

namespace wavecast::internal::recording {

class StepLog {
 public:
  void add_stream(uint64_t stream, int priority) { streams_[stream].priority = priority; }
  void add_launch(uint64_t stream, const std::string& kernel, const LaunchFiles::Place& place,
                  bool is_in_graph);
  void add_copy(uint64_t stream, const char* name, Direction direction, uint64_t bytes);
  void record_event(uint64_t stream, uint64_t event);
  // protocol::every_stream stands for the host in the first, and for the whole GPU in the second.
  void await_event(uint64_t stream, uint64_t event);
  void synchronize(uint64_t stream);
  // For the earliest launch of that kernel that has no time yet.
  void add_time(const std::string& kernel, double time_us);

  bool is_full() const { return steps_.size() >= most_workload_steps; }
  int64_t launches() const { return launches_; }
  std::optional<double> measured_us() const { return measured_us_; }
  // The [host] table and the steps.
  std::string write(const LaunchFiles& files) const;

 private:
  struct Stream {
    std::string name;
    int priority = 0;
    std::optional<uint32_t> last_step;
    std::vector<uint32_t> awaited;  // By its next step.
    bool is_awaited = true;         // By the host, since its last step.
  };
  struct Entry {
    StepKind kind;
    Stream* stream = nullptr;
    const char* name = "wait";
    LaunchFiles::Place place;
    Direction direction = Direction::to_device;
    uint64_t bytes = 0;
    std::vector<uint32_t> after;
    std::optional<double> measured_us;
  };
  void queue(uint64_t number, Entry entry);

  std::map<uint64_t, Stream> streams_;
  size_t named_streams_ = 0;
  std::map<uint64_t, std::vector<uint32_t>> events_;  // The steps that each comes after.
  std::vector<Entry> steps_;
  std::map<std::string, std::deque<uint32_t>> untimed_;  // By kernel.
  int64_t launches_ = 0;
  int64_t launches_in_graphs_ = 0;
  std::optional<double> measured_us_;
};

}  // namespace wavecast::internal::recording
