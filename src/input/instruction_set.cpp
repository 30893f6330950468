#include "input/instruction_set.hpp"

#include "input/document.hpp"
#include "input/embedded.hpp"

namespace wavecast {
namespace {

Node read_table() { return parse_document(find_embedded("machine/opcodes.toml").value()); }

template <class Visit>
void for_each_opcode(const Node& table, const Visit& visit) {
  for (const Node& role : table.find("opcodes")->as_table()) {
    for (const Node& instruction : role.as_table()) {
      for (const Node* opcode : instruction.as_list())
        visit(static_cast<uint16_t>(opcode->as_number()), role.key, instruction.key);
    }
  }
}

}  // namespace

trace::InstructionSet read_instruction_set() {
  const Node table = read_table();
  const auto cycles = [&](std::string_view key) {
    return table.find("typical_cycles")->find(key)->as_number();
  };
  trace::InstructionSet set = {{},
                               cycles("memory"),
                               cycles("shared"),
                               cycles("sfu"),
                               cycles("argument"),
                               cycles("arithmetic"),
                               cycles("taken_branch")};
  for_each_opcode(table, [&](uint16_t opcode, const std::string& role, const std::string&) {
    set.roles.at(opcode) = from_name<trace::Role>(role, "role");
  });
  return set;
}

std::map<uint16_t, std::string> opcode_names() {
  std::map<uint16_t, std::string> names;
  for_each_opcode(read_table(), [&](uint16_t opcode, const std::string&, const std::string& name) {
    names[opcode] = name;
  });
  return names;
}

}  // namespace wavecast
