// The types that a source defines, as far as its words show without a compiler.
#pragma once

#include <map>

#include "formats/launch/declaration.hpp"

namespace wavecast::internal {

using Words = std::vector<std::string>;

// Names, numbers and single marks, without the comments.
Words words_of(const std::string& source);

// The items of the list whose opening bracket is at that index.
std::vector<Words> items_in_brackets(const Words& words, size_t open);

// Sets the type and the components, if one of the words names a built-in type.
void read_type(const Words& words, KernelParameter& parameter);

class SourceTypes {
 public:
  explicit SourceTypes(Words source);

  // A scalar, a pointer, or a struct with those as its fields. Nothing if a part of it is unknown.
  std::optional<KernelParameter> describe(const Words& type) const;

 private:
  struct Definition {
    size_t open = 0;  // The index of its brace.
    Words template_parameters;
    size_t alignment = 1;
  };
  struct Layout {
    KernelParameter value;
    size_t alignment = 1;
  };

  void note_alias(size_t at);
  void note_struct(size_t at);
  Words expanded(Words words) const;
  std::optional<size_t> length_of(const Words& bounds) const;
  std::optional<Layout> layout_of(const Words& type, int depth) const;
  std::optional<Layout> struct_layout(const Definition& definition,
                                      const std::vector<Words>& arguments, int depth) const;
  bool add_member(const Words& declaration, int depth, Layout& to) const;

  Words words_;
  // Of types and constants. One that is defined in several ways stands for itself.
  std::map<std::string, Words> aliases_;
  std::map<std::string, Definition> structs_;
};

}  // namespace wavecast::internal
