#include "runtime/support/JsonWriter.h"

#include <cstdio>

namespace ingot::runtime {

JsonWriter &JsonWriter::key(std::string_view name) {
  string(name);
  text += ':';
  needsComma = false;
  return *this;
}

void JsonWriter::string(std::string_view value) {
  beginValue();
  text += '"';
  for (char character : value) {
    if (static_cast<unsigned char>(character) < ' ') {
      char escape[8];
      std::snprintf(escape, sizeof escape, "\\u%04x", character);
      text += escape;
      continue;
    }
    if (character == '"' || character == '\\')
      text += '\\';
    text += character;
  }
  text += '"';
}

void JsonWriter::integer(int64_t value) { literal(std::to_string(value)); }

void JsonWriter::literal(std::string_view value) {
  beginValue();
  text += value;
}

void JsonWriter::open(char bracket) {
  beginValue();
  text += bracket;
  needsComma = false;
}

void JsonWriter::close(char bracket) {
  text += bracket;
  needsComma = true;
}

void JsonWriter::beginValue() {
  if (needsComma)
    text += ',';
  needsComma = true;
}

} // namespace ingot::runtime
