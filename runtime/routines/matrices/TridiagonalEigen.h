// The eigenvalues of a symmetric tridiagonal matrix, by QR steps with Wilkinson's shift. The steps
// and the signs of their rotations are those of TensorFlow, and so are the eigenvectors' signs.
#pragma once

#include <cstdint>

namespace ingot::runtime {

/// Rotates the matrix until it is diagonal, while basis * matrix * basis^T stays the same. Its
/// elements must be small enough to square.
template <typename Float>
struct TridiagonalEigen {
  /// Returns whether the iteration converged. The values then increase.
  bool run() const;

  int64_t size;
  Float *diagonal;
  Float *below;
  /// Column after column; null if the vectors are not wanted.
  Float *basis;
};

} // namespace ingot::runtime
