// The program's end of the socket, for both the stand-in runtime and the capture on a GPU.
#pragma once

#include <sys/un.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#include "runtime/protocol.hpp"

namespace wavecast::protocol {

struct Reply : Message {
  Status status = Status::ok;
};

class Connection {
 public:
  Connection() : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un address = {AF_UNIX, {}};
    const char* path = std::getenv(socket_variable);
    std::snprintf(address.sun_path, sizeof address.sun_path, "%s", path == nullptr ? "" : path);
    is_open_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  }

  bool is_open() const { return is_open_; }

  template <class... Fields>
  Reply ask(Request request, const Fields&... fields) {
    for (Message message = Message::of(request, fields...);;) {
      std::optional<Message> answer;
      if (is_open_ && message.send_to(socket_)) answer = Message::receive_from(socket_);
      is_open_ = answer.has_value();
      if (!answer) return {{}, Status::no_code};
      Reply reply = {std::move(*answer)};
      reply.status = reply.take<Status>();
      // What kernels have printed.
      const std::string_view output = reply.take_text();
      std::fwrite(output.data(), 1, output.size(), stdout);
      if (reply.status < Status::wants_bytes) return reply;
      message = answer_question(reply);
    }
  }

  // Takes what nvcc registers or the driver is given: a fatbin, or a wrapper round one.
  uint32_t add_module(const void* code) {
    Message module;
    const std::vector<std::string_view> fatbins = fatbins_of(code);
    module.add(uint64_t{fatbins.size()});
    for (const std::string_view fatbin : fatbins) module.add(fatbin);
    return ask(Request::add_module, module).take<uint32_t>();
  }

  std::function<Message(Reply& question)> answer_question;

 private:
  // The wrapper is __fatBinC_Wrapper_t of the toolkit's fatbinary_section.h. In version 2, which
  // the device linker makes, it also lists the fatbins that were linked.
  static std::vector<std::string_view> fatbins_of(const void* code) {
    struct Wrapper {
      uint32_t mark, version;
      const void* fatbin;
      const void* const* linked;
    };
    struct Header {
      uint32_t mark;
      uint16_t version, own_bytes;
      uint64_t bytes;
    };
    constexpr uint32_t wrapper_mark = 0x466243b1;
    constexpr uint32_t fatbin_mark = 0xba55ed50;
    const auto* header = static_cast<const Header*>(code);
    if (code == nullptr) return {};
    if (header->mark == fatbin_mark)
      return {{static_cast<const char*>(code), header->own_bytes + header->bytes}};
    if (header->mark != wrapper_mark) {
      const std::string_view start(static_cast<const char*>(code), 2);
      const bool is_ptx = start == "//" || start[0] == '\n' || start == ".v";
      return is_ptx ? std::vector<std::string_view>{start.data()} : std::vector<std::string_view>{};
    }
    const auto* wrapper = static_cast<const Wrapper*>(code);
    std::vector<std::string_view> all = fatbins_of(wrapper->fatbin);
    for (const void* const* next = wrapper->linked;
         wrapper->version == 2 && next != nullptr && *next != nullptr; ++next) {
      for (const std::string_view fatbin : fatbins_of(*next)) all.push_back(fatbin);
    }
    return all;
  }

  int socket_;
  bool is_open_ = false;
};

}  // namespace wavecast::protocol
