// Numbers and lists of numbers, which have no element type until an op uses them.
#pragma once

#include "compiler/data/Array.h"
#include "compiler/read/ProgramError.h"
#include "compiler/text/Json.h"

namespace ingot {

/// No tensor has more axes.
inline constexpr size_t maximumRank = 32;

/// Cheap to copy: it points at the text of its elements.
class Literal {
public:
  /// Nothing unless `json` is a number, a bool, or lists of only those. Fails if those are ragged.
  static std::optional<Literal> parse(JsonValue json, llvm::StringRef file);

  /// The same for a `Const`'s value, where the strings "nan", "inf" and "-inf" are numbers too.
  static std::optional<Literal> parseConstant(JsonValue json, llvm::StringRef file);

  JsonValue json() const { return elements; }
  Place place() const { return {file, elements.position()}; }
  llvm::ArrayRef<int64_t> shape() const { return sizes; }

  /// The type that it has if nothing asks for another: bool, int32, or float32 if any element is
  /// written with a point or an exponent.
  ElementType defaultType() const { return fallback; }

  /// Converts each element from its text. Fails if one does not fit.
  Array toArray(ElementType type) const;

private:
  Literal(JsonValue json, llvm::StringRef file);

  JsonValue elements;
  llvm::StringRef file;
  Dimensions sizes;
  ElementType fallback;
};

/// The value of a number such as 2, 2.0 or 1e3. Nothing for a fraction, for a number beyond 64 bits
/// and for what is not a number.
std::optional<int64_t> asInteger(JsonValue json);

} // namespace ingot
