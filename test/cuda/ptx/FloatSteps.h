// The steps around a float instruction that its modifiers and its type ask for. With them, each
// operation needs a handler only for plain f32 and f64.
#pragma once

#include "test/cuda/ptx/Statement.h"

namespace ingot::ptx {

enum class Rounding : uint8_t { Nearest, TowardZero, Down, Up };

struct FloatModifiers {
  Rounding rounding = Rounding::Nearest;
  bool flushes = false;
  bool saturates = false;
  bool isRelu = false;

  /// Takes `.rn` and its like, `.ftz`, `.sat` and `.relu`.
  static FloatModifiers take(Statement &statement);
};

/// The type in which values of `type` are computed: f64 or f32.
inline Type workingType(Type type) { return type == f64 ? f64 : f32; }

/// One value of a source in its working type, or two if it is a pair.
std::vector<Value> unpackFloats(Statement &statement, Value source, Type type, bool flushes);

/// Emits an instruction that the host runs with the given rounding.
void emitRounded(Statement &statement, Rounding rounding, Handler handler, Value result,
                 std::span<const Value> sources);

/// Applies `.ftz`, `.sat` and `.relu` to an f32 or f64 result, in place.
void clampResult(Statement &statement, Value result, Type type, FloatModifiers modifiers);

/// Rounds one f32 temporary to a 16-bit float, or two to a pair whose low half is the first.
void packHalves(Statement &statement, Value result, std::span<const Value> parts, Type type,
                FloatModifiers modifiers);

/// Rounds an f64 to f32 so that rounding it again, to fewer bits, gives the right answer.
Value narrowToOdd(Statement &statement, Value wide);

} // namespace ingot::ptx
