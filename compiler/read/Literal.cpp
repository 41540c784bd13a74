#include "compiler/read/Literal.h"

#include "compiler/data/Number.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ingot {

static bool allLeaves(JsonValue json, function_ref<bool(JsonValue)> predicate) {
  if (!json.isArray())
    return predicate(json);
  return all_of(json.elements(), [&](JsonValue element) { return allLeaves(element, predicate); });
}

static bool isNumberOrBool(JsonValue json) { return json.isNumber() || json.isBool(); }

static bool isNonFiniteString(JsonValue json) {
  return json.isString() && is_contained({"nan", "inf", "-inf"}, json.text());
}

static bool isWrittenAsInteger(JsonValue json) {
  return json.isBool() || all_of(json.text().ltrim('-'), isDigit);
}

static std::string describeLength(JsonValue json) {
  return json.isArray() ? "a list of " + std::to_string(json.elements().size()) : "a single value";
}

/// Requires `json` to have the same shape as `model`, going by the first elements of that.
static void requireRegular(JsonValue json, JsonValue model, StringRef file) {
  if (json.isArray() != model.isArray() || json.elements().size() != model.elements().size())
    failAt({file, json.position()}, "this literal is ragged: it has {0} here, but {1} at the start",
           describeLength(json), describeLength(model));
  for (JsonValue element : json.elements())
    requireRegular(element, model.elements().front(), file);
}

Literal::Literal(JsonValue json, StringRef file) : elements(json), file(file) {
  for (JsonValue first = json; first.isArray();) {
    sizes.push_back(static_cast<int64_t>(first.elements().size()));
    first = first.elements().empty() ? JsonValue() : first.elements().front();
  }
  if (sizes.size() > maximumRank)
    failAt(place(), "this literal has rank {0}, but the limit is {1}", sizes.size(), maximumRank);
  requireRegular(json, json, file);

  bool isEmpty = is_contained(sizes, 0);
  if (!isEmpty && allLeaves(json, [](JsonValue leaf) { return leaf.isBool(); }))
    fallback = ElementType::Bool;
  else
    fallback = allLeaves(json, isWrittenAsInteger) ? ElementType::Int32 : ElementType::Float32;
}

std::optional<Literal> Literal::parse(JsonValue json, StringRef file) {
  if (!allLeaves(json, isNumberOrBool))
    return std::nullopt;
  return Literal(json, file);
}

std::optional<Literal> Literal::parseConstant(JsonValue json, StringRef file) {
  if (!allLeaves(json,
                 [](JsonValue leaf) { return isNumberOrBool(leaf) || isNonFiniteString(leaf); }))
    return std::nullopt;
  return Literal(json, file);
}

Array Literal::toArray(ElementType type) const {
  Array array{type, sizes, {}};
  array.bytes.resize(*byteCount(type, sizes));
  char *next = array.bytes.data();
  allLeaves(elements, [&](JsonValue leaf) {
    if (leaf.isBool() && type != ElementType::Bool)
      fail("the literal {0} is a bool, but must be {1} here", leaf.text(), nameOf(type));
    if (Error error = parseNumber(leaf.text(), type, next))
      fail("the literal must be {0} here, but {1}", nameOf(type), toString(std::move(error)));
    next += sizeOf(type);
    return true;
  });
  return array;
}

std::optional<int64_t> asInteger(JsonValue json) {
  int64_t value = 0;
  if (!json.isNumber() ||
      errorToBool(parseNumber(json.text(), ElementType::Int64, reinterpret_cast<char *>(&value))))
    return std::nullopt;
  return value;
}

} // namespace ingot
