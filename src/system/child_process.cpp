// `run_process`, apart from the rest of process.hpp because the explorer cannot start programs.
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "model/support/error.hpp"
#include "system/process.hpp"

namespace wavecast::internal {
namespace {

// The child leads a process group, so that all that it starts can be ended with it. Returns errno,
// or 0.
int spawn(std::vector<std::string> command, const TemporaryFolder& scratch, int output,
          pid_t& child) {
  std::vector<std::string> variables = environment_with({"TMPDIR=" + scratch.path("")});
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int failure = posix_spawn(&child, command.front().c_str(), &actions, &attributes,
                                  pointers_to(command).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

// Until every process that holds the pipe has ended.
std::string read_output(int input, pid_t group) {
  constexpr int look_every_ms = 50;
  constexpr int most_looks = 20;
  std::string output;
  std::array<char, 1 << 16> piece{};
  for (int looks_since_kill = 0;;) {
    if (InterruptionHold::is_interrupted() && looks_since_kill++ == 0) kill(-group, SIGKILL);
    pollfd waiting = {input, POLLIN, 0};
    const int ready = poll(&waiting, 1, look_every_ms);
    // One that has left the group, such as a compiler's server, is not waited for.
    if (ready == 0 && looks_since_kill > most_looks) return output;
    if (ready == 0 || (ready < 0 && errno == EINTR)) continue;
    const ssize_t count = read(input, piece.data(), piece.size());
    if (count > 0) output.append(piece.data(), static_cast<size_t>(count));
    if (count == 0 || (count < 0 && errno != EINTR)) return output;
  }
}

void refuse_if_interrupted(const std::string& program) {
  if (InterruptionHold::is_interrupted())
    throw Error("", program + " was interrupted", "", Error::Kind::environment);
}

}  // namespace

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& changes) {
  std::vector<std::string> variables = changes;
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    const std::string_view own = *variable;
    const std::string_view name = own.substr(0, own.find('=') + 1);
    if (std::ranges::none_of(changes,
                             [&](const std::string& change) { return change.starts_with(name); }))
      variables.emplace_back(own);
  }
  return variables;
}

ProcessResult run_process(const std::vector<std::string>& command) {
  // A compiler that is killed leaves its own temporary files, so it gets a folder for them.
  const TemporaryFolder scratch;
  refuse_if_interrupted(command.front());
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw system_error("make a pipe", errno, "Close some files and try again.");
  pid_t child = 0;
  const int failure = spawn(command, scratch, ends[1], child);
  close(ends[1]);
  ProcessResult result;
  if (failure == 0) result.output = read_output(ends[0], child);
  close(ends[0]);
  if (failure != 0)
    throw system_error("start " + command.front(), failure,
                       "Check that it is installed and can be run.");
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR)
      throw system_error("learn whether " + command.front() + " succeeded", errno,
                         "The program that calls wavecast must not ignore SIGCHLD, or collect "
                         "child processes that it did not start.");
  }
  refuse_if_interrupted(command.front());
  result.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
  return result;
}

}  // namespace wavecast::internal
