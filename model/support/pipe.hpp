// The kinds of execution unit: what a GPU provides and a kernel uses.
#pragma once

#include "model/support/names.hpp"

namespace wavecast {

enum class Pipe { fp32, integer, fp16, fp64, sfu, tensor, shared, imad };

template <>
inline constexpr auto names_of<Pipe> = std::to_array<std::string_view>({"fp32", "int", "fp16",
                                                                        "fp64", "sfu", "tensor",
                                                                        "shared", "imad"});

}  // namespace wavecast
