// Sizes, strides and offsets, whether they are known at compile time or at run time.
#pragma once

#include "mlir/IR/Value.h"
#include "mlir/IR/ValueRange.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace ingot {

/// A polynomial in SSA `index` values. It makes no IR, and equal polynomials compare equal however
/// they were computed, so `[n, 784]` reshaped to `[-1, 28, 28]` has `n` rows again.
class Dim {
public:
  struct Term {
    int64_t coefficient;
    llvm::SmallVector<mlir::Value, 2> factors;
  };

  Dim(int64_t constant = 0) : constantTerm(constant) {}
  /// Sees through the constants, sums and products that define `index`.
  explicit Dim(mlir::Value index);

  bool isConstant() const { return terms.empty(); }
  std::optional<int64_t> getConstant() const;
  /// The constant, or `fallback` for a run-time value.
  int64_t getConstantOr(int64_t fallback) const { return getConstant().value_or(fallback); }
  /// Whether that can be told at compile time.
  bool isNonNegative() const;

  int64_t getConstantTerm() const { return constantTerm; }
  /// In the order in which they appeared, so that output never depends on addresses.
  llvm::ArrayRef<Term> getTerms() const { return terms; }

  /// The polynomial that gives this one when multiplied by `divisor`, if one is easily found.
  std::optional<Dim> divideExactly(const Dim &divisor) const;

  // Coefficients wrap, as `index` arithmetic does.
  friend Dim operator+(Dim lhs, const Dim &rhs);
  friend Dim operator*(const Dim &lhs, const Dim &rhs);
  friend Dim operator-(const Dim &dim) { return dim * -1; }
  friend Dim operator-(const Dim &lhs, const Dim &rhs) { return lhs + -rhs; }
  Dim &operator+=(const Dim &other) { return *this = *this + other; }
  Dim &operator*=(const Dim &other) { return *this = *this * other; }

  /// True if they are equal in every run. Two that are "unequal" may still be equal in some.
  friend bool operator==(const Dim &lhs, const Dim &rhs) { return (lhs - rhs).getConstant() == 0; }

private:
  static Dim decompose(mlir::Value index, int &budget);
  void addTerm(Term term);

  int64_t constantTerm = 0;
  llvm::SmallVector<Term, 1> terms;
};

using Shape = llvm::SmallVector<Dim, 4>;

Dim product(llvm::ArrayRef<Dim> dims);

/// The distance in elements between neighbours along each axis of a dense, row-major tensor.
Shape getStrides(llvm::ArrayRef<Dim> shape);

/// Fills the `kDynamic` places of `statics` from `dynamics`.
Shape getDims(llvm::ArrayRef<int64_t> statics, mlir::ValueRange dynamics = {});

/// The constants among `dims`, with `kDynamic` for the others.
llvm::SmallVector<int64_t> getStatics(llvm::ArrayRef<Dim> dims);

} // namespace ingot
