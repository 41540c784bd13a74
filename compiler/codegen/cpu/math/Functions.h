// The elementary functions on whole vectors of `f32` or `f64`, without branches or tables. Each is
// within three ulp, treats NaN, infinities and zeros as C does, and takes subnormals for zeros.
#pragma once

#include "compiler/codegen/cpu/math/Real.h"

namespace ingot::vector_math {

Real exp(Real x);
/// The same in fewer steps, where `x` is NaN or at most 0.
Real expOfNonpositive(Real x);
Real expm1(Real x);
Real log(Real x);
Real log1p(Real x);
Real tanh(Real x);
Real erf(Real x);
/// For `f32` alone.
Real pow(Real base, Real exponent);

/// The lanes in which `sin` and `cos` are of no use.
Mask isHugeAngle(Real x);
Real sin(Real x);
Real cos(Real x);
Real atan2(Real y, Real x);

} // namespace ingot::vector_math
