// An answer's data, as --json prints it.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavecast {

class [[gnu::visibility("default")]] Value {
 public:
  enum class Kind { null, boolean, integer, number, string, list, record };

  // NOLINTBEGIN(google-explicit-constructor): values are written as literals.
  Value() = default;
  Value(bool value) : kind_(Kind::boolean), integer_(value ? 1 : 0) {}
  Value(double value);
  Value(std::string value) : kind_(Kind::string), string_(std::move(value)) {}
  Value(const char* value) : Value(std::string(value)) {}
  template <std::integral Integer>
  Value(Integer value) : kind_(Kind::integer), integer_(static_cast<int64_t>(value)) {}
  template <class Inner>
  Value(const std::optional<Inner>& value) : Value(value ? Value(*value) : Value()) {}
  template <class Inner>
  Value(const std::vector<Inner>& values)
      : kind_(Kind::list), items_(values.begin(), values.end()) {}
  // NOLINTEND(google-explicit-constructor)

  static Value list();
  static Value record();
  // An integer if it is whole, so that 256 does not print as 256.0.
  static Value exact(long double value);

  // Of a list.
  Value& add(Value item);
  // Of a record. Keys keep the order in which they were first set.
  Value& set(std::string_view key, Value item);
  Value& merge(const Value& other);
  // Null if there is no such key.
  const Value& operator[](std::string_view key) const;

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }
  int64_t integer() const { return integer_; }
  double number() const { return kind_ == Kind::number ? number_ : static_cast<double>(integer_); }
  const std::string& string() const { return string_; }
  const std::vector<Value>& items() const { return items_; }
  const std::vector<std::string>& keys() const;

 private:
  Kind kind_ = Kind::null;
  int64_t integer_ = 0;
  double number_ = 0;
  std::string string_;
  std::vector<Value> items_;
  std::shared_ptr<std::vector<std::string>> keys_;  // The records of a list share theirs.
};

}  // namespace wavecast
