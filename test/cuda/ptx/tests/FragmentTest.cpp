// Runs the PTX that MLIR makes of Fragments.mlir, and compares it with plain products.
#include "test/cuda/ptx/Half.h"
#include "test/cuda/ptx/tests/Gpu.h"

#include <algorithm>
#include <random>

namespace ingot::ptx {
namespace {

using Matrix = std::vector<float>;

class Fragments : public Gpu {
protected:
  void SetUp() override { ASSERT_EQ(loadBuilt("Fragments.ptx"), ""); }

  /// Small enough that every sum is exact.
  Matrix randomMatrix(size_t size) {
    Matrix matrix(size);
    for (float &element : matrix)
      element = static_cast<int>(random() % 201) - 100;
    return matrix;
  }

  DeviceAddress uploadHalves(const Matrix &matrix) {
    std::vector<uint16_t> bits(matrix.size());
    std::ranges::transform(matrix, bits.begin(), Float16::narrow);
    return upload(bits);
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed): a test must repeat
  std::mt19937 random{1};
};

/// The first `rows` x 8 elements of a matrix, read with the given strides.
Matrix corner(const Matrix &matrix, size_t rows, size_t rowStride, size_t columnStride) {
  Matrix result(rows * 8);
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = matrix[i / 8 * rowStride + i % 8 * columnStride];
  return result;
}

void addAt(Matrix &sums, size_t start, const Matrix &addends) {
  for (size_t i = 0; i < addends.size(); ++i)
    sums[start + i] += addends[i];
}

TEST_F(Fragments, Halves) {
  Matrix a = randomMatrix(256), b = randomMatrix(256), c = randomMatrix(384);
  DeviceAddress results = upload(c);
  ASSERT_EQ(launch("halves", {}, {32}, {uploadHalves(a), uploadHalves(b), results}), "");
  addAt(c, 0, plainProduct(a, corner(b, 16, 16, 1), 16));
  addAt(c, 128, plainProduct(a, corner(b, 16, 1, 16), 16));
  addAt(c, 256, plainProduct(corner(a, 16, 16, 1), corner(b, 8, 16, 1), 8));
  EXPECT_EQ(download<float>(results), c);
}

TEST_F(Fragments, TensorFloatsIgnoreTheirLowBits) {
  Matrix a = randomMatrix(128), b = randomMatrix(128), c = randomMatrix(128);
  auto uploadWithNoise = [&](Matrix matrix) {
    for (float &element : matrix)
      element = std::bit_cast<float>(std::bit_cast<uint32_t>(element) | 0x1FFF);
    return upload(matrix);
  };
  DeviceAddress results = upload(c);
  ASSERT_EQ(launch("singles", {}, {32}, {uploadWithNoise(a), uploadWithNoise(b), results}), "");
  addAt(c, 0, plainProduct(a, corner(b, 8, 1, 8), 8));
  EXPECT_EQ(download<float>(results), c);
}

} // namespace
} // namespace ingot::ptx
