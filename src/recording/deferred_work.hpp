// Launches, copies and fills that are put off until something needs their results. One that nothing
// can need any more is dropped.
#pragma once

#include <unordered_map>

#include "recording/buffers.hpp"

namespace wavecast::internal::recording {

class DeferredWork {
 public:
  struct Access {
    BufferPointer buffer;
    bool reads = false;
    bool writes = false;
    bool replaces = false;  // It writes every byte.
  };
  // `action` returns whether it computed its results. It is done at once if it is `urgent`, or if
  // the host can see any of these buffers.
  void add(std::vector<Access> accesses, std::function<bool()> action, bool urgent = false);

  // Does what its bytes depend on.
  void settle(const Buffer& buffer);
  void settle_all();
  bool is_in_use(const Buffer& buffer);
  void forget(const Buffer& buffer) { users_.erase(buffer.id); }

 private:
  struct Task;
  using TaskPointer = std::shared_ptr<Task>;
  struct Task {
    uint64_t order = 0;
    std::vector<Access> accesses;
    std::function<bool()> action;  // Empty once it is done.
    std::vector<TaskPointer> inputs;
    // These must go first, but only if something else still needs them.
    std::vector<std::weak_ptr<Task>> earlier;

    Task() = default;
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();
  };
  struct Users {
    TaskPointer writer;
    std::vector<std::weak_ptr<Task>> others;  // Since, or whose writes it replaced.
  };
  static void run(std::vector<TaskPointer> wanted);

  std::unordered_map<uint64_t, Users> users_;  // By a buffer's id.
  uint64_t added_ = 0;
};

}  // namespace wavecast::internal::recording
