#include "recording/recorded_gpu.hpp"

namespace wavecast::internal::recording {
namespace {

class WatchedGpu : public RecordedGpu {
 public:
  explicit WatchedGpu(int socket) : socket_(socket) {}

  BufferPointer allocate(uint64_t bytes, uint64_t address) override {
    return std::make_shared<Buffer>(Buffer{address, bytes});
  }

  BufferPointer place_variable(Unit& /*unit*/, const trace::Variable& variable) override {
    // The GPU's addresses of functions mean nothing to a trace, which has the initial value.
    if (!variable.references.empty() || variable.name.starts_with('$')) return nullptr;
    const auto address = ask(protocol::Status::wants_variable, variable.name).take<uint64_t>();
    // The host may have written it before its address was known.
    return address == 0 ? nullptr
                        : std::make_shared<Buffer>(Buffer{.address = address,
                                                          .bytes = variable.bytes,
                                                          .version = 1,
                                                          .may_hold_new_pointers = true});
  }

  std::string_view read(const BufferPointer& buffer) override {
    answer_ = ask(protocol::Status::wants_bytes, buffer->address, buffer->bytes);
    const std::string_view bytes = answer_.take_text();
    buffer->is_uncomputed = bytes.size() != buffer->bytes;
    return buffer->is_uncomputed ? "" : bytes;
  }

 private:
  template <class... Fields>
  protocol::Message ask(protocol::Status question, const Fields&... fields) const {
    protocol::Message::of(question, std::string_view(), fields...).send_to(socket_);
    return protocol::Message::receive_from(socket_).value_or(protocol::Message());
  }

  int socket_;
  protocol::Message answer_;
};

}  // namespace

std::unique_ptr<RecordedGpu> watched_gpu(int socket) {
  return std::make_unique<WatchedGpu>(socket);
}

}  // namespace wavecast::internal::recording
