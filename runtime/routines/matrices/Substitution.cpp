#include "runtime/routines/matrices/Substitution.h"

#include "runtime/routines/matrices/WideVectors.h"

// A product and a sum may be one instruction.
#pragma clang fp contract(on)

namespace ingot::runtime {
namespace {

/// An upper triangle is a lower one that is read backwards, so `Step` is 1 or -1.
template <typename Float, int64_t Step>
struct Substitution {
  using Vector [[gnu::vector_size(sizeof(PanelRow<Float>)), gnu::may_alias]] = Float;

  [[gnu::always_inline]] Float getFactor(int64_t row, int64_t column) const {
    return corner[Step * (row * size + column)];
  }
  [[gnu::always_inline]] Vector &getRow(int64_t row) const {
    return *reinterpret_cast<Vector *>(firstRow + Step * row);
  }

  /// Keeps `Rows` rows in registers while it takes all the earlier ones from them.
  template <int64_t Rows>
  [[gnu::always_inline]] void solveRows(int64_t first) const {
    Vector rest[Rows];
#pragma unroll
    for (int64_t row = 0; row < Rows; ++row)
      rest[row] = getRow(first + row);
    for (int64_t known = 0; known < first; ++known) {
#pragma unroll
      for (int64_t row = 0; row < Rows; ++row)
        rest[row] -= getFactor(first + row, known) * getRow(known);
    }
#pragma unroll
    for (int64_t row = 0; row < Rows; ++row) {
#pragma unroll
      for (int64_t known = 0; known < row; ++known)
        rest[row] -= getFactor(first + row, first + known) * rest[known];
      if (!hasUnitDiagonal)
        rest[row] /= getFactor(first + row, first + row);
      getRow(first + row) = rest[row];
    }
  }

  void solve() const {
    runWithWidestVectors([&](auto isWide) __attribute__((always_inline)) {
      // Twelve registers.
      constexpr int64_t rows = decltype(isWide)::value ? 6 : 3;
      int64_t first = 0;
      for (; first < size % rows; ++first)
        solveRows<1>(first);
      for (; first < size; first += rows)
        solveRows<rows>(first);
    });
  }

  const Float *corner;
  int64_t size;
  bool hasUnitDiagonal;
  PanelRow<Float> *firstRow;
};

} // namespace

template <typename Float>
void substitute(const Float *matrix, int64_t size, Triangle triangle, PanelRow<Float> *panel) {
  if (triangle == Triangle::Upper)
    Substitution<Float, -1>{matrix + size * size - 1, size, false, panel + size - 1}.solve();
  else
    Substitution<Float, 1>{matrix, size, triangle == Triangle::UnitLower, panel}.solve();
}

template void substitute(const float *, int64_t, Triangle, PanelRow<float> *);
template void substitute(const double *, int64_t, Triangle, PanelRow<double> *);

} // namespace ingot::runtime
