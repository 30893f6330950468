// What stands in for threads, signals, other programs and the libraries that read binaries, which
// the explorer goes without.
#include "importers/binaries/cubin.hpp"
#include "importers/byte_source.hpp"
#include "importers/table.hpp"
#include "recording/record.hpp"
#include "system/parallel.hpp"
#include "system/process.hpp"

namespace wavecast::internal {
namespace {

[[noreturn]] void refuse_binary() {
  throw Error("", "is a binary, which the explorer does not read", "Use 'wavecast inspect'.");
}

}  // namespace

void in_parallel(size_t count, const std::function<void(size_t)>& piece,
                 const std::function<void(size_t)>& /*progress*/) {
  for (size_t i = 0; i < count; ++i) piece(i);
}

InterruptionHold::InterruptionHold() = default;
InterruptionHold::~InterruptionHold() = default;

ProcessResult run_process(const std::vector<std::string>& command) {
  throw Error(command.front(), "cannot be run in the explorer", "Use the wavecast program.",
              Error::Kind::environment);
}

RecordingResult record_program(const RecordingPlan& /*plan*/, const Host& /*host*/) {
  throw Error("record", "cannot be run in the explorer", "Use the wavecast program.",
              Error::Kind::environment);
}

bool is_elf(std::string_view /*bytes*/) { return false; }
Cubin read_cubin(std::string_view /*bytes*/, const std::string& /*name*/) { refuse_binary(); }
std::string read_embedded_ptx(std::string_view /*bytes*/) { return {}; }
trace::Sass read_sass(std::string_view /*bytes*/, const std::string& /*kernel*/) {
  refuse_binary();
}
void read_binary(std::string_view /*bytes*/, Inventory& /*inventory*/) { refuse_binary(); }

ByteSource::ByteSource(const std::string& path)
    : file_(nullptr, nullptr), piece_(read_bytes(path, max_text_bytes)) {}
ByteSource::~ByteSource() = default;
std::string_view ByteSource::next() {
  return std::exchange(is_fresh_, false) ? std::string_view(piece_) : "";
}
std::string_view ByteSource::whole(size_t /*max_bytes*/) { return piece_; }

}  // namespace wavecast::internal
