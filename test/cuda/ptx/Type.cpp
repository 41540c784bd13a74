// The names of types and state spaces.
#include "test/cuda/ptx/Type.h"

#include <utility>

namespace ingot::ptx {

std::optional<Type> typeNamed(std::string_view name) {
  static constexpr std::pair<std::string_view, Type> types[] = {
      {"b32", b32},
      {"f32", f32},
      {"b64", b64},
      {"s32", {Type::Signed, 4}},
      {"s64", {Type::Signed, 8}},
      {"u32", {Type::Unsigned, 4}},
      {"u64", {Type::Unsigned, 8}},
      {"f64", f64},
      {"pred", pred},
      {"b16", b16},
      {"s16", {Type::Signed, 2}},
      {"u16", {Type::Unsigned, 2}},
      {"s16x2", s16x2},
      {"u16x2", u16x2},
      {"b8", {Type::Bits, 1}},
      {"s8", {Type::Signed, 1}},
      {"u8", {Type::Unsigned, 1}},
      {"f16", {Type::Float, 2}},
      {"f16x2", {Type::Float, 4, true}},
      {"bf16", {Type::BrainFloat, 2}},
      {"bf16x2", {Type::BrainFloat, 4, true}},
      {"tf32", {Type::TensorFloat, 4}},
  };
  for (const auto &[spelling, type] : types)
    if (spelling == name)
      return type;
  return std::nullopt;
}

std::optional<Space> spaceNamed(std::string_view name) {
  if (name == "global" || name == "const")
    return Space::Global;
  if (name == "shared" || name == "shared::cta")
    return Space::Shared;
  if (name == "local")
    return Space::Local;
  if (name == "param" || name == "param::entry" || name == "param::func")
    return Space::Parameter;
  return std::nullopt;
}

} // namespace ingot::ptx
