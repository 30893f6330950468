// The memory that a recorded program has allocated, on a real GPU or not.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wavecast::internal::recording {

struct Buffer {
  uint64_t address = 0;
  uint64_t bytes = 0;
  uint64_t id = 0;               // Never used again, as an address may be.
  bool is_host_visible = false;  // So the host may read or change it at any time.
  bool is_on_host = false;       // So kernels reach it through the link.
  uint64_t version = 0;          // Counts the writes that were queued.
  bool is_uncomputed = false;    // A launch that should have written it was not run.
  bool may_hold_new_pointers = false;
  std::vector<std::weak_ptr<Buffer>> targets;  // Of the pointers that it was last found to hold.
};
using BufferPointer = std::shared_ptr<Buffer>;

inline constexpr uint64_t never_used_bytes = uint64_t{1} << 40;

// Gives a buffer's bytes as all that was queued so far leaves them, until the next call.
using BufferReader = std::function<std::string_view(const BufferPointer&)>;

class Buffers {
 public:
  void add(const BufferPointer& buffer);
  // Null if none starts there.
  BufferPointer remove(uint64_t address);
  // Null if it is in none. The address just past a buffer counts as its own.
  BufferPointer around(uint64_t address) const;

  void find_targets(const BufferPointer& holder, const BufferReader& read) const;

  // Notes a use of these together. Gives, for each, the bytes of other buffers that were used since
  // it last was.
  std::vector<uint64_t> use(const std::vector<BufferPointer>& used);

 private:
  struct Use {
    uint64_t id, bytes, turn;
  };
  std::map<uint64_t, BufferPointer> by_address_;
  std::list<Use> recent_;  // The latest first.
  uint64_t next_id_ = 1;
  uint64_t turn_ = 0;
};

}  // namespace wavecast::internal::recording
