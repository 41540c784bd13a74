// PTX's fundamental types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ingot::ptx {

/// How a warp stores a value: as one bit, 32 bits or 64 bits for each lane.
enum class Shape : uint8_t { Predicate, Narrow, Wide };

struct Type {
  enum Kind : uint8_t { Predicate, Bits, Unsigned, Signed, Float, BrainFloat, TensorFloat };

  Kind kind;
  uint8_t bytes;
  /// Two 16-bit values in 32 bits.
  bool isPair = false;

  bool isInteger() const { return !isPair && (kind == Bits || kind == Unsigned || kind == Signed); }
  bool isFloat() const { return kind == Float || kind == BrainFloat; }
  /// f16, bf16 or a pair of them.
  bool isHalf() const { return isFloat() && (bytes == 2 || isPair); }
  Shape shape() const {
    if (kind == Predicate)
      return Shape::Predicate;
    return bytes == 8 ? Shape::Wide : Shape::Narrow;
  }
  bool operator==(const Type &) const = default;
};

inline constexpr Type pred{Type::Predicate, 0};
inline constexpr Type b16{Type::Bits, 2}, b32{Type::Bits, 4}, b64{Type::Bits, 8};
inline constexpr Type s16x2{Type::Signed, 4, true}, u16x2{Type::Unsigned, 4, true};
inline constexpr Type f32{Type::Float, 4}, f64{Type::Float, 8};

enum class Space : uint8_t { Generic, Global, Shared, Local, Parameter };

/// Names are given without their dot.
std::optional<Type> typeNamed(std::string_view name);
/// Constant memory is global memory here.
std::optional<Space> spaceNamed(std::string_view name);

/// Where a space appears among generic addresses. Each window is 2^32 bytes long.
constexpr uint64_t windowOf(Space space) {
  if (space == Space::Generic || space == Space::Global)
    return 0;
  return uint64_t{static_cast<uint8_t>(space)} << 56;
}

constexpr uint64_t alignUp(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

} // namespace ingot::ptx
