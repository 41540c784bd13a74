#include "compiler/build/CallAttributes.h"

using namespace llvm;

namespace ingot {

const StepAttribute *CallAttributes::find(StringRef text) const {
  if (!text.consume_front("$"))
    return nullptr;
  for (const StepAttribute &attribute : attributes)
    if (attribute.key.text == text)
      return &attribute;
  return nullptr;
}

/// Nothing if there is nothing to replace.
std::optional<JsonValue> CallAttributes::substitute(JsonValue value,
                                                    BumpPtrAllocator &storage) const {
  if (const StepAttribute *attribute = value.isString() ? find(value.text()) : nullptr)
    return attribute->value.json();

  SmallVector<JsonValue> elements;
  for (auto [index, element] : enumerate(value.elements())) {
    std::optional<JsonValue> replacement = substitute(element, storage);
    if (!replacement)
      continue;
    if (elements.empty())
      elements.assign(value.elements());
    elements[index] = *replacement;
  }
  if (elements.empty())
    return std::nullopt;
  return JsonValue(ArrayRef(elements).copy(storage), value.position());
}

/// Calls that each pass on ["$a", "$a"] double its size, and deepen it, without using any memory.
static bool fitsLimits(JsonValue value, unsigned depth, int64_t &elementsLeft) {
  if (depth > maximumJsonDepth || --elementsLeft < 0)
    return false;
  return all_of(value.elements(),
                [&](JsonValue element) { return fitsLimits(element, depth + 1, elementsLeft); });
}

StepAttribute CallAttributes::substitute(const syntax::Attribute &attribute,
                                         BumpPtrAllocator &storage) const {
  syntax::Name key = attribute.key;
  JsonValue value = attribute.value;
  if (const StepAttribute *whole = value.isString() ? find(value.text()) : nullptr)
    return {key, Field(whole->value.json(), whole->value.place().file, key.text), whole->input};

  if (auto replaced = attributes.empty() ? std::nullopt : substitute(value, storage)) {
    int64_t elementsLeft = int64_t(1) << 24;
    if (!fitsLimits(*replaced, 0, elementsLeft))
      failAt(key.place, "the attribute {0} has grown too large", quote(key.text));
    value = *replaced;
  }
  return {key, Field(value, key.place.file, key.text), std::nullopt};
}

} // namespace ingot
