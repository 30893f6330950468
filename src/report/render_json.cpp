#include <nlohmann/json.hpp>

#include "report/render.hpp"

namespace wavecast {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::null: break;
    case Value::Kind::boolean: return value.integer() != 0;
    case Value::Kind::integer: return value.integer();
    case Value::Kind::number: return value.number();
    case Value::Kind::string: return value.string();
    case Value::Kind::list: {
      Json list = Json::array();
      for (const Value& item : value.items()) list.push_back(to_json(item));
      return list;
    }
    case Value::Kind::record: {
      Json record = Json::object();
      for (size_t i = 0; i < value.keys().size(); ++i)
        record[value.keys()[i]] = to_json(value.items()[i]);
      return record;
    }
  }
  return nullptr;
}

}  // namespace

std::string render_json(const Report& report) {
  Json json = to_json(report.data);
  json["notes"] = report.notes;
  json["warnings"] = report.warnings;
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace wavecast
