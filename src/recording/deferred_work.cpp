#include "recording/deferred_work.hpp"

#include <algorithm>
#include <bit>

namespace wavecast::internal::recording {

// A chain may be millions long, which is too deep for destructors that call each other.
DeferredWork::Task::~Task() {
  while (!inputs.empty()) {
    const TaskPointer last = std::move(inputs.back());
    inputs.pop_back();
    if (last.use_count() > 1) continue;
    std::ranges::move(last->inputs, std::back_inserter(inputs));
    last->inputs.clear();
  }
}

void DeferredWork::add(std::vector<Access> accesses, std::function<bool()> action, bool urgent) {
  const auto task = std::make_shared<Task>();
  task->order = added_++;
  task->action = std::move(action);
  // A buffer may be named twice, so all that the task follows is found before it takes any place.
  for (const Access& access : accesses) {
    urgent |= access.buffer->is_host_visible;
    const Users& users = users_[access.buffer->id];
    if (users.writer && users.writer->action) {
      if (access.reads || !access.replaces)
        task->inputs.push_back(users.writer);
      else
        task->earlier.emplace_back(users.writer);
    }
    if (access.writes)
      task->earlier.insert(task->earlier.end(), users.others.begin(), users.others.end());
  }
  for (const Access& access : accesses) {
    Users& users = users_[access.buffer->id];
    if (access.writes) {
      users = {task};
      continue;
    }
    if (std::has_single_bit(users.others.size()))
      std::erase_if(users.others, [](const std::weak_ptr<Task>& other) {
        return other.expired() || !other.lock()->action;
      });
    users.others.emplace_back(task);
  }
  task->accesses = std::move(accesses);
  if (urgent) run({task});
}

void DeferredWork::run(std::vector<TaskPointer> wanted) {
  std::map<uint64_t, TaskPointer> in_order;
  while (!wanted.empty()) {
    const TaskPointer task = std::move(wanted.back());
    wanted.pop_back();
    if (task == nullptr || !task->action || !in_order.emplace(task->order, task).second) continue;
    wanted.insert(wanted.end(), task->inputs.begin(), task->inputs.end());
    for (const std::weak_ptr<Task>& other : task->earlier) wanted.push_back(other.lock());
  }
  for (const auto& [order, task] : in_order) {
    const bool has_true_inputs = std::ranges::none_of(task->accesses, [](const Access& access) {
      return access.reads && access.buffer->is_uncomputed;
    });
    const bool is_computed = std::exchange(task->action, nullptr)() && has_true_inputs;
    for (const Access& access : task->accesses) {
      bool& is_uncomputed = access.buffer->is_uncomputed;
      if (access.writes) is_uncomputed = !is_computed || (is_uncomputed && !access.replaces);
    }
    task->accesses.clear();
    task->inputs.clear();
    task->earlier.clear();
  }
}

void DeferredWork::settle(const Buffer& buffer) { run({users_[buffer.id].writer}); }

void DeferredWork::settle_all() {
  std::vector<TaskPointer> writers;
  for (const auto& [id, users] : users_) writers.push_back(users.writer);
  run(std::move(writers));
}

bool DeferredWork::is_in_use(const Buffer& buffer) {
  const Users& users = users_[buffer.id];
  const auto is_pending = [](const TaskPointer& task) { return task != nullptr && task->action; };
  return is_pending(users.writer) ||
         std::ranges::any_of(users.others, [&](const std::weak_ptr<Task>& other) {
           return is_pending(other.lock());
         });
}

}  // namespace wavecast::internal::recording
