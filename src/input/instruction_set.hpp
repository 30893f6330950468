// The table of machine instructions in data/machine.
#pragma once

#include <map>
#include <string>

#include "model/trace/machine/listing.hpp"

namespace wavecast {

trace::InstructionSet read_instruction_set();

// The name of each opcode in it.
std::map<uint16_t, std::string> opcode_names();

}  // namespace wavecast
