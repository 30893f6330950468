#include "input/gpu_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "input/catalogue.hpp"
#include "input/embedded.hpp"
#include "input/expression.hpp"
#include "model/gpu/keys.hpp"
#include "model/gpu/parameters.hpp"

namespace wavecast {
namespace {

const std::vector<std::string>& other_keys() {
  static const std::vector<std::string> keys = {"name",          "aliases",  "source",
                                                "architecture",  "like",     "sm_groups",
                                                "carveouts_kib", "fitted_to"};
  return keys;
}

std::vector<int> whole_numbers(const Node& list, Number lowest) {
  std::vector<int> values;
  for (const Node* item : list.as_list())
    values.push_back(static_cast<int>(evaluate(*item, {}, {lowest, 1 << 16, true})));
  return values;
}

Parameter read_parameter(const Node& node, Origin plain_origin) {
  if (node.kind == Node::Kind::boolean) return {static_cast<double>(node.number), plain_origin, {}};
  if (node.kind != Node::Kind::table)
    return {static_cast<double>(evaluate(node, {})), plain_origin, {}};
  node.allow_only({"value", "origin", "uncertainty"});
  Parameter parameter = {
      node.require("value", "Add value = NUMBER.").as_number(),
      from_name<Origin>(node.string_or("origin", name_of(plain_origin)), "origin"),
      {}};
  if (const Node* uncertainty = node.find("uncertainty")) {
    parameter.uncertainty = static_cast<double>(evaluate(*uncertainty, {}, {0, 10}));
  }
  return parameter;
}

// `wanted` picks among the numeric keys.
void apply_keys(const Node& root, Origin plain_origin, Gpu& gpu,
                const std::function<bool(const std::string&)>& wanted) {
  for (const Node& node : root.as_table()) {
    if (node.key == "carveouts_kib") {
      gpu.arch.carveouts_kib = whole_numbers(node, 0);
      std::ranges::sort(gpu.arch.carveouts_kib);
    }
    if (std::ranges::find(other_keys(), node.key) != other_keys().end() || !wanted(node.key))
      continue;
    try {
      set_key(gpu, node.key, read_parameter(node, plain_origin));
    } catch (const Error& error) {
      throw error.at(node.place());
    }
  }
}

bool any_key(const std::string& /*key*/) { return true; }

void apply_architecture(const std::string& name, Gpu& gpu,
                        const std::function<bool(const std::string&)>& wanted) {
  const Node root = parse_document(find_embedded("architectures/" + name + ".toml").value());
  if (const Node* parent = root.find("like")) apply_architecture(parent->as_string(), gpu, wanted);
  apply_keys(root, Origin::published, gpu, wanted);
  gpu.arch.name = name;
}

std::string known_architecture(std::string_view spelling) {
  std::vector<std::string> known = embedded_stems("architectures");
  std::string name = architecture_name(spelling).value_or(std::string(spelling));
  if (std::ranges::find(known, name) != known.end()) return name;
  std::ranges::sort(known, {}, architecture_number);
  throw Error("", text("unknown architecture '{}'", spelling),
              text("Choose from: {}.", join(known, ", ")));
}

Gpu spec_sheet_alone(const DeviceFacts& device) {
  Gpu gpu;
  gpu.id = gpu.name = device.name;
  gpu.layout = device.layout;
  gpu.clock_mhz = device.clock_mhz;
  gpu.dram_gb_per_s = device.dram_gb_per_s;
  gpu.dram_gib = device.dram_gib;
  gpu.caches.front().mib = device.l2_mib;
  return gpu;
}

Gpu with_spec_sheet(const DeviceFacts& device) {
  Gpu gpu = spec_sheet_alone(device);
  Gpu typical;
  apply_keys(parse_document(find_embedded("typical.toml").value()), Origin::estimated, typical,
             any_key);
  estimate_from(typical, gpu, true);
  return gpu;
}

// The same architecture if there is one, and then the closest memory system.
std::optional<Gpu> nearest_measured(const DeviceFacts& device) {
  std::optional<Gpu> nearest;
  const auto distance = [&](const Gpu& gpu) {
    return std::pair(gpu.arch.name != device.architecture,
                     std::abs(std::log(gpu.dram_gb_per_s / device.dram_gb_per_s)));
  };
  for (const std::string& id : embedded_stems("measurements")) {
    const Node root = parse_document(find_embedded("gpus/" + id + ".toml").value());
    if (root.find("fitted_to") == nullptr) continue;
    Gpu candidate = read_gpu(root, id);
    if (!nearest || distance(candidate) < distance(*nearest)) nearest = std::move(candidate);
  }
  return nearest;
}

std::vector<int> read_groups(const Node& node, int sms) {
  std::vector<int> groups = whole_numbers(node, 1);
  const int64_t sum = std::accumulate(groups.begin(), groups.end(), int64_t{0});
  if (sum == sms) return groups;
  throw node.error(text("sm_groups adds up to {}, and the GPU has {} SMs", sum, sms),
                   "Correct it, or leave it out.");
}

}  // namespace

std::optional<std::string> architecture_name(std::string_view spelling) {
  std::string digits = lowercase(trimmed(spelling));
  bool marked = digits.find('.') != std::string::npos;
  for (const std::string_view prefix : {"sm_", "sm-", "sm", "compute_", "cc"}) {
    if (!digits.starts_with(prefix)) continue;
    digits = trimmed(digits.substr(prefix.size()));
    marked = true;
  }
  if (digits.ends_with('a') || digits.ends_with('f')) digits.pop_back();
  std::erase(digits, '.');
  if (digits.size() < 2 || digits.size() > (marked ? 4 : 3) ||
      digits.find_first_not_of("0123456789") != std::string::npos) {
    return std::nullopt;
  }
  return "sm_" + digits;
}

Gpu bare_architecture(std::string_view spelling) {
  Gpu gpu;
  apply_architecture(known_architecture(spelling), gpu, any_key);
  gpu.id = gpu.name = gpu.arch.name;
  return gpu;
}

DeviceFacts read_spec_sheet(const Node& table) {
  const std::string remedy =
      "A GPU needs architecture, sms, clock_mhz, dram_gb_per_s and l2_mib, or like = \"h100-sxm\".";
  const Node& architecture = table.require("architecture", remedy);
  DeviceFacts device;
  device.architecture = at_place(architecture.place(), [&] {
    if (architecture.kind != Node::Kind::number)
      return known_architecture(architecture.as_string());
    const double number = architecture.as_number();
    return known_architecture(number < 20 ? text("{:.1f}", number) : text("{}", number));
  });
  for (const char* key : {"sms", "clock_mhz", "dram_gb_per_s", "l2_mib"})
    table.require(key, remedy);
  const std::vector<std::string> spec_keys = gpu_keys(KeyKind::spec_sheet);
  Gpu gpu;
  apply_keys(table, Origin::given, gpu, [&](const std::string& key) {
    return std::ranges::find(spec_keys, key) != spec_keys.end();
  });
  device.name = table.string_or("name", "an unnamed GPU");
  device.layout = gpu.layout;
  if (const Node* groups = table.find("sm_groups"))
    device.layout.groups = read_groups(*groups, gpu.layout.sms);
  device.clock_mhz = gpu.clock_mhz;
  device.dram_gb_per_s = gpu.dram_gb_per_s;
  device.dram_gib = gpu.dram_gib;
  device.l2_mib = gpu.caches.front().mib;
  return device;
}

Gpu typical_gpu(const DeviceFacts& device) {
  Gpu gpu = with_spec_sheet(device);
  apply_architecture(known_architecture(device.architecture), gpu, any_key);
  return gpu;
}

Gpu estimated_gpu(const DeviceFacts& device) {
  const std::optional<Gpu> relative = nearest_measured(device);
  if (!relative) return typical_gpu(device);
  Gpu gpu = with_spec_sheet(device);
  estimate_from(*relative, gpu, false);
  gpu.estimated_from = relative->id;
  // A measurement of the same architecture beats what is said of it.
  apply_architecture(known_architecture(device.architecture), gpu, [&](const std::string& key) {
    const ParameterInfo* info = find_parameter(key);
    return info == nullptr || relative->arch.name != device.architecture ||
           info->of(*relative).origin != Origin::measured;
  });
  return gpu;
}

Gpu read_gpu(const Node& root, const std::string& id, GpuDetail detail) {
  std::vector<std::string> keys = gpu_keys();
  keys.insert(keys.end(), other_keys().begin(), other_keys().end());
  root.allow_only(keys);
  Gpu gpu;
  if (const Node* like = root.find("like")) {
    if (const Node* architecture = root.find("architecture")) {
      throw architecture->error("'architecture' and 'like' cannot both be given",
                                "Keep 'like' to change a known GPU, or give the whole spec sheet.");
    }
    gpu = at_place(like->place(), [&] { return catalogue_gpu(like->as_string(), detail); });
  } else if (detail == GpuDetail::limits) {
    const DeviceFacts device = read_spec_sheet(root);
    gpu = spec_sheet_alone(device);
    apply_architecture(device.architecture, gpu, any_key);
  } else {
    const DeviceFacts device = read_spec_sheet(root);
    gpu = root.find("fitted_to") == nullptr ? estimated_gpu(device) : typical_gpu(device);
  }
  apply_keys(root, Origin::given, gpu, any_key);
  if (const Node* groups = root.find("sm_groups"))
    gpu.layout.groups = read_groups(*groups, gpu.layout.sms);
  if (const Node* digests = root.find("fitted_to")) gpu.fitted_to = digests->as_strings();
  at_place(root.place(), [&] { check_consistent(gpu.arch); });
  gpu.id = id;
  gpu.name = root.string_or("name", "");
  if (gpu.name.empty()) gpu.name = id;
  gpu.source = root.string_or("source", "");
  const Node* aliases = root.find("aliases");
  gpu.aliases = aliases == nullptr ? std::vector<std::string>{} : aliases->as_strings();
  return gpu;
}

}  // namespace wavecast
