#include "formats/workload/workload_file.hpp"

#include <algorithm>
#include <unordered_map>

namespace wavecast::internal {
namespace {

constexpr Bounds some_time = {0, 1e12L};

// A stream or a thread may be a number or a name.
std::string label_of(const Node& node) {
  return node.kind == Node::Kind::number ? number_text(node.number) : node.as_string();
}

StepKind kind_of(const Node& table) {
  const auto step_of = [&](StepKind kind, const std::vector<std::string>& keys) {
    table.allow_only(keys, {"name", "stream", "after", "thread"});
    return kind;
  };
  if (table.has("launch"))
    return step_of(StepKind::kernel, {"launch", "params", "priority", "measured_us"});
  if (table.has("host_us")) return step_of(StepKind::host, {"host_us"});
  if (table.has("copy_bytes")) return step_of(StepKind::copy, {"copy_bytes", "direction"});
  if (table.flag("wait")) return step_of(StepKind::wait, {"wait"});
  return step_of(StepKind::kernel,
                 {"grid", "block", "registers", "static_shared", "dynamic_shared", "barriers",
                  "carveout", "cluster", "cooperative", "block_time_us", "priority", "launch",
                  "host_us", "copy_bytes", "wait"});
}

class Builder {
 public:
  explicit Builder(Names names) : names_(std::move(names)) {}

  WorkloadOutline build(const Node& root) {
    declare(root, false);
    add_steps(root);
    for (const auto& [step, name] : awaited_later_)
      workload_.steps[step].after.push_back(latest_.at(name));
    if (const Node* host = root.find("host")) {
      host->allow_only({"launch_us", "graph"});
      workload_.has_host = true;
      workload_.as_graph = host->flag("graph");
      if (const Node* cost = host->find("launch_us"))
        workload_.launch_ns = 1e3 * number(*cost, some_time);
    }
    if (const Node* queues = root.find("hardware_queues"))
      workload_.hardware_queues = static_cast<uint32_t>(number(*queues, cluster_count));
    if (const Node* repeat = root.find("repeat")) repeat_frames(*repeat);
    return {std::move(workload_), std::move(origins_)};
  }

 private:
  struct Declared {
    bool is_in_loop = false;
    size_t instances = 0;
  };
  struct Round {
    size_t index = 0;
    size_t count = 0;  // 0 outside a loop.
  };

  static bool is_loop(const Node& table) { return table.has("step") || table.has("repeat"); }

  static Error too_many_steps(const Node& place) {
    return place.error(text("that makes over {} steps", most_workload_steps),
                       "Simulate fewer frames: the later ones repeat.");
  }

  // Notes the names of a file's or a loop's steps.
  void declare(const Node& holder, bool is_in_loop) {
    const std::string remedy = is_in_loop ? "List the loop's steps: step = [{ name = ... }, ...]."
                                          : "Add a [[step]] for each kernel.";
    const std::vector<const Node*> tables = holder.require("step", remedy).as_list();
    if (tables.empty()) throw holder.error("there are no steps", remedy);
    for (const Node* table : tables) {
      if (is_loop(*table)) {
        table->allow_only({"step", "repeat", "index", "name"});
        declare(*table, true);
        continue;
      }
      const Node& name = table->require("name", "Give each step a name.");
      if (!declared_.emplace(name.as_string(), Declared{is_in_loop}).second)
        throw name.error(text("two steps are named '{}'", name.as_string()),
                         "Give each its own name.");
    }
  }

  void add_steps(const Node& holder) {
    for (const Node* table : holder.items("step"))
      is_loop(*table) ? add_loop(*table) : add_step(*table);
  }

  void add_loop(const Node& loop) {
    const Node& repeat =
        loop.require("repeat", "Give the loop's number of rounds, as in repeat = 10.");
    const auto rounds = static_cast<size_t>(number(repeat, {1, 1e18L, true}));
    const std::string index = loop.string_or("index", "");
    if (names_.contains(index))
      throw loop.find("index")->error(
          text("'{}' names a parameter or an outer loop's index already", index),
          "Choose another name.");
    const Round outer = round_;
    for (size_t i = 0; i < rounds; ++i) {
      if (workload_.steps.size() + (rounds - i) * loop.items("step").size() > most_workload_steps)
        throw too_many_steps(repeat);
      round_ = {i, rounds};
      if (!index.empty()) names_[index] = i;
      add_steps(loop);
    }
    names_.erase(index);
    round_ = outer;
  }

