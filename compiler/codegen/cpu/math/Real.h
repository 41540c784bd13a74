// Floats of any vector width with operators that emit code, so that a routine reads as its formula.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"

namespace ingot::vector_math {

/// The coefficients of rising powers, for each precision.
struct Polynomial {
  std::initializer_list<double> float32, float64;
};

/// The representation of floats, as unsigned integers that wrap.
struct Bits {
  Bits like(uint64_t number) const;

  CodeBuilder &b;
  mlir::Value value;
};

Bits operator+(Bits lhs, Bits rhs);
Bits operator-(Bits lhs, Bits rhs);
Bits operator&(Bits lhs, Bits rhs);
Bits operator|(Bits lhs, Bits rhs);
Bits operator^(Bits lhs, Bits rhs);
Bits operator<<(Bits bits, int count);
Bits operator>>(Bits bits, int count);

/// One truth value for each lane.
struct Mask {
  CodeBuilder &b;
  mlir::Value value;
};

Mask operator&(Mask lhs, Mask rhs);
Mask operator|(Mask lhs, Mask rhs);
Mask hasSignBit(Bits bits);

class Real {
public:
  Real(CodeBuilder &b, mlir::Value value) : b(&b), value(value) {}

  CodeBuilder &getBuilder() const { return *b; }
  mlir::Value getValue() const { return value; }

  bool isDouble() const;
  int getWidth() const { return isDouble() ? 64 : 32; }
  int getFractionWidth() const { return isDouble() ? 52 : 23; }
  int getExponentBias() const { return isDouble() ? 1023 : 127; }

  /// A constant, or the floats that `bits` represent, of the same type as this.
  Real like(double number) const;
  Real like(Bits bits) const;
  Bits getBits() const;

  Real toDouble() const;
  Real toSingle() const;

private:
  CodeBuilder *b;
  mlir::Value value;
};

/// An operand that takes its type from another if it is a plain number.
class RealOrNumber {
public:
  RealOrNumber(Real real) : real(real) {}
  RealOrNumber(double number) : number(number) {}

  Real get(const RealOrNumber &other) const { return real ? *real : other.real->like(number); }

private:
  std::optional<Real> real;
  double number = 0;
};

Real operator-(Real x);
Real operator+(RealOrNumber lhs, RealOrNumber rhs);
Real operator-(RealOrNumber lhs, RealOrNumber rhs);
Real operator*(RealOrNumber lhs, RealOrNumber rhs);
Real operator/(RealOrNumber lhs, RealOrNumber rhs);
/// `lhs * rhs + addend`. Some processors round the product, so no routine may count on either.
Real multiplyAdd(Real lhs, RealOrNumber rhs, RealOrNumber addend);
Real evaluate(const Polynomial &polynomial, Real x);

// As in C, only the last of these holds for NaN.
Mask operator<(Real lhs, RealOrNumber rhs);
Mask operator>(Real lhs, RealOrNumber rhs);
Mask equal(Real lhs, RealOrNumber rhs);
Mask notEqual(Real lhs, RealOrNumber rhs);
Real select(Mask condition, RealOrNumber onTrue, RealOrNumber onFalse);

Real abs(Real x);
Real sqrt(Real x);
Real floor(Real x);
Real copySign(Real magnitude, Real sign);
// These keep NaN.
inline Real atMost(Real x, double limit) { return select(x > limit, limit, x); }
inline Real atLeast(Real x, double limit) { return select(x < limit, limit, x); }

} // namespace ingot::vector_math
