#include "recording/buffers.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace wavecast::internal::recording {

void Buffers::add(const BufferPointer& buffer) {
  buffer->id = next_id_++;
  by_address_[buffer->address] = buffer;
}

BufferPointer Buffers::remove(uint64_t address) {
  auto node = by_address_.extract(address);
  if (!node) return nullptr;
  recent_.remove_if([&](const Use& use) { return use.id == node.mapped()->id; });
  return std::move(node.mapped());
}

BufferPointer Buffers::around(uint64_t address) const {
  auto found = by_address_.upper_bound(address);
  if (found == by_address_.begin()) return nullptr;
  --found;
  return address - found->first <= found->second->bytes ? found->second : nullptr;
}

void Buffers::find_targets(const BufferPointer& holder, const BufferReader& read) const {
  if (!std::exchange(holder->may_hold_new_pointers, false) && !holder->is_host_visible) return;
  const std::string_view bytes = read(holder);
  const uint64_t lowest = by_address_.begin()->first;
  const uint64_t span = by_address_.rbegin()->first + by_address_.rbegin()->second->bytes - lowest;
  std::map<uint64_t, BufferPointer> found;
  for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word - lowest > span) continue;
    if (BufferPointer target = around(word)) found.emplace(target->id, target);
  }
  holder->targets.clear();
  for (const auto& [id, target] : found) holder->targets.emplace_back(target);
}

std::vector<uint64_t> Buffers::use(const std::vector<BufferPointer>& used) {
  constexpr size_t most_remembered = 256;
  std::set<uint64_t> ids;
  for (const BufferPointer& buffer : used) ids.insert(buffer->id);
  std::vector<uint64_t> distances;
  for (const BufferPointer& buffer : used) {
    const auto last = std::ranges::find(recent_, buffer->id, &Use::id);
    uint64_t& distance = distances.emplace_back(last == recent_.end() ? never_used_bytes : 0);
    // Others of that same turn came before it as likely as after.
    for (auto other = recent_.begin();
         last != recent_.end() && other != recent_.end() && other->turn >= last->turn; ++other) {
      if (!ids.contains(other->id))
        distance += other->turn > last->turn ? other->bytes : other->bytes / 2;
    }
  }
  recent_.remove_if([&](const Use& use) { return ids.contains(use.id); });
  ++turn_;
  for (const BufferPointer& buffer : used) {
    if (ids.erase(buffer->id) > 0) recent_.push_front({buffer->id, buffer->bytes, turn_});
  }
  if (recent_.size() > most_remembered) recent_.resize(most_remembered);
  return distances;
}

}  // namespace wavecast::internal::recording
