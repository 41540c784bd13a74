// A .npy file is a magic string, a version, a Python dictionary as text, and the elements.
#include "compiler/data/Npy.h"

#include "compiler/data/Convert.h"
#include "compiler/data/Error.h"
#include "compiler/text/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MathExtras.h"

using llvm::StringRef;

namespace ingot {
namespace {

/// NumPy's own limit.
constexpr size_t highestRank = 64;

struct Header {
  std::optional<StringRef> descriptor;
  std::optional<bool> fortranOrder;
  std::optional<Dimensions> shape;
};

/// Parses the little of Python's syntax that a header uses.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  /// Every member of the result has a value.
  llvm::Expected<Header> parse() {
    if (!consume("{"))
      return damaged();
    while (!consume("}")) {
      std::optional<StringRef> key = parseString();
      if (!key || !consume(":"))
        return damaged();
      if (key == "descr" && consume("["))
        return makeError("the array has named fields; save a plain array of numbers");
      if (!parseValueOf(*key))
        return damaged();
      consume(",");
    }
    if (!header.descriptor || !header.fortranOrder || !header.shape)
      return makeError("the .npy header is damaged: it lacks descr, fortran_order or shape");
    return header;
  }

private:
  llvm::Error damaged() const {
    return makeError("the .npy header is damaged at {0}", quote(rest.trim()));
  }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  bool parseValueOf(StringRef key) {
    if (key == "descr")
      return (header.descriptor = parseString()).has_value();
    if (key == "fortran_order")
      return (header.fortranOrder = parseBool()).has_value();
    return key == "shape" && (header.shape = parseShape()).has_value();
  }

  std::optional<StringRef> parseString() {
    for (StringRef mark : {"'", "\""}) {
      if (!consume(mark))
        continue;
      StringRef text;
      std::tie(text, rest) = rest.split(mark);
      return text;
    }
    return std::nullopt;
  }

  std::optional<bool> parseBool() {
    if (consume("True"))
      return true;
    return consume("False") ? std::optional(false) : std::nullopt;
  }

  std::optional<Dimensions> parseShape() {
    if (!consume("("))
      return std::nullopt;
    Dimensions shape;
    while (!consume(")")) {
      int64_t size = 0;
      if (shape.size() == highestRank || rest.starts_with("-") || rest.consumeInteger(10, size))
        return std::nullopt;
      shape.push_back(size);
      consume("L"); // Python 2 marks its long integers.
      consume(",");
    }
    return shape;
  }

  StringRef rest;
  Header header;
};

/// A descriptor without its byte order, such as "f4".
std::string typeCode(ElementType type) {
  char kind = 'b';
  if (isFloat(type))
    kind = 'f';
  else if (isInteger(type))
    kind = isSignedInteger(type) ? 'i' : 'u';
  return kind + std::to_string(sizeOf(type));
}

llvm::Expected<ElementType> parseDescriptor(StringRef descriptor) {
  StringRef code = descriptor.ltrim("<>|=");
  for (ElementType type : allElementTypes())
    if (type != ElementType::BFloat16 && code == typeCode(type))
      return type;
  if (code.starts_with("O"))
    return makeError("the array holds pickled Python objects, which are never loaded; "
                     "save it with a numeric dtype");
  if (code.starts_with("U") || code.starts_with("S"))
    return makeError("the array holds strings; save it with a numeric dtype");
  return makeError("the dtype {0} is not supported; save the array as bools, integers, or floats "
                   "of 16, 32 or 64 bits",
                   quote(descriptor));
}

llvm::Expected<Bytes> takeHeaderText(Input &input) {
  llvm::Expected<Bytes> start = input.take(npyMagic.size() + 2, "the start of a .npy file");
  if (!start)
    return start.takeError();
  if (!StringRef(start->data(), start->size()).starts_with(npyMagic))
    return makeError("this is not a .npy file");
  unsigned version = static_cast<uint8_t>((*start)[npyMagic.size()]);
  if (version < 1 || version > 3)
    return makeError("version {0} of the .npy format is not supported; 1 to 3 are", version);

  llvm::Expected<Bytes> length = input.take(version == 1 ? 2 : 4, "the length of the .npy header");
  if (!length)
    return length.takeError();
  length->resize(sizeof(uint32_t));
  return input.take(llvm::support::endian::read32le(length->data()), "the .npy header");
}

/// Reorders elements that are stored with the first axis varying fastest.
void makeRowMajor(Array &array) {
  const int64_t size = sizeOf(array.type);
  Dimensions strides;
  int64_t stride = size;
  for (int64_t axisSize : array.shape)
    strides.push_back(std::exchange(stride, stride * axisSize));

  Bytes reordered;
  reordered.resize_for_overwrite(array.bytes.size());
  Dimensions position(array.shape.size());
  int64_t offset = 0;
  for (char *target = reordered.begin(); target != reordered.end(); target += size) {
    std::memcpy(target, array.bytes.data() + offset, size);
    for (size_t axis = position.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++position[axis] < array.shape[axis])
        break;
      offset -= std::exchange(position[axis], 0) * strides[axis];
    }
  }
  array.bytes = std::move(reordered);
}

} // namespace

llvm::Expected<Array> readNpy(Input &input) {
  llvm::Expected<Bytes> text = takeHeaderText(input);
  if (!text)
    return text.takeError();
  llvm::Expected<Header> header = HeaderParser({text->data(), text->size()}).parse();
  if (!header)
    return header.takeError();
  llvm::Expected<ElementType> type = parseDescriptor(*header->descriptor);
  if (!type)
    return type.takeError();

  bool isBigEndian = header->descriptor->starts_with(">");
  llvm::Expected<Array> array = input.takeArray(
      *type, *header->shape, isBigEndian ? llvm::endianness::big : llvm::endianness::little);
  if (array && *header->fortranOrder)
    makeRowMajor(*array);
  return array;
}

void writeNpy(ArrayView array, llvm::raw_ostream &out) {
  if (array.type == ElementType::BFloat16) {
    Array copy{array.type, Dimensions(array.shape), Bytes(array.bytes)};
    writeNpy(llvm::cantFail(convert(std::move(copy), ElementType::Float32)).view(), out);
    return;
  }
  std::string header = "{'descr': '";
  header += (sizeOf(array.type) == 1 ? "|" : "<") + typeCode(array.type);
  header += "', 'fortran_order': False, 'shape': (";
  for (int64_t size : array.shape)
    header += std::to_string(size) + ",";
  header += ")}";

  // Spaces and a line end make the elements start at a multiple of 64 bytes.
  constexpr size_t prefixSize = npyMagic.size() + 4;
  header.resize(llvm::alignTo(prefixSize + header.size() + 1, 64) - prefixSize, ' ');
  header.back() = '\n';

  out << npyMagic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(out, header.size(), llvm::endianness::little);
  out << header << StringRef(array.bytes.data(), array.bytes.size());
}

} // namespace ingot
