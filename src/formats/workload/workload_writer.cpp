#include "formats/workload/workload_writer.hpp"

#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "text/lists.hpp"
#include "text/numbers.hpp"
#include "text/toml_text.hpp"

namespace wavecast::internal {
namespace {

constexpr size_t longest_loop_body = 256;  // Bounds the search.
constexpr size_t inner_loop_rounds = 16;   // A body that repeats itself so often is a loop first.
constexpr int measured_digits = 4;

// A step with its instances in order, or else a loop.
struct Item {
  std::vector<uint32_t> instances;
  std::vector<Item> body;
  size_t rounds = 1;
  std::string name;
};

void merge_into(Item& item, const Item& later) {
  item.instances.insert(item.instances.end(), later.instances.begin(), later.instances.end());
  for (size_t i = 0; i < item.body.size(); ++i) merge_into(item.body[i], later.body[i]);
}

// Items with equal `shapes` can be rounds of one. None may wait for a step further back than its
// `reaches`, since `after` names a step's latest round.
std::vector<Item> folded(std::vector<Item> items, const std::vector<std::string>& shapes,
                         const std::vector<size_t>& reaches) {
  std::unordered_map<std::string_view, size_t> known;
  std::vector<size_t> kinds;
  for (const std::string& shape : shapes)
    kinds.push_back(known.emplace(shape, known.size()).first->second);
  std::vector<Item> result;
  for (size_t at = 0; at < items.size();) {
    size_t best_period = 1;
    size_t best_rounds = 1;
    size_t reach = 0;
    std::unordered_set<size_t> body_kinds;
    for (size_t period = 1; period <= longest_loop_body && at + 2 * period <= items.size();
         ++period) {
      reach = std::max(reach, reaches[at + period - 1]);
      body_kinds.insert(kinds[at + period - 1]);
      if (period > inner_loop_rounds * body_kinds.size()) break;
      size_t end = at + period;
      while (reach <= period && end < items.size() && kinds[end] == kinds[end - period]) ++end;
      const size_t rounds = (end - at) / period;
      if (rounds > 1 && rounds * period > best_rounds * best_period)
        std::tie(best_period, best_rounds) = std::pair(period, rounds);
    }
    Item loop = {.rounds = best_rounds};
    for (size_t i = 0; i < best_rounds * best_period; ++i, ++at) {
      if (i < best_period)
        loop.body.push_back(std::move(items[at]));
      else
        merge_into(loop.body[i % best_period], items[at]);
    }
    result.push_back(best_rounds == 1 ? std::move(loop.body.front()) : std::move(loop));
  }
  return result;
}

class StepWriter {
 public:
  explicit StepWriter(const std::vector<ListedStep>& steps)
      : steps_(steps), items_of_(steps.size()) {}

  std::string write() {
    std::vector<Item> items;
    std::vector<std::string> shapes;
    std::vector<size_t> reaches;
    for (uint32_t i = 0; i < steps_.size(); ++i) {
      const ListedStep& step = steps_[i];
      items.push_back({{i}});
      shapes.push_back(text("{} {} {} {} {}", name_of(step.kind), step.name, step.stream,
                            step.priority, name_of(step.direction)));
      reaches.push_back(0);
      for (const uint32_t other : step.after) {
        shapes.back() += text(" {}", i - other);
        reaches.back() = std::max<size_t>(reaches.back(), i - other);
      }
    }
    set_apart_earlier_rounds(shapes);
    items = folded(std::move(items), shapes, reaches);
    // Loops that are just the same may repeat in their turn.
    shapes.clear();
    for (const Item& item : items) shapes.push_back(exact_shape_of(item, 1));
    items = folded(std::move(items), shapes, std::vector<size_t>(shapes.size()));
    for (Item& item : items) give_names(item);
    std::string file;
    for (const Item& item : items)
      file += "\n[[step]]\n" + join(entries_of(item, 1, ""), "\n") + "\n";
    return file;
  }

 private:
  // `after` cannot name a round that a later one has followed, so such a step joins no loop.
  void set_apart_earlier_rounds(std::vector<std::string>& shapes) {
    std::unordered_map<std::string_view, uint32_t> latest;
    for (uint32_t i = 0; i < steps_.size(); ++i) {
      for (const uint32_t other : steps_[i].after) {
        if (latest.at(shapes[other]) != other) apart_.insert(other);
      }
      latest[shapes[i]] = i;
    }
    for (const uint32_t step : apart_) shapes[step] += text(" #{}", step);
  }

  std::string exact_shape_of(const Item& item, size_t rounds) const {
    std::string shape = text("{}(", item.rounds);
    for (const Item& inner : item.body) shape += exact_shape_of(inner, item.rounds);
    if (item.instances.empty()) return shape + ")";
    const ListedStep& first = steps_[item.instances.front()];
    return first.after.empty() && !apart_.contains(item.instances.front())
               ? first.name + join(own_entries(item, rounds), ",") + ";"
               : std::to_string(item.instances.front());
  }

