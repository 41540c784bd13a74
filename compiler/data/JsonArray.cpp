// The first element at each depth gives the shape, and all the others must agree with it.
#include "compiler/data/JsonArray.h"

#include "compiler/data/Error.h"
#include "compiler/data/Number.h"
#include "compiler/text/Json.h"

namespace ingot {
namespace {

llvm::Error errorAt(JsonValue value, const llvm::Twine &cause) {
  return llvm::make_error<TextError>(value.position(), cause);
}

Dimensions shapeOfFirstElements(JsonValue value) {
  Dimensions shape;
  for (; value.isArray(); value = value.elements().front()) {
    shape.push_back(std::ssize(value.elements()));
    if (value.elements().empty())
      break;
  }
  return shape;
}

bool namesNonFiniteFloat(llvm::StringRef text) {
  return isNumber(text) && (text.contains_insensitive("nan") || text.contains_insensitive("inf"));
}

llvm::Error appendElement(JsonValue value, Array &array) {
  if (!value.isNumber() && !value.isBool() && !namesNonFiniteFloat(value.text()))
    return errorAt(value, "expected a number, but found " + value.describe());
  const int64_t size = sizeOf(array.type);
  array.bytes.resize_for_overwrite(array.bytes.size() + size);
  if (llvm::Error error = parseFedNumber(value.text(), array.type, array.bytes.end() - size))
    return errorAt(value, llvm::toString(std::move(error)));
  return llvm::Error::success();
}

llvm::Error appendElements(JsonValue value, llvm::ArrayRef<int64_t> shape, Array &array) {
  if (shape.empty())
    return appendElement(value, array);
  if (!value.isArray() || std::ssize(value.elements()) != shape.front()) {
    std::string found =
        value.isArray() ? "one of " + std::to_string(value.elements().size()) : value.describe();
    return errorAt(value, llvm::formatv("expected a list of {0}, like the first at this depth, "
                                        "but found {1}",
                                        counted(shape.front(), "element"), found));
  }
  for (JsonValue element : value.elements())
    if (llvm::Error error = appendElements(element, shape.drop_front(), array))
      return error;
  return llvm::Error::success();
}

} // namespace

llvm::Expected<Array> parseJsonArray(llvm::StringRef text, ElementType type) {
  llvm::Expected<JsonDocument> document = JsonDocument::parse(text);
  if (!document)
    return document.takeError();
  JsonValue root = document->root();
  if (root.isObject())
    return errorAt(root, "expected a number or nested lists of numbers, but found an object");
  Array array{type, shapeOfFirstElements(root)};
  if (llvm::Error error = appendElements(root, array.shape, array))
    return error;
  return array;
}

} // namespace ingot
