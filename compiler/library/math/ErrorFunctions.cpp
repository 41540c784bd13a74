// The relatives of the error function.

#include "compiler/library/math/Fits.h"
#include "compiler/library/math/Numbers.h"
#include "compiler/library/math/SpecialFunctions.h"
#include "compiler/library/support/Formulas.h"

#include <numbers>

using namespace mlir;
using namespace std::numbers;

namespace ingot {

/// `x` with the first half of its digits, so that its square is exact.
static Tensor shorten(Tensor x) {
  auto type = cast<FloatType>(x.getElementType());
  Tensor bits = bitcast(x, x.getBuilder().getIntegerType(type.getWidth()));
  return bitcast(bits & -(1 << (type.getFPMantissaWidth() + 1) / 2), type);
}

/// factor * exp(-x^2). The exponential magnifies the rounding of x^2, so the factor makes up for
/// it.
static Tensor timesGaussian(Tensor factor, Tensor x) {
  Tensor square = x * x;
  Tensor head = shorten(x);
  Tensor excess = (square - head * head) + (head - x) * (head + x);
  return (factor + factor * excess) * exp(-square);
}

Tensor erfc(Tensor x) {
  Tensor size = minimum(abs(x), x.getElementType().isF64() ? 28 : 11);
  Tensor factor = evaluate(fits::erfcNumerator, size) / evaluate(fits::erfcDenominator, size);
  Tensor tail = timesGaussian(factor, size);
  return withRule(select(x < 0, 2 - tail, tail), x,
                  [&](Tensor, Tensor dy) { return dy * (-2 * inv_sqrtpi) * exp(-x * x); });
}

/// erfinv(x), given w = -log(1 - x^2), which near the ends knows more than x.
static Tensor invertErf(Tensor x, Tensor w) {
  Tensor far = select(equal(w, infinity), w, sqrt(w) * evaluate(fits::erfinvFar, log(w)));
  return x * select(w < 6, evaluate(fits::erfinvNear, w), far);
}

Tensor erfinv(Tensor x) {
  return withRule(invertErf(x, -log((1 - x) * (1 + x))), x,
                  [](Tensor y, Tensor dy) { return dy * (0.5 / inv_sqrtpi) * exp(y * y); });
}

Tensor ndtri(Tensor p) {
  Tensor value = sqrt2 * invertErf(2 * p - 1, -log(4 * p * (1 - p)));
  return withRule(value, p,
                  [](Tensor y, Tensor dy) { return dy * (sqrt2 / inv_sqrtpi) * exp(0.5 * y * y); });
}

Tensor dawson(Tensor x) {
  Tensor square = x * x;
  Tensor value = select(square < 4, x * evaluate(fits::dawsonNear, square),
                        evaluate(fits::dawsonFar, 1 / square) / x);
  return withRule(value, x, [&](Tensor y, Tensor dy) { return dy * (1 - 2 * x * y); });
}

} // namespace ingot
