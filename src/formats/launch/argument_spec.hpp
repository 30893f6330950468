// The `args` and [symbols] of a launch.
#pragma once

#include "formats/launch/declaration.hpp"
#include "formats/launch/view_spec.hpp"
#include "model/kernel/arguments.hpp"
#include "text/expression.hpp"

namespace wavecast::internal {

struct HostArray {
  ScalarType type = ScalarType::f32;
  std::shared_ptr<const std::string> bytes;  // Little-endian, in the order that it was saved in.
};

HostArray read_npy(const std::string& path);
// What comes before the elements in such a file.
std::string npy_header(ScalarType type, size_t count);

// A scalar, a buffer, a pointer or a struct. docs/files.md says what each key means.
struct ArgumentSpec {
  Place place;
  std::string name;
  std::optional<ScalarType> type;
  std::optional<std::vector<Expression>> value;
  std::optional<Expression> count, min, max, p, seed, offset, length, stride, address;
  std::optional<Fill> fill;
  std::optional<Given<std::string>> alias, file;
  std::optional<HostArray> contents;  // In place of a file.
  std::optional<ViewSpec> view;
  bool reset = false;
  bool is_null = false;
  bool holds_pointers = false;
  std::shared_ptr<const std::vector<ArgumentSpec>> fields;
  std::shared_ptr<const ArgumentSpec> points_to;

  bool is_buffer() const { return count || file || contents; }
};

struct ArgumentList {
  Place place;
  std::optional<std::vector<ArgumentSpec>> parameters;  // Absent if the launch gives none.
  std::vector<ArgumentSpec> symbols;                    // Under their own names.
  std::vector<ArgumentSpec> buffers;                    // That only pointers in memory lead to.
  bool is_recorded = false;
  std::optional<Error> fault;     // In a value. It matters only to what needs the arguments.
  bool converts_numbers = false;  // As a call does. A file names each type itself.

  // Throws for an unknown key.
  static ArgumentList in(const Node& root);

  // By the values and sizes of the parameters.
  std::vector<std::string> names_used() const;
  ArgumentList converted(const std::vector<KernelParameter>& declared) const;
  // For each argument whose bits the kernel reads as another type.
  std::vector<std::string> type_warnings(const std::vector<KernelParameter>& declared) const;
  // Throws unless they match the kernel's parameters in number and size.
  Arguments laid_out(const Names& names, const std::vector<size_t>& parameter_bytes) const;
};

}  // namespace wavecast::internal
