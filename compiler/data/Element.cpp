// Loads and checked stores of one element.
#include "compiler/data/Element.h"

#include "compiler/data/Error.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Endian.h"

#include <bit>
#include <cmath>

namespace ingot {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are little-endian");

template <typename T>
T load(const char *element) {
  return llvm::support::endian::read<T>(element, llvm::endianness::little);
}

template <typename T>
Fit store(T value, char *element) {
  std::memcpy(element, &value, sizeof value);
  return Fit::Fits;
}

struct IntegerRange {
  int64_t min;
  uint64_t max;
};

IntegerRange rangeOf(ElementType type) {
  int64_t bits = 8 * sizeOf(type);
  if (isSignedInteger(type))
    return {llvm::minIntN(bits), static_cast<uint64_t>(llvm::maxIntN(bits))};
  return {0, type == ElementType::Bool ? 1 : llvm::maxUIntN(bits)};
}

/// The number of bits from the highest set bit to the lowest.
unsigned significantBits(uint64_t magnitude) {
  return magnitude == 0 ? 0 : std::bit_width(magnitude >> std::countr_zero(magnitude));
}

Fit storeIntegerAsFloat(WideInteger value, ElementType type, char *element) {
  auto magnitude = static_cast<uint64_t>(value < 0 ? -value : value);
  auto rounded = static_cast<double>(magnitude);
  if (Fit fit = storeFloat(value < 0 ? -rounded : rounded, type, element); fit != Fit::Fits)
    return fit;
  bool exact = significantBits(magnitude) <= llvm::APFloat::semanticsPrecision(semanticsOf(type));
  return exact ? Fit::Fits : Fit::Inexact;
}

Fit storeFloatAsInteger(double value, ElementType type, char *element) {
  if (!std::isfinite(value) || value != std::trunc(value))
    return Fit::NotInteger;
  if (std::abs(value) >= 0x1p64)
    return Fit::OutOfRange;
  WideInteger magnitude = static_cast<uint64_t>(std::abs(value));
  return storeInteger(value < 0 ? -magnitude : magnitude, type, element);
}

Fit storeSixteenBitFloat(double value, ElementType type, char *element) {
  llvm::APFloat number(value);
  bool losesBits = false;
  number.convert(semanticsOf(type), llvm::APFloat::rmNearestTiesToEven, &losesBits);
  if (number.isInfinity() && std::isfinite(value))
    return Fit::OutOfRange;
  return store(static_cast<uint16_t>(number.bitcastToAPInt().getZExtValue()), element);
}

std::string describeRange(ElementType type) {
  if (type == ElementType::Bool)
    return "which holds only true and false, or 1 and 0";
  if (isInteger(type))
    return llvm::formatv("which holds {0} to {1}", rangeOf(type).min, rangeOf(type).max);
  double largest = llvm::APFloat::getLargest(semanticsOf(type)).convertToDouble();
  return llvm::formatv("which overflows past {0}", llvm::format("%.8g", largest));
}

} // namespace

WideInteger loadInteger(ElementType type, const char *element) {
  switch (type) {
  case ElementType::Int8:
    return load<int8_t>(element);
  case ElementType::Int16:
    return load<int16_t>(element);
  case ElementType::Int32:
    return load<int32_t>(element);
  case ElementType::Int64:
    return load<int64_t>(element);
  case ElementType::Bool:
  case ElementType::UInt8:
    return load<uint8_t>(element);
  case ElementType::UInt16:
    return load<uint16_t>(element);
  case ElementType::UInt32:
    return load<uint32_t>(element);
  case ElementType::UInt64:
    return load<uint64_t>(element);
  default:
    llvm_unreachable("not an integer type");
  }
}

double loadFloat(ElementType type, const char *element) {
  if (type == ElementType::Float64)
    return load<double>(element);
  if (type == ElementType::Float32)
    return load<float>(element);
  llvm::APInt bits(16, load<uint16_t>(element));
  return llvm::APFloat(semanticsOf(type), bits).convertToDouble();
}

Fit storeInteger(WideInteger value, ElementType type, char *element) {
  if (isFloat(type))
    return storeIntegerAsFloat(value, type, element);
  IntegerRange range = rangeOf(type);
  if (value < range.min || value > range.max)
    return Fit::OutOfRange;
  std::memcpy(element, &value, sizeOf(type));
  return Fit::Fits;
}

Fit storeFloat(double value, ElementType type, char *element) {
  switch (type) {
  case ElementType::Float64:
    return store(value, element);
  case ElementType::Float32: {
    auto rounded = static_cast<float>(value);
    return std::isinf(rounded) && std::isfinite(value) ? Fit::OutOfRange : store(rounded, element);
  }
  case ElementType::Float16:
  case ElementType::BFloat16:
    return storeSixteenBitFloat(value, type, element);
  default:
    return storeFloatAsInteger(value, type, element);
  }
}

llvm::Error explainMisfit(Fit fit, llvm::StringRef text, ElementType type) {
  constexpr size_t longest = 40;
  std::string number = text.take_front(longest).str() + (text.size() > longest ? "..." : "");
  if (fit == Fit::Inexact)
    return makeError(
        "{0} cannot hold the integer {1} exactly; give it as a float to have it rounded",
        nameOf(type), number);
  if (fit == Fit::NotInteger && isInteger(type))
    return makeError("{0} is not an integer, so it does not fit {1}", number, nameOf(type));
  return makeError("{0} does not fit {1}, {2}", number, nameOf(type), describeRange(type));
}

} // namespace ingot
