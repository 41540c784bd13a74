// Checked conversion of a whole array.
#include "compiler/data/Convert.h"

#include "compiler/data/Element.h"
#include "compiler/data/Error.h"
#include "compiler/data/Number.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <utility>

namespace ingot {
namespace {

llvm::Error explainElement(ArrayView array, int64_t index, Fit fit, ElementType type) {
  llvm::Error error = explainMisfit(fit, formatNumber(array.type, array.element(index)), type);
  if (array.shape.empty())
    return error;
  Dimensions position(array.shape.size());
  for (auto [coordinate, size] : llvm::zip(llvm::reverse(position), llvm::reverse(array.shape))) {
    coordinate = index % size;
    index /= size;
  }
  return atPlace("element " + formatShape(position), std::move(error));
}

/// Calls `visit` with a value of the C++ type that stands for `type`, if there is one.
template <typename Visitor>
void visitNativeType(ElementType type, Visitor visit) {
  auto visitIf = [&](ElementType candidate, auto sample) {
    if (type == candidate)
      visit(sample);
  };
  visitIf(ElementType::Int8, int8_t{});
  visitIf(ElementType::Int16, int16_t{});
  visitIf(ElementType::Int32, int32_t{});
  visitIf(ElementType::Int64, int64_t{});
  visitIf(ElementType::UInt8, uint8_t{});
  visitIf(ElementType::UInt16, uint16_t{});
  visitIf(ElementType::UInt32, uint32_t{});
  visitIf(ElementType::UInt64, uint64_t{});
  visitIf(ElementType::Float32, float{});
  visitIf(ElementType::Float64, double{});
}

/// Whether a cast is sure to do what the checked store would.
template <typename To, typename From>
bool castsSafely(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To>)
    return std::in_range<To>(value);
  else if constexpr (std::is_integral_v<From>)
    return std::abs(static_cast<double>(value)) < static_cast<double>(1ULL << Limits::digits);
  else if constexpr (std::is_integral_v<To>)
    return value >= 0 && value < static_cast<From>(Limits::max()) &&
           static_cast<To>(value) == value;
  else
    return std::abs(value) <= Limits::max();
}

/// Casts the elements from `index` on for as long as that is safe, and returns the next index.
template <typename From, typename To>
int64_t castRun(const char *source, char *target, int64_t index, int64_t count) {
  for (; index < count; ++index) {
    From value;
    std::memcpy(&value, source + index * sizeof(From), sizeof value);
    if (!castsSafely<To>(value))
      break;
    auto result = static_cast<To>(value); // NOLINT(bugprone-signed-char-misuse): int8 is a number
    std::memcpy(target + index * sizeof(To), &result, sizeof result);
  }
  return index;
}

using CastRun = int64_t (*)(const char *source, char *target, int64_t index, int64_t count);

/// Null unless C++ has both types.
CastRun findCastRun(ElementType from, ElementType to) {
  CastRun found = nullptr;
  visitNativeType(from, [&]<typename From>(From) {
    visitNativeType(to, [&]<typename To>(To) { found = castRun<From, To>; });
  });
  return found;
}

} // namespace

llvm::Expected<Array> convert(Array array, ElementType type) {
  if (array.type == type)
    return array;
  const int64_t count = array.elementCount();
  Array result{type, array.shape};
  result.bytes.resize_for_overwrite(count * sizeOf(type));

  // A cast is many times as fast as the checked store, and serves for nearly every element.
  CastRun cast = findCastRun(array.type, type);
  auto castFrom = [&](int64_t index) {
    return cast ? cast(array.bytes.data(), result.bytes.data(), index, count) : index;
  };
  for (int64_t index = castFrom(0); index < count; index = castFrom(index + 1)) {
    const char *source = array.view().element(index);
    char *target = result.bytes.data() + index * sizeOf(type);
    Fit fit = isFloat(array.type) ? storeFloat(loadFloat(array.type, source), type, target)
                                  : storeInteger(loadInteger(array.type, source), type, target);
    if (fit != Fit::Fits)
      return explainElement(array.view(), index, fit, type);
  }
  return result;
}

} // namespace ingot
