#include "system/served_program.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "model/support/text.hpp"
#include "system/process.hpp"

namespace wavecast::internal {
namespace {

constexpr int program_look_ms = 20;
constexpr int looks_before_kill = 100;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

// It is ended, if need be, when this goes.
class Child {
 public:
  explicit Child(const ServedProgram& program) {
    std::vector<std::string> command = program.command;
    std::vector<std::string> variables = program.variables;
    variables.push_back(program.socket_variable + "=" + program.socket_path);
    variables = environment_with(variables);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (program.prints_to_stderr)
      posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int failure = posix_spawn(&id_, program.path.c_str(), &actions, nullptr,
                                    pointers_to(command).data(), pointers_to(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
      throw Error(program.path, text("cannot be started: {}", std::strerror(failure)),
                  "Name a program, a script with a #! line, or .cu files.");
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { stop(); }

  bool has_ended() { return has_ended_ = has_ended_ || waitpid(id_, &status_, WNOHANG) != 0; }
  int status() const { return status_; }

  // It is asked first.
  void stop() {
    for (int looks = 0; !has_ended(); ++looks) {
      if (looks == 0 || looks == looks_before_kill) kill(id_, looks == 0 ? SIGTERM : SIGKILL);
      poll(nullptr, 0, program_look_ms);
    }
  }

 private:
  pid_t id_ = 0;
  int status_ = 0;
  bool has_ended_ = false;
};

void listen_at(const std::string& path, int socket) {
  sockaddr_un address = {AF_UNIX, {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  errno = ENAMETOOLONG;
  if (path.size() >= sizeof address.sun_path ||
      bind(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket, SOMAXCONN) != 0)
    throw system_error("listen at " + path, errno, "Set TMPDIR to a folder with a short path.");
}

}  // namespace

std::string ProgramEnd::words() const {
  return status ? text("exited with status {}", *status)
                : text("was ended by a signal ({})", strsignal(signal));
}

std::string find_program(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  const auto can_run = [](const std::string& path) {
    return access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path);
  };
  for (const std::string& folder :
       is_path ? std::vector<std::string>{} : split(environment_variable("PATH"), ':')) {
    if (const std::string path = text("{}/{}", folder, name); can_run(path)) return path;
  }
  if (can_run(name)) return is_path ? name : "./" + name;
  throw Error(name,
              access(name.c_str(), F_OK) == 0 ? "is not a program that can be run" : "is not there",
              "Name a program that is built, or its .cu files.");
}

ProgramEnd serve_program(const ServedProgram& program,
                         const std::function<std::function<bool()>(int)>& connect,
                         const std::function<bool()>& should_stop) {
  const Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  listen_at(program.socket_path, listener.number());
  Child child(program);
  ProgramEnd end;
  std::optional<Descriptor> connection;
  std::function<bool()> answer;
  while (!(end.was_stopped = should_stop())) {
    std::array<pollfd, 2> waiting = {
        {{connection ? connection->number() : -1, POLLIN, 0}, {listener.number(), POLLIN, 0}}};
    const bool had_ended = !connection && child.has_ended();
    if (poll(waiting.data(), waiting.size(), had_ended ? 0 : program_look_ms) <= 0) {
      if (had_ended) break;
    } else if (waiting[0].revents != 0) {
      if (answer()) continue;
      answer = nullptr;
      connection.reset();
    } else if (const int other = accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC);
               connection) {
      close(other);
      end.refused_others = true;
    } else {
      answer = connect(connection.emplace(other).number());
      end.has_connected = true;
    }
  }
  answer = nullptr;
  connection.reset();
  child.stop();
  if (WIFEXITED(child.status())) end.status = WEXITSTATUS(child.status());
  if (WIFSIGNALED(child.status())) end.signal = WTERMSIG(child.status());
  return end;
}

}  // namespace wavecast::internal