  // In a loop, a list gives a value for each round.
  const Node& in_this_round(const Node& node) const {
    if (node.kind != Node::Kind::list || round_.count == 0) return node;
    if (node.children.size() != round_.count)
      throw node.error(text("'{}' has {} values, and its loop has {} rounds", node.key,
                            node.children.size(), round_.count),
                       "Give one value, or one for each round.");
    return node.children[round_.index];
  }

  double number(const Node& node, const Bounds& bounds) const {
    return static_cast<double>(evaluate(node, names_, bounds));
  }

  uint32_t add_kernel(const Node& table, const std::string& key, const WorkloadKernel& kernel,
                      KernelOrigin origin = {}) {
    const auto [known, is_new] = kernels_.emplace(key, workload_.kernels.size());
    if (is_new) {
      origin.step = table.string_or("name", "");
      workload_.kernels.push_back(kernel);
      origins_.push_back(std::move(origin));
    }
    ++origins_[known->second].launches;
    return known->second;
  }

  uint32_t launched_kernel(const Node& table) {
    const Node& launch = in_this_round(*table.find("launch"));
    KernelOrigin& origin = launch_origins_[&launch];
    if (origin.spec == nullptr) {
      origin.place = text("{}: step '{}': ", launch.place(), table.string_or("name", ""));
      const std::string path = path_named_by(launch).lexically_normal().string();
      try {
        if (!files_.contains(path))
          files_[path] = std::make_shared<const LaunchSpec>(read_launch_file(path));
      } catch (const Error& error) {
        throw error.at(origin.place + error.place());
      }
      origin.spec = files_[path];
    }
    for (const Node& param : table.entries("params"))
      origin.params[param.key] = evaluate(in_this_round(param), names_);
    std::string key = "launch " + origin.spec->name;
    for (const auto& [name, value] : origin.params)
      key += text("\n{}={}", name, number_text(value));
    const uint32_t kernel = add_kernel(table, key, {}, origin);
    if (const Node* measured = table.find("measured_us")) {
      origins_[kernel].measured_us += number(*measured, {1e-6L, some_time.highest});
      ++origins_[kernel].measured_launches;
    }
    return kernel;
  }

  uint32_t inline_kernel(const Node& table) {
    const std::string remedy =
        "A kernel step needs launch = \"FILE\", or grid, block and block_time_us.";
    WorkloadKernel kernel = {read_launch(table, names_, remedy)};
    const Launch& launch = kernel.launch;
    const Node& time = table.require("block_time_us", remedy);
    const std::vector<const Node*> times = time.as_list();
    if (times.empty() || times.size() > 2)
      throw time.error("'block_time_us' is neither a time nor a range", "Write 100, or [50, 150].");
    std::tie(kernel.shortest_block_ns, kernel.longest_block_ns) = std::minmax(
        {1e3 * number(*times.front(), some_time), 1e3 * number(*times.back(), some_time)});
    const std::string key =
        text("{} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", launch.grid.x, launch.grid.y,
             launch.grid.z, launch.block.x, launch.block.y, launch.block.z,
             launch.resources.registers.value_or(-1), launch.resources.static_shared_bytes,
             launch.resources.barriers, launch.options.dynamic_shared_bytes,
             launch.options.carveout_pct.value_or(-1), launch.options.cluster_blocks,
             launch.options.cooperative, kernel.shortest_block_ns, kernel.longest_block_ns);
    return add_kernel(table, key, kernel);
  }

