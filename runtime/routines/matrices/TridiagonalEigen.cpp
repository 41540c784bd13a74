#include "runtime/routines/matrices/TridiagonalEigen.h"

#include "runtime/routines/matrices/WideVectors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace ingot::runtime {
namespace {

template <typename Float>
class Iteration : TridiagonalEigen<Float> {
public:
  explicit Iteration(const TridiagonalEigen<Float> &problem) : TridiagonalEigen<Float>(problem) {}

  [[gnu::always_inline]] bool converge() const {
    constexpr int64_t stepsPerValue = 30;
    int64_t stepsLeft = stepsPerValue * size;
    for (int64_t first = 0, last = size - 1;;) {
      dropNegligible(first, last);
      while (last > 0 && below[last - 1] == 0)
        --last;
      if (last == 0)
        return true;
      if (stepsLeft-- == 0)
        return false;
      first = last - 1;
      while (first > 0 && below[first - 1] != 0)
        --first;
      step(first, last);
    }
  }

  void sort() const {
    for (int64_t place = 0; place < size; ++place) {
      int64_t least = std::min_element(diagonal + place, diagonal + size) - diagonal;
      std::swap(diagonal[place], diagonal[least]);
      if (basis && least != place)
        std::swap_ranges(getColumn(place), getColumn(place + 1), getColumn(least));
    }
  }

private:
  using TridiagonalEigen<Float>::size;
  using TridiagonalEigen<Float>::diagonal;
  using TridiagonalEigen<Float>::below;
  using TridiagonalEigen<Float>::basis;
  using Limits = std::numeric_limits<Float>;
  /// Narrower registers take it in parts, with the same results.
  using Vector [[gnu::vector_size(32)]] = Float;
  static constexpr int64_t lanes = sizeof(Vector) / sizeof(Float);
  /// Below this, a sum of squares may have lost terms.
  static constexpr Float leastSquare = Limits::min() / (Limits::epsilon() * Limits::epsilon());

  struct Rotation {
    Float cosine;
    Float sine;
  };

  Float *getColumn(int64_t column) const { return basis + column * size; }

  void dropNegligible(int64_t first, int64_t last) const {
    for (int64_t at = first; at < last; ++at) {
      Float ratio = below[at] / Limits::epsilon();
      bool isNegligible = std::abs(below[at]) < Limits::min() ||
                          ratio * ratio <= std::abs(diagonal[at]) + std::abs(diagonal[at + 1]);
      if (isNegligible)
        below[at] = 0;
    }
  }

  /// Of the last 2 by 2 block, the eigenvalue nearer to its last element.
  Float getShift(int64_t last) const {
    Float half = (diagonal[last - 1] - diagonal[last]) / 2;
    Float coupling = below[last - 1];
    if (half == 0)
      return diagonal[last] - std::abs(coupling);
    Float distance = half + std::copysign(std::hypot(half, coupling), half);
    return diagonal[last] - coupling * (coupling / distance);
  }

  template <typename Part>
  [[gnu::always_inline]] static void rotatePart(Float *left, Float *right, Rotation turn) {
    Part x;
    Part y;
    std::memcpy(&x, left, sizeof x);
    std::memcpy(&y, right, sizeof y);
    Part newX = turn.cosine * x + turn.sine * y;
    Part newY = turn.cosine * y - turn.sine * x;
    std::memcpy(left, &newX, sizeof x);
    std::memcpy(right, &newY, sizeof y);
  }

  [[gnu::always_inline]] void rotateBasis(int64_t column, Rotation turn) const {
    int64_t rows = basis ? size : 0;
    Float *left = basis + column * rows;
    int64_t row = 0;
    for (; row + lanes <= rows; row += lanes)
      rotatePart<Vector>(left + row, left + rows + row, turn);
    for (; row < rows; ++row)
      rotatePart<Float>(left + row, left + rows + row, turn);
  }

  /// The shifted first rotation leaves a stray element, which the others chase off the end. Each
  /// rotation waits for the one before, so as little as possible waits for the square root.
  [[gnu::always_inline]] void step(int64_t first, int64_t last) const {
    Float upper = diagonal[first];
    Float coupling = below[first];
    Float kept = upper - getShift(last);
    Float stray = coupling;
    Rotation pending = {1, 0};
    int64_t at = first;
    for (; at < last && stray != 0; ++at) {
      Float scale = 1;
      Float x = kept;
      Float y = stray;
      Float square = x * x + y * y;
      if (square < leastSquare) [[unlikely]] {
        scale = std::max(std::abs(x), std::abs(y));
        x /= scale;
        y /= scale;
        square = x * x + y * y;
      }
      Float inverseSquare = 1 / square;
      Float length = std::sqrt(square);
      Float cosine = x * inverseSquare * length;
      Float sine = y * inverseSquare * length;
      if (at > first)
        below[at - 1] = length * scale;

      // What one element of the diagonal gains, the other loses.
      Float gap = diagonal[at + 1] - upper;
      Float moved = (y * y * gap + 2 * x * y * coupling) * inverseSquare;
      kept = (x * y * gap + (x - y) * (x + y) * coupling) * inverseSquare;
      diagonal[at] = upper + moved;
      upper = diagonal[at + 1] - moved;
      Float next = at + 1 < last ? below[at + 1] : 0;
      stray = sine * next;
      coupling = cosine * next;
      // One rotation behind, this fills the time in which the square root is found.
      if (at > first)
        rotateBasis(at - 1, pending);
      pending = {cosine, sine};
    }
    rotateBasis(at - 1, pending);
    diagonal[at] = upper;
    below[at - 1] = kept;
    if (at < last)
      below[at] = coupling;
  }
};

} // namespace

template <typename Float>
bool TridiagonalEigen<Float>::run() const {
  return runWithWidestVectors([&](auto) __attribute__((always_inline)) {
    Iteration<Float> iteration(*this);
    if (!iteration.converge())
      return false;
    iteration.sort();
    return true;
  });
}

template struct TridiagonalEigen<float>;
template struct TridiagonalEigen<double>;

} // namespace ingot::runtime
