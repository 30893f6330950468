#include "formats/launch/argument_spec.hpp"

#include "formats/launch/launch_file.hpp"
#include "text/lists.hpp"

namespace wavecast::internal {
namespace {

constexpr std::pair<const char*, std::optional<Expression> ArgumentSpec::*> argument_numbers[] = {
    {"count", &ArgumentSpec::count},     {"min", &ArgumentSpec::min},
    {"max", &ArgumentSpec::max},         {"p", &ArgumentSpec::p},
    {"seed", &ArgumentSpec::seed},       {"offset", &ArgumentSpec::offset},
    {"length", &ArgumentSpec::length},   {"stride", &ArgumentSpec::stride},
    {"address", &ArgumentSpec::address},
};

void check_argument_keys(const Node& args) {
  for (const Node* table : args.as_list()) {
    table->allow_only({"name",       "type",    "value",   "count",   "fill",          "min",
                       "max",        "p",       "seed",    "file",    "reset",         "null",
                       "alias",      "offset",  "fields",  "length",  "points_to",     "stride",
                       "tensor_map", "texture", "surface", "address", "holds_pointers"});
    for (const char* key : {"fields", "points_to"}) {
      if (const Node* inner = table->find(key)) check_argument_keys(*inner);
    }
    if (table->has("stride") && !table->has("points_to"))
      throw table->find("stride")->error(
          "'stride' is the distance between pointers, and these are none",
          "Put it beside 'points_to', not inside it.");
  }
}

ArgumentSpec read_argument(const Node& table) {
  ArgumentSpec spec = {Place::of(table), table.string_or("name", "")};
  for (const auto& [key, number] : argument_numbers) spec.*number = Expression::in(table, key);
  spec.is_null = table.flag("null");
  spec.holds_pointers = table.flag("holds_pointers");
  spec.reset = table.flag("reset");
  if (const Node* alias = table.find("alias")) spec.alias = {alias->as_string(), Place::of(*alias)};
  if (const Node* file = table.find("file")) spec.file = {path_named_by(*file), Place::of(*file)};
  if (table.has("value")) spec.value.emplace();
  for (const Node* item : table.items("value"))
    spec.value->push_back(Expression::of_number_or_flag(*item));
  if (const Node* fields = table.find("fields")) {
    std::vector<ArgumentSpec> members;
    for (const Node* field : fields->as_list()) members.push_back(read_argument(*field));
    spec.fields = std::make_shared<const std::vector<ArgumentSpec>>(std::move(members));
  }
  if (const Node* target = table.find("points_to"))
    spec.points_to = std::make_shared<const ArgumentSpec>(read_argument(*target));
  // Structs and bare pointers have no type of their own, so there the key is only a remark.
  spec.view = ViewSpec::in(table);
  if (spec.view || (!spec.fields && !spec.points_to && !spec.alias && !spec.is_null))
    spec.type = choice_in<ScalarType>(table, "type");
  if (!spec.file && !spec.fields) spec.fill = choice_in<Fill>(table, "fill");
  return spec;
}

void add_names(const ArgumentSpec& spec, std::vector<std::string>& names) {
  for (const Expression& value : spec.value.value_or(std::vector<Expression>{}))
    add_new(names, value.names_used());
  for (const auto* key : {&spec.count, &spec.min, &spec.max, &spec.p, &spec.stride}) {
    if (*key) add_new(names, (*key)->names_used());
  }
  if (spec.points_to) add_names(*spec.points_to, names);
  if (!spec.fields) return;
  for (const ArgumentSpec& field : *spec.fields) add_names(field, names);
}

}  // namespace

ArgumentList ArgumentList::in(const Node& root) {
  const Node* args = root.find("args");
  ArgumentList list = {Place::of(args == nullptr ? root : *args)};
  if (args != nullptr) check_argument_keys(*args);
  for (const Node& symbol : root.entries("symbols")) check_argument_keys(symbol);
  if (const Node* buffers = root.find("buffers")) check_argument_keys(*buffers);
  list.is_recorded = root.has("recorded");
  try {
    for (const Node* table : root.items("buffers")) list.buffers.push_back(read_argument(*table));
    if (args != nullptr) list.parameters.emplace();
    for (const Node* table : root.items("args")) list.parameters->push_back(read_argument(*table));
    for (const Node& table : root.entries("symbols"))
      list.symbols.emplace_back(read_argument(table)).name = table.key;
  } catch (const Error& error) {
    list.fault = error;
  }
  return list;
}

std::vector<std::string> ArgumentList::names_used() const {
  std::vector<std::string> names;
  for (size_t i = 0; parameters && i < parameters->size(); ++i) add_names((*parameters)[i], names);
  return names;
}

}  // namespace wavecast::internal
