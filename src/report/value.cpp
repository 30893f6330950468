#include "wavecast/value.hpp"

#include <algorithm>
#include <cmath>

namespace wavecast {

Value::Value(double value)
    : kind_(std::isfinite(value) ? Kind::number : Kind::null), number_(value) {}

Value Value::list() {
  Value value;
  value.kind_ = Kind::list;
  return value;
}

Value Value::record() {
  Value value;
  value.kind_ = Kind::record;
  return value;
}

Value Value::exact(long double value) {
  if (value == std::floor(value) && std::abs(value) < 9e18L) return static_cast<int64_t>(value);
  return static_cast<double>(value);
}

Value& Value::add(Value item) {
  items_.push_back(std::move(item));
  return *this;
}

Value& Value::set(std::string_view key, Value item) {
  const auto index = static_cast<size_t>(std::ranges::find(keys_, key) - keys_.begin());
  if (index == keys_.size()) {
    keys_.emplace_back(key);
    items_.emplace_back();
  }
  items_[index] = std::move(item);
  return *this;
}

Value& Value::merge(const Value& other) {
  for (size_t i = 0; i < other.keys_.size(); ++i) set(other.keys_[i], other.items_[i]);
  return *this;
}

const Value& Value::operator[](std::string_view key) const {
  static const Value null;
  const auto found = std::ranges::find(keys_, key);
  return found == keys_.end() ? null : items_[static_cast<size_t>(found - keys_.begin())];
}

}  // namespace wavecast
