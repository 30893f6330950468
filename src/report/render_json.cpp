#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include "report/render.hpp"

namespace wavecast {
namespace {

// A damaged file can give a name any bytes, and JSON must be UTF-8.
std::string as_utf8(const std::string& words) {
  std::string clean;
  for (size_t at = 0; at < words.size();) {
    rapidjson::MemoryStream rest(words.data() + at, words.size() - at);
    unsigned code = 0;
    const bool is_valid = rapidjson::UTF8<>::Decode(rest, &code);
    clean += is_valid ? std::string_view(words).substr(at, rest.Tell()) : "\ufffd";
    at += is_valid ? rest.Tell() : 1;
  }
  return clean;
}

template <class Writer>
void write_string(const std::string& words, Writer& writer) {
  unsigned char all_bits = 0;
  for (const char c : words) all_bits |= static_cast<unsigned char>(c);
  const auto write = [&](const std::string& clean) {
    writer.String(clean.data(), static_cast<rapidjson::SizeType>(clean.size()));
  };
  all_bits < 0x80 ? write(words) : write(as_utf8(words));
}

template <class Writer>
void write(const Value& value, Writer& writer);

template <class Writer>
void write_items(const Value& value, Writer& writer) {
  for (size_t i = 0; i < value.items().size(); ++i) {
    if (value.kind() == Value::Kind::record) write_string(value.keys()[i], writer);
    write(value.items()[i], writer);
  }
}

template <class Writer>
void write(const Value& value, Writer& writer) {
  switch (value.kind()) {
    case Value::Kind::null: writer.Null(); break;
    case Value::Kind::boolean: writer.Bool(value.integer() != 0); break;
    case Value::Kind::integer: writer.Int64(value.integer()); break;
    case Value::Kind::number: writer.Double(value.number()); break;
    case Value::Kind::string: write_string(value.string(), writer); break;
    case Value::Kind::list:
      writer.StartArray();
      write_items(value, writer);
      writer.EndArray();
      break;
    case Value::Kind::record:
      writer.StartObject();
      write_items(value, writer);
      writer.EndObject();
  }
}

}  // namespace

std::string json_line(const Value& value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  write(value, writer);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string render_json(const Report& report) {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter writer(buffer);
  writer.SetIndent(' ', 2);
  writer.StartObject();
  write_items(report.data, writer);
  write_items(Value::record().set("notes", report.notes).set("warnings", report.warnings), writer);
  writer.EndObject();
  buffer.Put('\n');
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace wavecast
