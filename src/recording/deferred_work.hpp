// Launches, copies and fills that are put off until something needs their results. One that nothing
// can need any more is dropped, and so are a loop's rounds once they stop changing anything.
#pragma once

#include <span>
#include <unordered_map>

#include "recording/device_memory.hpp"

namespace wavecast::internal::recording {

class DeferredWork {
 public:
  struct Access {
    BufferPointer buffer;
    bool reads = false;
    bool writes = false;
    bool replaces = false;  // It writes every byte.
  };
  explicit DeferredWork(const DeviceMemory& memory) : memory_(memory) {}

  static constexpr uint64_t like_no_other = 0;
  // Actions of one `signature` do the same to the same bytes.
  // `action` returns whether it computed its results. It is done at once if it is `urgent`, or if
  // the host can see any of these buffers.
  void add(std::vector<Access> accesses, std::function<bool()> action, uint64_t signature,
           bool urgent = false);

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
    uint64_t signature = like_no_other;
    std::vector<Access> accesses;
    std::function<bool()> action;  // Empty once it is done.
    std::vector<TaskPointer> inputs;
    // These must go first, but only if something else still needs them.
    std::vector<std::weak_ptr<Task>> earlier;

    Task() = default;
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();
    void perform();
    void drop();
  };
  struct Users {
    TaskPointer writer;
    std::vector<std::weak_ptr<Task>> others;  // Since, or whose writes it replaced.
  };
  void run(std::vector<TaskPointer> wanted) const;
  // Gives how many it did.
  size_t run_loop_or_one(std::span<const TaskPointer> tasks) const;
  std::vector<size_t> hash_results(std::span<const TaskPointer> tasks) const;

  const DeviceMemory& memory_;
  std::unordered_map<uint64_t, Users> users_;  // By a buffer's id.
  uint64_t added_ = 0;
};

}  // namespace wavecast::internal::recording
