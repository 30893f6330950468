#include "cli/execute.hpp"

#include <algorithm>
#include <filesystem>

#include "report/output_file.hpp"
#include "report/page/page.hpp"
#include "report/vendor_words.hpp"

namespace wavecast {
namespace {

void check_page(const std::string& page, const std::vector<std::string>& arguments) {
  const auto names_it = [&](const std::string& argument) {
    std::error_code unknown;
    const size_t start = argument.starts_with("--") ? argument.find('=') + 1 : 0;
    return std::filesystem::equivalent(page, argument.substr(start), unknown);
  };
  if (std::ranges::count_if(arguments, names_it) > 1)
    throw Error("--html", "would overwrite a file that the command uses", "Choose another name.");
  check_writable(page);
}

}  // namespace

std::vector<Command> all_commands() {
  return {occupancy_command(), init_command(),     analyze_command(),  sweep_command(),
          tune_command(),      compare_command(),  simulate_command(), inspect_command(),
          check_command(),     gpus_command(),     add_gpu_command(),  measure_command(),
          fit_command(),       validate_command(), learn_command()};
}

Execution execute(const std::vector<std::string>& arguments, Host host) {
  const std::vector<Command> commands = all_commands();
  const Invocation invocation = parse_arguments(commands, arguments);
  if (invocation.command == nullptr) return {std::nullopt, Format::text, invocation.message};
  if (invocation.page) check_page(*invocation.page, arguments);
  if (invocation.format != Format::text || invocation.page) host.ask = nullptr;
  Report report = in_vendor_words(invocation.command->run(host));
  if (invocation.page) write_whole(*invocation.page, render_html(report));
  return {std::move(report), invocation.format, ""};
}

}  // namespace wavecast
