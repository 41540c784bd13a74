// An IDX file is two zero bytes, a type code, the rank, 32-bit sizes and the elements, all
// big-endian.
#include "compiler/data/Idx.h"

#include "compiler/data/Error.h"

#include "llvm/Support/Endian.h"

namespace ingot {
namespace {

constexpr size_t magicSize = 4;

std::optional<ElementType> typeFromMagic(llvm::StringRef magic) {
  if (magic.size() < magicSize || magic[0] != 0 || magic[1] != 0)
    return std::nullopt;
  switch (magic[2]) {
  case 0x08:
    return ElementType::UInt8;
  case 0x09:
    return ElementType::Int8;
  case 0x0B:
    return ElementType::Int16;
  case 0x0C:
    return ElementType::Int32;
  case 0x0D:
    return ElementType::Float32;
  case 0x0E:
    return ElementType::Float64;
  default:
    return std::nullopt;
  }
}

} // namespace

bool isIdx(llvm::StringRef start) { return typeFromMagic(start).has_value(); }

llvm::Expected<Array> readIdx(Input &input) {
  llvm::Expected<Bytes> magic = input.take(magicSize, "the IDX magic number");
  if (!magic)
    return magic.takeError();
  std::optional<ElementType> type = typeFromMagic({magic->data(), magic->size()});
  if (!type)
    return makeError("this is not an IDX file");

  size_t rank = static_cast<uint8_t>(magic->back());
  llvm::Expected<Bytes> sizes = input.take(rank * sizeof(uint32_t), "the shape in its IDX header");
  if (!sizes)
    return sizes.takeError();
  Dimensions shape;
  for (size_t axis = 0; axis < rank; ++axis)
    shape.push_back(llvm::support::endian::read32be(sizes->data() + axis * sizeof(uint32_t)));
  return input.takeArray(*type, std::move(shape), llvm::endianness::big);
}

} // namespace ingot
