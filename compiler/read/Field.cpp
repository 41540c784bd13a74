#include "compiler/read/Field.h"

#include "compiler/text/Suggestions.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ingot {

void Field::refuse(StringRef expected) const {
  failAt(place(), "{0}{1} must be {2}, not {3}", isElement ? "an element of " : "", quote(key),
         expected, value.describe());
}

syntax::Name Field::string() const {
  if (!value.isString())
    refuse("a string");
  return {value.text(), place()};
}

int64_t Field::integer() const {
  std::optional<int64_t> number = asInteger(value);
  if (!number)
    refuse("a whole number of at most 64 bits");
  return *number;
}

std::vector<Field> Field::list() const {
  if (!value.isArray())
    refuse("a list");
  std::vector<Field> elements;
  for (JsonValue element : value.elements())
    elements.emplace_back(element, file, key).isElement = true;
  return elements;
}

std::vector<Field> Field::oneOrMore() const {
  return value.isArray() ? list() : std::vector<Field>{*this};
}

std::vector<std::pair<syntax::Name, Field>> Field::members() const {
  if (!value.isObject())
    refuse("an object");
  std::vector<std::pair<syntax::Name, Field>> fields;
  for (const JsonMember &member : value.members())
    fields.emplace_back(syntax::Name{member.key, {file, member.keyPosition}},
                        Field(member.value, file, member.key));
  return fields;
}

/// The digits of a name that ends in ':' and digits, or else nothing.
static StringRef outputSuffix(StringRef name) {
  StringRef suffix = name.rsplit(':').second;
  return all_of(suffix, isDigit) ? suffix : "";
}

static bool hasControlCharacter(StringRef text) {
  for (size_t index = 0; index < text.size(); ++index) {
    auto byte = static_cast<unsigned char>(text[index]);
    // U+0080 to U+009F are the bytes C2 80 to C2 9F.
    bool isHighControl = index > 0 && text[index - 1] == '\xC2' && byte < 0xA0;
    if (byte < ' ' || byte == 0x7F || isHighControl)
      return true;
  }
  return false;
}

void checkName(const syntax::Name &name) {
  if (name.text.empty())
    failAt(name.place, "a name cannot be empty");
  if (hasControlCharacter(name.text))
    failAt(name.place, "the name {0} has a control character", quote(name.text));
  if (!outputSuffix(name.text).empty())
    failAt(name.place, "the name {0} cannot end in ':' and digits, which select an output",
           quote(name.text));
}

void requireDistinct(ArrayRef<syntax::Name> names, StringRef noun) {
  SmallDenseSet<StringRef> seen;
  for (const syntax::Name &name : names)
    if (!seen.insert(name.text).second)
      failAt(name.place, "the {0} {1} is listed twice", noun, quote(name.text));
}

syntax::Name Field::name() const {
  syntax::Name name = string();
  checkName(name);
  return name;
}

syntax::Reference Field::reference() const {
  StringRef text = string().text;
  syntax::Reference reference{text, text, 0, place()};
  StringRef digits = outputSuffix(text);
  if (digits.empty())
    return reference;
  if (digits.getAsInteger(10, reference.output))
    failAt(place(), "nothing has as many outputs as {0} asks for", quote(text));
  reference.name = text.drop_back(digits.size() + 1);
  return reference;
}

std::vector<syntax::Reference> Field::references() const {
  std::vector<syntax::Reference> references;
  for (const Field &element : list())
    references.push_back(element.reference());
  return references;
}

syntax::PartialShape Field::shape() const {
  constexpr int64_t unknownSize = syntax::PartialShape::unknownSize;
  syntax::PartialShape shape;
  for (const Field &axis : list()) {
    bool isNamed = axis.value.isString();
    std::optional<int64_t> size =
        isNamed || axis.value.isNull() ? unknownSize : asInteger(axis.value);
    if (!size || *size < unknownSize)
      axis.refuse("a size from 0 to 2^63 - 1, or null for one known at run time");
    shape.sizes.push_back(*size);
    shape.axisNames.push_back(isNamed ? axis.name().text : "");
  }
  if (shape.sizes.size() > maximumRank)
    failAt(place(), "this shape has rank {0}, but the limit is {1}", shape.sizes.size(),
           maximumRank);
  return shape;
}

void Field::allowKeys(ArrayRef<StringRef> keys, StringRef owner) const {
  if (!value.isObject())
    failAt(place(), "{0} must be an object, not {1}", owner, value.describe());
  for (const JsonMember &member : value.members()) {
    if (is_contained(keys, member.key))
      continue;
    std::string hint = didYouMean(member.key, keys);
    failAt({file, member.keyPosition}, "unknown key {0} in {1}{2}", quote(member.key), owner,
           hint.empty() ? "; its keys are " + join(keys, ", ") : hint);
  }
}

std::optional<Field> Field::find(StringRef wanted) const {
  if (const JsonValue *found = value.find(wanted))
    return Field(*found, file, wanted);
  return std::nullopt;
}

Field Field::require(StringRef wanted, StringRef owner) const {
  std::optional<Field> found = find(wanted);
  if (!found)
    failAt(place(), "{0} needs the key {1}", owner, quote(wanted));
  return *found;
}

} // namespace ingot
