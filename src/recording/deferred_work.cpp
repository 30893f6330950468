#include "recording/deferred_work.hpp"

#include <algorithm>
#include <bit>
#include <set>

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

void DeferredWork::Task::perform() {
  const bool has_true_inputs = std::ranges::none_of(
      accesses, [](const Access& access) { return access.reads && access.buffer->is_uncomputed; });
  const bool is_computed = action() && has_true_inputs;
  for (const Access& access : accesses) {
    bool& is_uncomputed = access.buffer->is_uncomputed;
    if (access.writes) is_uncomputed = !is_computed || (is_uncomputed && !access.replaces);
  }
}

void DeferredWork::Task::drop() {
  action = nullptr;
  accesses.clear();
  inputs.clear();
  earlier.clear();
}

void DeferredWork::add(std::vector<Access> accesses, std::function<bool()> action,
                       uint64_t signature, bool urgent) {
  const auto task = std::make_shared<Task>();
  task->order = added_++;
  task->action = std::move(action);
  task->signature = signature;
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

std::vector<size_t> DeferredWork::hash_results(std::span<const TaskPointer> tasks) const {
  std::set<uint64_t> seen;
  std::vector<size_t> hashes;
  for (const TaskPointer& task : tasks) {
    for (const Access& access : task->accesses) {
      if (access.writes && seen.insert(access.buffer->id).second)
        hashes.push_back(std::hash<std::string_view>()(memory_.bytes_of(*access.buffer)));
    }
  }
  return hashes;
}

// Programs that time themselves repeat the same launches on the same data. Once a round leaves
// its buffers as the last one did, so will all the rest.
size_t DeferredWork::run_loop_or_one(std::span<const TaskPointer> tasks) const {
  constexpr size_t longest_round = 64;
  constexpr size_t fewest_rounds = 4;
  size_t period = 1;
  size_t rounds = 1;
  for (size_t tried = 1; tried <= std::min(longest_round, tasks.size() / fewest_rounds); ++tried) {
    size_t end = tried;
    while (end < tasks.size() && tasks[end]->signature != like_no_other &&
           tasks[end]->signature == tasks[end - tried]->signature)
      ++end;
    if (end / tried < fewest_rounds) continue;
    std::tie(period, rounds) = std::pair(tried, end / tried);
    break;
  }
  std::optional<std::vector<size_t>> before;
  bool has_settled = false;
  for (size_t round = 0; round < rounds; ++round) {
    const std::span<const TaskPointer> own = tasks.subspan(round * period, period);
    if (!has_settled) {
      for (const TaskPointer& task : own) task->perform();
      // Compared at powers of two, which keeps that cheap.
      const bool is_looked_at =
          rounds > 1 && (std::has_single_bit(round) || std::has_single_bit(round + 1));
      const auto now = is_looked_at ? std::optional(hash_results(own)) : std::nullopt;
      has_settled = now && now == before;
      before = now;
    }
    for (const TaskPointer& task : own) task->drop();
  }
  return period * rounds;
}

void DeferredWork::run(std::vector<TaskPointer> wanted) const {
  std::map<uint64_t, TaskPointer> in_order;
  while (!wanted.empty()) {
    const TaskPointer task = std::move(wanted.back());
    wanted.pop_back();
    if (task == nullptr || !task->action || !in_order.emplace(task->order, task).second) continue;
    wanted.insert(wanted.end(), task->inputs.begin(), task->inputs.end());
    for (const std::weak_ptr<Task>& other : task->earlier) wanted.push_back(other.lock());
  }
  std::vector<TaskPointer> tasks;
  for (const auto& [order, task] : in_order) tasks.push_back(task);
  for (size_t at = 0; at < tasks.size();) at += run_loop_or_one(std::span(tasks).subspan(at));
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