  void give_names(Item& item) {
    for (Item& inner : item.body) give_names(inner);
    if (item.instances.empty()) return;
    const std::string& base = steps_[item.instances.front()].name;
    const size_t uses = ++name_uses_[base];
    item.name = uses == 1 ? base : text("{} {}", base, uses);
    for (const uint32_t instance : item.instances) items_of_[instance] = &item;
  }

  // One value, an expression over the round, or a value for each round.
  template <class ValueOf>
  std::string by_round(const Item& item, size_t rounds, const ValueOf& value_of) const {
    std::vector<std::string> words;
    for (size_t i = 0; i < rounds; ++i) {
      const auto value = value_of(steps_[item.instances[i]]);
      if constexpr (std::is_same_v<decltype(value), const Number>)
        words.push_back(number_text(value));
      else
        words.push_back(toml_string(value));
    }
    if (std::ranges::count(words, words.front()) == std::ssize(words)) return words.front();
    if constexpr (std::is_same_v<decltype(value_of(steps_.front())), Number>) {
      const auto at = [&](size_t round) { return value_of(steps_[item.instances[round]]); };
      const Number slope = at(1) - at(0);
      bool is_linear = rounds > 2 && slope == std::floor(slope);
      for (size_t i = 2; i < rounds; ++i) is_linear &= at(i) == at(0) + slope * i;
      const std::string start =
          at(0) == 0 && slope > 0 ? "" : words.front() + (slope > 0 ? " + " : " - ");
      if (is_linear)
        return text("\"{}{}i\"", start,
                    std::abs(slope) == 1 ? "" : number_text(std::abs(slope)) + " * ");
    }
    return "[" + join(words, ", ") + "]";
  }

  std::vector<std::string> own_entries(const Item& item, size_t rounds) const {
    const ListedStep& first = steps_[item.instances.front()];
    std::vector<std::string> entries;
    if (first.kind == StepKind::wait) entries.emplace_back("wait = true");
    if (!first.stream.empty()) entries.push_back("stream = " + toml_string(first.stream));
    if (first.kind == StepKind::copy) {
      entries.push_back("copy_bytes = " + by_round(item, rounds, [](const ListedStep& step) {
                          return step.copy_bytes;
                        }));
      entries.push_back("direction = " + toml_string(name_of(first.direction)));
    }
    if (first.kind != StepKind::kernel) return entries;
    entries.push_back("launch = " +
                      by_round(item, rounds, [](const ListedStep& step) { return step.launch; }));
    std::vector<std::string> params;
    for (size_t i = 0; i < first.params.size(); ++i)
      params.push_back(text(
          "{} = {}", first.params[i].first,
          by_round(item, rounds, [i](const ListedStep& step) { return step.params[i].second; })));
    if (!params.empty()) entries.push_back("params = { " + join(params, ", ") + " }");
    if (first.priority != 0) entries.push_back(text("priority = {}", first.priority));
    return entries;
  }

  std::vector<std::string> entries_of(const Item& item, size_t rounds,
                                      const std::string& indent) const {
    if (item.instances.empty()) {
      std::string body;
      for (const Item& inner : item.body)
        body += text("{}  {{ {} }},\n", indent,
                     join(entries_of(inner, item.rounds, indent + "  "), ", "));
      std::vector<std::string> entries = {text("repeat = {}", item.rounds),
                                          text("step = [\n{}{}]", body, indent)};
      const bool is_innermost =
          std::ranges::all_of(item.body, [](const Item& inner) { return inner.body.empty(); });
      if (is_innermost &&
          (body.find(" i\"") != std::string::npos || body.find("\"i\"") != std::string::npos))
        entries.insert(entries.begin() + 1, "index = \"i\"");
      return entries;
    }
    std::vector<std::string> entries = own_entries(item, rounds);
    entries.insert(entries.begin(), "name = " + toml_string(item.name));
    std::vector<std::string> after;
    double measured_us = 0;
    double measured = 0;
    for (const uint32_t instance : item.instances) {
      for (const uint32_t other : steps_[instance].after)
        add_new(after, {toml_string(items_of_[other]->name)});
      measured_us += steps_[instance].measured_us.value_or(0);
      measured += steps_[instance].measured_us ? 1 : 0;
    }
    if (!after.empty()) entries.push_back("after = [" + join(after, ", ") + "]");
    if (measured > 0)
      entries.push_back(text("measured_us = {}", rounded(measured_us / measured, measured_digits)));
    return entries;
  }

  const std::vector<ListedStep>& steps_;
  std::vector<const Item*> items_of_;  // By step.
  std::map<std::string, size_t> name_uses_;
  std::unordered_set<uint32_t> apart_;
};

}  // namespace

std::string write_steps(const std::vector<ListedStep>& steps) { return StepWriter(steps).write(); }

}  // namespace wavecast::internal
