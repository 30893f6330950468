#include <algorithm>

#include "cli/execute.hpp"

namespace wavecast {
namespace {

// A lesson may come from anyone, so its commands can neither write files nor use a GPU.
Report run_for_lesson(const std::vector<std::string>& arguments, const Host& host) {
  std::vector<Command> commands = {occupancy_command(), analyze_command(), sweep_command(),
                                   tune_command(),      compare_command(), simulate_command(),
                                   inspect_command(),   gpus_command()};
  for (Command& command : commands) {
    std::erase_if(command.options, [](const Option& option) {
      return option.names == "--save-work" || option.names == "--trace" ||
             option.names == "--header" || option.names == "--measure";
    });
  }
  const Invocation invocation = parse_arguments(commands, arguments);
  if (invocation.command == nullptr || invocation.page)
    throw Error("", "is no command that a lesson can use",
                "Name one that answers, without --html or --help.");
  return invocation.command->run(host);
}

}  // namespace

Command learn_command() {
  const auto lesson = std::make_shared<Typed>();
  Command command = {"learn", "Lessons: predict, then see the model and a real measurement",
                     "occupancy"};
  command.options = {
      {"lesson", "LESSON", "A lesson's name, number or file; none lists them", lesson.get()}};
  command.run = [lesson](const Host& host) {
    return run_learn({*lesson,
                      [&](const std::vector<std::string>& arguments) {
                        return run_for_lesson(arguments, host);
                      }},
                     host);
  };
  return command;
}

}  // namespace wavecast
