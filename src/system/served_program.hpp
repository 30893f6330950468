// Runs a user's program in the foreground, and serves the socket that it connects to.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace wavecast::internal {

struct ServedProgram {
  std::string path;
  std::vector<std::string> command;
  std::vector<std::string> variables;  // NAME=VALUE, on top of this process's own.
  std::string socket_variable;
  std::string socket_path;
  bool prints_to_stderr = false;
};

struct ProgramEnd {
  std::optional<int> status;
  int signal = 0;
  bool was_stopped = false;
  bool has_connected = false;
  bool refused_others = false;

  std::string words() const;
};

// As a shell would find it. Throws if it is not there, or cannot be run.
std::string find_program(const std::string& name);

// `connect` is given each process's socket in turn. What it returns is called whenever that has a
// message, until it returns false.
ProgramEnd serve_program(const ServedProgram& program,
                         const std::function<std::function<bool()>(int socket)>& connect,
                         const std::function<bool()>& should_stop);

}  // namespace wavecast::internal
