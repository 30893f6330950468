#include "model/execute/execution.hpp"

#include <list>

#include "model/execute/block_run.hpp"

namespace wavecast::internal::execution {
namespace {

// Judgements. Neighbouring blocks write the same cache lines, so one core takes several. Blocks
// that poll are taken one at a time, since each may be waiting for the one before.
constexpr int64_t most_blocks_per_claim = 32;
constexpr int64_t least_claims = 64;
constexpr int turns_between_checks = 64;  // Of whether to stop.
// Blocks that all poll for this many turns are taken to be waiting for some that have yet to start.
constexpr int turns_before_starting_more = 200;

void pad_to_window(std::vector<std::byte>& bytes) {
  bytes.resize(std::bit_ceil(std::max(bytes.size(), widest_access_bytes)));
}

}  // namespace

// One thread's share of the blocks. A cluster's blocks stay together, and take turns.
class Execution::Worker {
 public:
  explicit Worker(Execution& execution) : execution_(execution), shape_(execution.shape_) {}

  void work(const std::function<bool()>& should_stop) {
    int idle_turns = 0;
    for (int turn = 1; !execution_.is_stopped_; ++turn) {
      if (running_.empty() && !start_cluster()) break;
      bool has_moved = false;
      for (auto next = running_.begin(); next != running_.end();) {
        const auto cluster = next++;
        const BlockRun::Status status = advance(*cluster);
        has_moved |= status != BlockRun::Status::polling;
        if (status != BlockRun::Status::finished) continue;
        finished_ += shape_.cluster.count();
        spare_.splice(spare_.begin(), running_, cluster);
      }
      idle_turns = has_moved ? 0 : idle_turns + 1;
      const bool is_cooperative = execution_.inputs_.launch.options.cooperative;
      if (idle_turns >= (is_cooperative ? 1 : turns_before_starting_more)) {
        const auto room = static_cast<size_t>(execution_.inputs_.chip.resident_blocks);
        for (size_t goal = std::min(2 * running_.size(), room);
             running_.size() < goal && start_cluster();)
          idle_turns = 0;
      }
      if (turn % turns_between_checks != 0 && !(has_moved && !running_.empty())) continue;
      execution_.finished_ += std::exchange(finished_, 0);
      if (should_stop()) execution_.is_stopped_ = true;
    }
    execution_.finished_ += finished_;
  }

 private:
  using Cluster = std::deque<BlockRun>;

  std::optional<int64_t> claim_block() {
    const int64_t blocks = shape_.grid.count();
    if (next_ == end_) {
      const int64_t count = execution_.code_.polls ? 1
                                                   : std::clamp<int64_t>(blocks / least_claims, 1,
                                                                         most_blocks_per_claim);
      next_ = execution_.next_block_.fetch_add(count);
      end_ = next_ + count;
    }
    return next_ < blocks ? std::optional(next_++) : std::nullopt;
  }

  bool start_cluster() {
    const bool is_alone = shape_.cluster.count() == 1;
    std::optional<int64_t> first = claim_block();
    while (first && !is_alone && shape_.cluster_rank_of(*first) != 0) first = claim_block();
    if (!first) return false;
    if (spare_.empty()) spare_.emplace_back();
    running_.splice(running_.end(), spare_, spare_.begin());
    Cluster& cluster = running_.back();
    while (std::ssize(cluster) < shape_.cluster.count())
      cluster.emplace_back(execution_.code_, execution_.inputs_, shape_);
    if (is_alone) {
      cluster.front().start(*first, {});
      return true;
    }
    std::vector<std::byte*> shared;
    for (BlockRun& block : cluster) shared.push_back(block.shared_memory());
    const std::vector<int64_t> blocks = shape_.cluster_around(*first);
    for (size_t rank = 0; rank < blocks.size(); ++rank) cluster[rank].start(blocks[rank], shared);
    return true;
  }

  static BlockRun::Status advance(Cluster& cluster) {
    using enum BlockRun::Status;
    BlockRun::Status status = finished;
    for (BlockRun& block : cluster) status = std::min(status, block.advance());
    if (status != at_cluster_barrier) return status;
    for (BlockRun& block : cluster) block.pass_cluster_barrier();
    return running;
  }

  Execution& execution_;
  const LaunchShape& shape_;
  std::list<Cluster> running_;
  std::list<Cluster> spare_;
  int64_t next_ = 0;
  int64_t end_ = 0;
  int64_t finished_ = 0;
};

Execution::Execution(const KernelCode& code, LaunchInputs inputs)
    : code_(code),
      inputs_(std::move(inputs)),
      shape_(code.program, inputs_.launch, inputs_.chip.sms, inputs_.grid_barrier),
      next_block_(inputs_.first_block) {
  pad_to_window(inputs_.parameters);
  pad_to_window(inputs_.constants);
}

void Execution::work(const std::function<bool()>& should_stop) {
  try {
    Worker(*this).work(should_stop);
  } catch (...) {
    is_stopped_ = true;
    throw;
  }
}

}  // namespace wavecast::internal::execution
