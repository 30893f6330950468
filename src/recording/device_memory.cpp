#include "recording/device_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "model/support/math.hpp"
#include "runtime/protocol.hpp"
#include "system/process.hpp"

namespace wavecast::internal::recording {
namespace {

constexpr uint64_t allocation_unit_bytes = 512;  // As the driver's.
// Kernels that read a little before or past a buffer get away with it on a GPU, and so they do
// here.
constexpr uint64_t margin_bytes = uint64_t{1} << 26;
constexpr uint64_t least_punched_bytes = 1 << 16;

}  // namespace

DeviceMemory::DeviceMemory() : file_(memfd_create("wavecast", MFD_CLOEXEC)) {
  constexpr uint64_t bytes = protocol::memory_bytes;
  void* data =
      file_ < 0 || ftruncate(file_, bytes) != 0
          ? MAP_FAILED
          : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file_, 0);
  if (data == MAP_FAILED) {
    const int failure = errno;
    close(file_);
    throw system_error("set addresses aside for the GPU's memory", failure,
                       "Lift 'ulimit -v' and 'ulimit -f'.");
  }
  madvise(data, bytes, MADV_DONTDUMP);
  window_ = {0, bytes, static_cast<std::byte*>(data)};
  free_[margin_bytes] = bytes - 2 * margin_bytes;
}

DeviceMemory::~DeviceMemory() {
  munmap(window_.data, window_.bytes);
  close(file_);
}

std::string DeviceMemory::path() const { return text("/proc/{}/fd/{}", getpid(), file_); }

execution::Window DeviceMemory::used_window() const {
  const uint64_t end = free_.empty() ? window_.bytes : free_.rbegin()->first + margin_bytes;
  return {window_.start, std::min(std::bit_ceil(end), window_.bytes), window_.data};
}

BufferPointer DeviceMemory::allocate(uint64_t bytes) {
  if (bytes >= window_.bytes) return nullptr;
  // The gap tells a pointer just past one buffer from one to the next.
  const uint64_t taken = round_up(bytes + 1, allocation_unit_bytes);
  const auto found =
      std::ranges::find_if(free_, [&](const auto& range) { return range.second >= taken; });
  if (found == free_.end()) return nullptr;
  const auto [offset, room] = *found;
  free_.erase(found);
  if (room > taken) free_[offset + taken] = room - taken;
  allocated_bytes_ += taken;
  return {new Buffer{window_.start + offset, bytes},
          [this, start = offset, taken](const Buffer* buffer) {
            give_back(start, taken);
            delete buffer;
          }};
}

void DeviceMemory::give_back(uint64_t offset, uint64_t bytes) {
  allocated_bytes_ -= bytes;
  if (bytes < least_punched_bytes ||
      fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                static_cast<off_t>(bytes)) != 0)
    std::memset(window_.data + offset, 0, bytes);
  if (const auto next = free_.extract(offset + bytes)) bytes += next.mapped();
  auto own = free_.emplace(offset, bytes).first;
  if (own == free_.begin() || std::prev(own)->first + std::prev(own)->second != offset) return;
  std::prev(own)->second += bytes;
  free_.erase(own);
}

}  // namespace wavecast::internal::recording
