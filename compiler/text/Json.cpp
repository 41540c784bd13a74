#include "compiler/text/Json.h"

using namespace llvm;

namespace ingot {

JsonValue::JsonValue(Kind kind, StringRef text, TextPosition position)
    : data(text.data()), size(text.size()), valueKind(kind), start(position) {}

JsonValue::JsonValue(ArrayRef<JsonValue> elements, TextPosition position)
    : data(elements.data()), size(elements.size()), valueKind(Kind::Array), start(position) {}

JsonValue::JsonValue(ArrayRef<JsonMember> members, TextPosition position)
    : data(members.data()), size(members.size()), valueKind(Kind::Object), start(position) {}

StringRef JsonValue::text() const {
  if (isBool() || isNumber() || isString())
    return {static_cast<const char *>(data), size};
  return {};
}

ArrayRef<JsonValue> JsonValue::elements() const {
  if (isArray())
    return {static_cast<const JsonValue *>(data), size};
  return {};
}

ArrayRef<JsonMember> JsonValue::members() const {
  if (isObject())
    return {static_cast<const JsonMember *>(data), size};
  return {};
}

const JsonValue *JsonValue::find(StringRef key) const {
  for (const JsonMember &member : members())
    if (member.key == key)
      return &member.value;
  return nullptr;
}

std::string JsonValue::describe() const {
  constexpr size_t longestNumber = 40;
  switch (valueKind) {
  case Kind::Null:
    return "null";
  case Kind::Bool:
    return text().str();
  case Kind::Number:
    return "the number " + text().take_front(longestNumber).str() +
           (size > longestNumber ? "..." : "");
  case Kind::String:
    return "the string " + quote(text());
  case Kind::Array:
    return "a list";
  case Kind::Object:
    return "an object";
  }
  llvm_unreachable("unknown kind of JSON value");
}

} // namespace ingot
