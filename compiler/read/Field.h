// Checked access to a program's JSON, so that every wrong kind and key gets the same kind of error.
#pragma once

#include "compiler/read/Syntax.h"

namespace ingot {

/// A JSON value that knows its file, and the key that it stands under. Each accessor fails unless
/// the value is what it asks for.
class Field {
public:
  Field(JsonValue value, llvm::StringRef file, llvm::StringRef key)
      : value(value), file(file), key(key) {}

  JsonValue json() const { return value; }
  Place place() const { return {file, value.position()}; }

  /// Fails with "'KEY' must be EXPECTED, not ...".
  [[noreturn]] void refuse(llvm::StringRef expected) const;

  syntax::Name string() const;
  int64_t integer() const;
  std::vector<Field> list() const;
  /// The elements of a list, or any other value by itself.
  std::vector<Field> oneOrMore() const;
  std::vector<std::pair<syntax::Name, Field>> members() const;

  /// A name that is being defined.
  syntax::Name name() const;
  /// A name that is being used.
  syntax::Reference reference() const;
  std::vector<syntax::Reference> references() const;
  /// Such as ["batch", null, -1, 3].
  syntax::PartialShape shape() const;

  /// Requires an object with no other keys than these. `owner` is such as "an entry".
  void allowKeys(llvm::ArrayRef<llvm::StringRef> keys, llvm::StringRef owner) const;
  std::optional<Field> find(llvm::StringRef wanted) const;
  Field require(llvm::StringRef wanted, llvm::StringRef owner) const;

private:
  JsonValue value;
  llvm::StringRef file;
  llvm::StringRef key;
  bool isElement = false;
};

/// Fails unless `name` may be the name of a node, a function or an entry.
void checkName(const syntax::Name &name);

/// Fails if a name occurs twice. `noun` is such as "parameter".
void requireDistinct(llvm::ArrayRef<syntax::Name> names, llvm::StringRef noun);

} // namespace ingot