  void add_step(const Node& table) {
    const std::string name = table.string_or("name", "");
    Step step = {name, kind_of(table)};
    if (round_.count > 0) step.name += text("{}{}", frame_mark, ++declared_[name].instances);
    link(table, step);
    latest_[name] = static_cast<uint32_t>(workload_.steps.size());
    const Node* stream = table.find("stream");
    if (step.runs_on_gpu() || (stream != nullptr && step.kind == StepKind::wait)) {
      const std::string label = stream == nullptr ? "0" : label_of(*stream);
      const auto [known, is_new] = streams_.emplace(label, workload_.streams.size());
      if (is_new) workload_.streams.push_back(label);
      step.stream = known->second;
      if (label == "default") workload_.legacy_stream = step.stream;
    }
    const Node* thread = table.find("thread");
    step.thread = threads_.emplace(thread == nullptr ? "0" : label_of(*thread), threads_.size())
                      .first->second;
    workload_.has_host |= thread != nullptr || !step.runs_on_gpu();
    if (const Node* priority = table.find("priority"))
      step.priority = static_cast<int>(number(*priority, {-1000, 1000, true}));
    if (step.kind == StepKind::kernel)
      step.kernel = table.has("launch") ? launched_kernel(table) : inline_kernel(table);
    if (step.kind == StepKind::host)
      step.host_ns = 1e3 * number(in_this_round(*table.find("host_us")), some_time);
    if (step.kind == StepKind::copy) {
      step.bytes = number(in_this_round(*table.find("copy_bytes")), byte_count);
      table.require("direction", "Add direction = \"to_device\", \"to_host\" or \"on_device\".");
      step.direction = *choice_in<Direction>(table, "direction");
    }
    workload_.steps.push_back(std::move(step));
  }

  // A name means that step's latest round. In a loop, one that has had none yet is not waited for.
  void link(const Node& table, Step& step) {
    for (const std::string& name : table.strings("after")) {
      if (const auto found = latest_.find(name); found != latest_.end()) {
        step.after.push_back(found->second);
        continue;
      }
      if (const auto found = declared_.find(name); found != declared_.end()) {
        if (!found->second.is_in_loop || round_.count == 0)
          awaited_later_.emplace_back(workload_.steps.size(), name);
        continue;
      }
      std::vector<std::string> known;
      for (const auto& [other, unused] : declared_) known.push_back(other);
      std::ranges::sort(known);
      throw table.find("after")->error(
          text("step '{}' waits for '{}', and there is no such step", step.name, name),
          suggest(name, known));
    }
  }

  void repeat_frames(const Node& repeat) {
    const auto frames = static_cast<size_t>(number(repeat, cluster_count));
    const std::vector<Step> frame = std::exchange(workload_.steps, {});
    if (frames * frame.size() > most_workload_steps) throw too_many_steps(repeat);
    for (KernelOrigin& origin : origins_) origin.launches *= static_cast<int64_t>(frames);
    for (size_t i = 0; i < frames; ++i) {
      for (Step step : frame) {
        if (frames > 1) step.name += text("{}{}", frame_mark, i + 1);
        for (uint32_t& other : step.after) other += static_cast<uint32_t>(i * frame.size());
        workload_.steps.push_back(std::move(step));
      }
    }
  }

  Names names_;
  Round round_;
  Workload workload_;
  std::vector<KernelOrigin> origins_;
  std::unordered_map<std::string, Declared> declared_;
  std::unordered_map<std::string, uint32_t> latest_, streams_, threads_, kernels_;
  std::vector<std::pair<size_t, std::string>> awaited_later_;
  std::map<std::string, std::shared_ptr<const LaunchSpec>> files_;  // By path.
  std::unordered_map<const Node*, KernelOrigin> launch_origins_;
};

}  // namespace

bool is_workload(const std::string& path) {
  return lowercase(path).ends_with(".toml") &&
         parse_document(read_text(path)).find("step") != nullptr;
}

WorkloadFile::WorkloadFile(const std::string& path)
    : root_(parse_document(read_text(path))), params_(Parameters::in(root_)) {
  if (!root_.has("step") && root_.has("grid"))
    throw Error(path, "is a launch file, not a workload",
                "Use 'wavecast analyze', or name it in a [[step]] with launch = \"...\".");
  root_.allow_only(
      {"step", "params", "host", "repeat", "hardware_queues", "measured_on", "warnings"});
}

// Every recording's file has the same name, so it goes by its folder's.
std::string WorkloadFile::title() const {
  const std::filesystem::path own = std::filesystem::path(path()).lexically_normal();
  const std::string folder = own.parent_path().filename().string();
  return own.stem() == "workload" && !folder.empty() && folder != ".." ? folder
                                                                       : own.stem().string();
}

std::optional<Given<std::string>> WorkloadFile::measured_on() const {
  const Node* gpu = root_.find("measured_on");
  if (gpu == nullptr) return std::nullopt;
  return Given<std::string>{gpu->as_string(), Place::of(*gpu)};
}

WorkloadOutline WorkloadFile::outline(const ParamValues& params, const Gpu& gpu) const {
  return Builder(params_.values(params, gpu)).build(root_);
}

}  // namespace wavecast::internal
