#include "app/gpu_choice.hpp"

#include <algorithm>
#include <filesystem>

#include "input/catalogue.hpp"

#include "input/timing_table.hpp"
#include "model/gpu/keys.hpp"

namespace wavecast {
namespace {

namespace fs = std::filesystem;

bool is_file(const std::string& name) {
  std::error_code unknown;
  return fs::exists(name, unknown) && !fs::is_directory(name, unknown);
}

ChosenGpu named_gpu(const std::string& name, const Host& host, GpuDetail detail) {
  if (lowercase(name) == "local") return {gpu_of_device(host.open_gpu(0)->facts())};
  const bool is_path = name.find('/') != std::string::npos || lowercase(name).ends_with(".toml");
  if (!is_path && architecture_name(name)) return {bare_architecture(name), false};
  if (is_path || (is_file(name) && !find_catalogue_id(name))) {
    return {read_gpu(parse_document(read_text(name)), fs::path(name).stem().string(), detail)};
  }
  return {catalogue_gpu(name, detail)};
}

void apply_setting(const std::string& setting, ChosenGpu& chosen) {
  const auto [key, expression] = split_assignment(setting);
  if (!chosen.is_chip && key != "sms" && kind_of_key(key) != KeyKind::architecture) {
    throw Error("", text("{} is an architecture, and has no {}", chosen.gpu.name, key),
                "Name a GPU instead.");
  }
  GpuSetting change = {key, get_key(chosen.gpu, key), 0};
  if (key == "sms" && !chosen.layout()) change.from.reset();
  // A value may build on the one that it replaces: sms=2*sms.
  change.to =
      static_cast<double>(evaluate(expression, change.from ? Names{{key, *change.from}} : Names{}));
  set_key(chosen.gpu, key, {change.to, Origin::given, {}});
  const auto earlier = std::ranges::find(chosen.settings, key, &GpuSetting::key);
  if (earlier == chosen.settings.end()) {
    chosen.settings.push_back(change);
  } else {
    earlier->to = change.to;
  }
}

}  // namespace

void apply_settings(const std::vector<std::string>& settings, ChosenGpu& chosen) {
  for (const std::string& setting : settings)
    at_place("--set " + setting, [&] { apply_setting(setting, chosen); });
  at_place("--set", [&] { check_consistent(chosen.gpu.arch); });
}

ChosenGpu choose_gpu_or_architecture(const GpuChoice& choice, const Host& host, GpuDetail detail) {
  if (!choice.name)
    throw Error("--gpu", "no GPU was named",
                "Add, for example, --gpu h100-sxm. 'wavecast gpus' lists them.");
  std::vector<std::string> parts = {*choice.name};
  if (!is_file(*choice.name)) parts = split(*choice.name, ':');
  // A setting is reported with the value that it replaces.
  if (parts.size() > 1 || !choice.settings.empty()) detail = GpuDetail::timing;
  ChosenGpu chosen = at_place(
      "--gpu", [&] { return named_gpu(std::string(trimmed(parts.front())), host, detail); });
  parts.erase(parts.begin());
  parts.insert(parts.end(), choice.settings.begin(), choice.settings.end());
  apply_settings(parts, chosen);
  return chosen;
}

ChosenGpu choose_gpu(const GpuChoice& choice, const Host& host) {
  ChosenGpu chosen = choose_gpu_or_architecture(choice, host);
  if (chosen.is_chip) return chosen;
  std::vector<std::string> ids = catalogue_ids();
  std::erase_if(ids, [&](const std::string& id) {
    return catalogue_gpu(id, GpuDetail::limits).arch.name != chosen.gpu.arch.name;
  });
  throw Error("--gpu", text("{} is an architecture, and a time needs a whole GPU", chosen.gpu.name),
              ids.empty() ? "Write a five-line GPU file: docs/files.md has an example."
                          : text("Choose {}.", in_words(ids, "or")));
}

std::vector<ChosenGpu> choose_gpus(const GpuChoice& choice, const Host& host) {
  if (!choice.name || is_file(*choice.name)) return {choose_gpu(choice, host)};
  std::vector<ChosenGpu> all;
  for (const std::string& name : split(*choice.name, ',')) {
    if (!trimmed(name).empty())
      all.push_back(choose_gpu({std::string(trimmed(name)), choice.settings}, host));
  }
  return all.empty() ? std::vector{choose_gpu({}, host)} : all;
}

Gpu gpu_of_device(const DeviceFacts& device) {
  if (const std::optional<std::string> id = find_catalogue_id(device.name)) {
    Gpu gpu = catalogue_gpu(*id);
    // A partition of a card can carry the whole card's name.
    if (gpu.layout.sms == device.layout.sms) return gpu;
  }
  return estimated_gpu(device);
}

}  // namespace wavecast
