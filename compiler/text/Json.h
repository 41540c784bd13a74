// A JSON tree that remembers where everything stands, and each number's exact text.
//
// It also takes `//` and `/* */` comments, and NaN, Infinity and -Infinity as numbers.
#pragma once

#include "compiler/text/Text.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Allocator.h"

namespace ingot {

/// Arrays and objects nest at most this deep, so code may recurse over a tree.
inline constexpr unsigned maximumJsonDepth = 1000;

struct JsonMember;

/// A small view into a JsonDocument, to be passed by value.
class JsonValue {
public:
  enum class Kind : uint8_t { Null, Bool, Number, String, Array, Object };

  /// Null.
  JsonValue() = default;
  /// A value that is neither an array nor an object.
  JsonValue(Kind kind, llvm::StringRef text, TextPosition position = {});
  JsonValue(llvm::ArrayRef<JsonValue> elements, TextPosition position);
  JsonValue(llvm::ArrayRef<JsonMember> members, TextPosition position);

  Kind kind() const { return valueKind; }
  bool isNull() const { return valueKind == Kind::Null; }
  bool isBool() const { return valueKind == Kind::Bool; }
  bool isNumber() const { return valueKind == Kind::Number; }
  bool isString() const { return valueKind == Kind::String; }
  bool isArray() const { return valueKind == Kind::Array; }
  bool isObject() const { return valueKind == Kind::Object; }

  TextPosition position() const { return start; }

  /// A string's content, or a number or a bool as it is written. Empty for the other kinds.
  llvm::StringRef text() const;
  bool isTrue() const { return isBool() && text() == "true"; }

  /// Empty unless this is an array.
  llvm::ArrayRef<JsonValue> elements() const;
  /// In the order of the text. Empty unless this is an object.
  llvm::ArrayRef<JsonMember> members() const;
  /// The value of that key, or null.
  const JsonValue *find(llvm::StringRef key) const;

  /// For messages: "null", "the number 3", "the string 'x'", "a list", "an object".
  std::string describe() const;

private:
  const void *data = nullptr;
  uint32_t size = 0;
  Kind valueKind = Kind::Null;
  TextPosition start;
};

struct JsonMember {
  llvm::StringRef key;
  TextPosition keyPosition;
  JsonValue value;
};

/// Owns a tree, which points into the text that it was parsed from.
class JsonDocument {
public:
  /// `text` is UTF-8, as `decodeText` gives it, and must outlive the document. Fails with a
  /// TextError. A repeated key is an error.
  static llvm::Expected<JsonDocument> parse(llvm::StringRef text);

  JsonValue root() const { return rootValue; }

private:
  llvm::BumpPtrAllocator storage;
  JsonValue rootValue;
};

} // namespace ingot
