#include "commands/execute.hpp"

#include "render/page/page.hpp"
#include "system/run_files.hpp"
#include "text/output_file.hpp"
#include "words/vendor_words.hpp"

namespace wavecast::internal {

Execution execute(const Invocation& invocation, Host host) {
  if (!invocation.command) return {std::nullopt, Format::text, invocation.message};
  const RunScope scope;
  std::optional<OutputFile> page;
  if (invocation.page) page.emplace("--html", *invocation.page);
  if (invocation.format != Format::text || invocation.page) host.ask = nullptr;
  host.keeps_stdout = invocation.format != Format::text;
  Report report = in_vendor_words(invocation.command->run(host));
  if (page) page->write(render_html(report));
  return {std::move(report), invocation.format, ""};
}

Execution execute(const std::vector<std::string>& arguments, const Host& host) {
  return execute(parse_arguments(all_commands(), arguments), host);
}

}  // namespace wavecast::internal
