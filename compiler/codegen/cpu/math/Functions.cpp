#include "compiler/codegen/cpu/math/Functions.h"

#include "compiler/codegen/cpu/math/Coefficients.h"

#include <cmath>
#include <numbers>

using namespace std::numbers;

namespace ingot::vector_math {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

// Constants as sums. All parts but the last are short enough for exact products with the integers
// that they meet.
constexpr std::array singleLn2{0x1.62e8p-1, -0x1.e8082ep-16};
constexpr std::array doubleLn2{0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43};
constexpr std::array shortHalfPi{0x1.921fb544p+0, 0x1.0b4611a626331p-34};
constexpr std::array longHalfPi{0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                0x1.b839a252049c1p-104};

namespace {

/// The integer nearest to a product. Adding a large number pushes the fraction out, and leaves the
/// integer plus `bias` in the lowest bits.
struct Rounded {
  Rounded(Real x, double factor, int bias)
      : shift(std::ldexp(1.5, x.getFractionWidth()) + bias), shifted(multiplyAdd(x, factor, shift)),
        integer(shifted - shift) {}

  double shift;
  Real shifted, integer;
};

} // namespace

/// x - count * (the sum of `parts`)
static Real subtractMultiple(Real x, Real count, llvm::ArrayRef<double> parts) {
  for (double part : parts)
    x = multiplyAdd(count, -part, x);
  return x;
}

static std::array<double, 2> getLn2(Real x) { return x.isDouble() ? doubleLn2 : singleLn2; }

/// The function that is x + x^3 * `rest`(x^2).
static Real evaluateOdd(const Polynomial &rest, Real x) {
  Real square = x * x;
  return multiplyAdd(x, square * evaluate(rest, square), x);
}

//===--- Exponentials: exp(x) = 2^n * exp(r), where r = x - n * log(2) is small ------------===//

/// Just beyond where the result overflows.
static Real limitExponent(Real x) { return atMost(x, x.isDouble() ? 710 : 89); }

static Real powerOfTwo(Real type, Bits biasedExponent) {
  return type.like(biasedExponent << type.getFractionWidth());
}

static Real expm1NearZero(Real r) { return multiplyAdd(evaluate(expFit, r), r * r, r); }

static Real expNearZero(Real r) {
  return multiplyAdd(multiplyAdd(evaluate(expFit, r), r, 1), r, 1);
}

Real exp(Real x) {
  x = atLeast(limitExponent(x), x.isDouble() ? -746 : -104);
  Rounded n(x, log2e, 2 * x.getExponentBias());
  // At both ends 2^n is not a normal number, but its halves are.
  Bits whole = n.shifted.getBits();
  Bits half = whole >> 1;
  Real unscaled = expNearZero(subtractMultiple(x, n.integer, getLn2(x)));
  Real partly = unscaled * powerOfTwo(x, half);
  return partly * powerOfTwo(x, whole - half);
}

Real expOfNonpositive(Real x) {
  // At this limit the biased exponent is 0, and so is the power.
  x = atLeast(x, x.isDouble() ? -709 : -88);
  Rounded n(x, log2e, x.getExponentBias());
  Real unscaled = expNearZero(subtractMultiple(x, n.integer, getLn2(x)));
  return unscaled * powerOfTwo(x, n.shifted.getBits());
}

Real expm1(Real x) {
  Real limited = atLeast(limitExponent(x), -40);
  Rounded n(limited, log2e, x.getExponentBias() - 1);
  Real rest = expm1NearZero(subtractMultiple(limited, n.integer, getLn2(x)));
  // Half the result is computed, since 2^n can overflow before the result does.
  Real scale = powerOfTwo(x, n.shifted.getBits());
  Real half = multiplyAdd(scale, rest, scale - 0.5);
  return select(abs(x) < 0x1p-60, x, half + half);
}

Real tanh(Real x) {
  Real size = atMost(abs(x), 20);
  Real twice = size + size;
  Rounded n(twice, log2e, x.getExponentBias());
  Real rest = expm1NearZero(subtractMultiple(twice, n.integer, getLn2(x)));
  Real scale = powerOfTwo(x, n.shifted.getBits());
  Real growth = multiplyAdd(scale, rest, scale - 1);
  return copySign(growth / (growth + 2), x);
}

/// g grows so fast that only the first digits of its polynomial matter where erf(x) is near 1.
Real erf(Real x) {
  double limit = x.isDouble() ? 6 : 4;
  x = atLeast(atMost(x, limit), -limit);
  // The scale keeps the product from underflowing while x does not.
  constexpr double scale = 16;
  Real scaled = x * scale;
  Real g = multiplyAdd(scaled, evaluate(erfFit, x * x), scaled);
  return g / sqrt(multiplyAdd(g, g, scale * scale));
}

//===--- Logarithms: log(x) = n * log(2) + log(1 + f), where x = 2^n * (1 + f) -------------===//

/// log(x) + `correction`, which is below the last place of 1.
static Real logPlus(Real x, RealOrNumber correction) {
  int width = x.getFractionWidth();
  Bits lowest = x.like(1 / sqrt2).getBits();
  Bits fromLowest = x.getBits() + (x.like(1).getBits() - lowest);
  Real f = x.like((fromLowest & lowest.like((uint64_t{1} << width) - 1)) + lowest) - 1;
  double shift = std::ldexp(1, width);
  Real n = x.like((fromLowest >> width) | x.like(shift).getBits()) - (shift + x.getExponentBias());

  // log(1 + f) = 2 atanh(s), and 2 s = f - s f keeps the rounding of s out of the leading term.
  Real s = f / (f + 2);
  Real square = s * s;
  Real factor = multiplyAdd(evaluate(atanhFit, square), square + square, -f);
  auto [high, low] = getLn2(x);
  Real result = multiplyAdd(n, high, f + multiplyAdd(s, factor, multiplyAdd(n, low, correction)));

  Real special = select(x < 0, notANumber, select(equal(x, 0), -infinity, x));
  return select((x > 0) & (x < infinity), result, special);
}

Real log(Real x) { return logPlus(x, -0.0); }

Real log1p(Real x) {
  Real sum = x + 1;
  return select(equal(sum, 1), x, logPlus(sum, (x - (sum - 1)) / sum));
}

Real pow(Real base, Real exponent) {
  Real size = abs(base);
  // Double precision absorbs what the exponential makes of the logarithm's error.
  Real result = exp(exponent.toDouble() * log(size.toDouble())).toSingle();

  Mask isWhole = equal(floor(exponent), exponent);
  Real half = exponent * 0.5;
  result = select(isWhole & notEqual(floor(half), half), copySign(result, base), result);
  result = select((base < 0) & (size < infinity), select(isWhole, result, notANumber), result);
  Mask isLimitOfOnes = equal(size, 1) & equal(abs(exponent), infinity);
  return select(equal(exponent, 0) | equal(base, 1) | isLimitOfOnes, 1, result);
}

//===--- Angles ----------------------------------------------------------------------------===//

Mask isHugeAngle(Real x) { return abs(x) > (x.isDouble() ? 0x1p20 : 0x1p17); }

/// sin(x + quarters * pi / 2)
static Real turnedSine(Real x, int quarters) {
  Rounded n(x, 2 / pi, quarters);
  // Next to a multiple of pi / 2, most digits of x cancel.
  Real r = x.isDouble()
               ? subtractMultiple(x, n.integer, longHalfPi)
               : subtractMultiple(x.toDouble(), n.integer.toDouble(), shortHalfPi).toSingle();
  Real square = r * r;
  Real cosine = multiplyAdd(evaluate(cosFit, square), square, 1);
  Bits quadrant = n.shifted.getBits();
  int sign = x.getWidth() - 1;
  Real value = select(hasSignBit(quadrant << sign), cosine, evaluateOdd(sinFit, r));
  return x.like(value.getBits() ^ (quadrant >> 1 << sign));
}

Real sin(Real x) { return select(equal(x, 0), x, turnedSine(x, 0)); }

Real cos(Real x) { return turnedSine(x, 1); }

Real atan2(Real y, Real x) {
  Real height = abs(y);
  Real width = abs(x);
  Mask isSteep = height > width;
  Real smaller = select(isSteep, width, height);
  Real larger = select(isSteep, height, width);
  // Two zeros lie on the axis, and two infinities on the diagonal.
  Real slope =
      select(equal(smaller, larger), select(equal(larger, 0), 0, x.like(1)), smaller / larger);
  Real angle = evaluateOdd(atanFit, slope);
  angle = select(isSteep, pi / 2 - angle, angle);
  return copySign(select(hasSignBit(x.getBits()), pi - angle, angle), y);
}

} // namespace ingot::vector_math
