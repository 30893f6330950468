#include "report/gpu_file.hpp"

#include "model/gpu/parameters.hpp"
#include "report/toml_text.hpp"

namespace wavecast {
namespace {

std::string string_list(std::vector<std::string> values) {
  for (std::string& value : values) value = toml_string(value);
  return "[" + join(values, ", ") + "]";
}

}  // namespace

std::string write_gpu(const Gpu& gpu) {
  std::string file =
      "# Made by 'wavecast fit'. 'wavecast gpus FILE' says what each key means.\nversion = 1\n";
  file += toml_spec_sheet({gpu.name, gpu.arch.name, gpu.layout, gpu.clock_mhz, gpu.dram_gb_per_s,
                           gpu.dram_gib, gpu.caches.front().mib});
  if (!gpu.aliases.empty()) file += text("aliases = {}\n", string_list(gpu.aliases));
  file +=
      text("source = {}\nfitted_to = {}\n\n", toml_string(gpu.source), string_list(gpu.fitted_to));
  for (const ParameterInfo& info : timing_parameters()) {
    const Parameter& parameter = info.of(gpu);
    file +=
        text("{} = {{ value = {:.6g}, origin = \"{}\"{} }}\n", info.key, parameter.value,
             name_of(parameter.origin),
             parameter.uncertainty ? text(", uncertainty = {:.2g}", *parameter.uncertainty) : "");
  }
  return file;
}

}  // namespace wavecast
