// Runs the PTX that nvcc makes of Kernels.cu, and compares it with the host.
#include "test/cuda/ptx/Half.h"
#include "test/cuda/ptx/tests/Gpu.h"
#include "test/cuda/ptx/tests/Portable.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

namespace ingot::ptx {
namespace {

class Nvcc : public Gpu {
protected:
  void SetUp() override { ASSERT_EQ(loadBuilt("Kernels.ptx"), ""); }

  template <class T>
  std::vector<T> smallIntegers(size_t count) {
    std::vector<T> values(count);
    for (T &value : values)
      value = static_cast<int>(random() % 21) - 10;
    return values;
  }

  /// Special values, then numbers of either sign and of sizes from tiny to huge.
  template <class T>
  std::vector<T> awkwardFloats(size_t count) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values = {
        0, 1, -1, 2, Limits::infinity(), Limits::quiet_NaN(), Limits::max(), Limits::denorm_min()};
    while (values.size() < count) {
      int range = values.size() % 4 == 0 ? 80 : 4;
      values.push_back(std::ldexp(std::uniform_real_distribution<T>(-1, 1)(random),
                                  std::uniform_int_distribution(-range, range)(random)));
    }
    std::ranges::shuffle(values, random);
    return values;
  }

  /// CUDA's manual promises these functions to within 5 units in the last place.
  template <class T>
  void checkMath(std::string_view kernel) {
    std::vector<T> x = awkwardFloats<T>(2000), y = awkwardFloats<T>(2000);
    DeviceAddress results = memory.allocate(x.size() * mathFunctionCount * sizeof(T));
    ASSERT_EQ(launch(kernel, {20}, {100}, {upload(x), upload(y), results}), "");
    std::vector<T> actual = download<T>(results);
    for (size_t i = 0; i < x.size(); ++i) {
      long double exact[mathFunctionCount];
      computeMath<long double>(x[i], y[i], exact);
      for (int function = 0; function < mathFunctionCount; ++function) {
        T got = actual[i * mathFunctionCount + function], expected = exact[function];
        T unit = std::abs(expected - std::nextafter(expected, T{0})) +
                 std::numeric_limits<T>::denorm_min();
        bool isSame = got == expected || (std::isnan(got) && std::isnan(expected));
        ASSERT_TRUE(isSame || (std::isfinite(expected) && std::abs(got - expected) <= 5 * unit))
            << "function " << function << " of " << x[i] << ", " << y[i] << ": " << got << " for "
            << expected;
      }
    }
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed): a test must repeat
  std::mt19937_64 random{1};
};

TEST_F(Nvcc, SingleMath) { checkMath<float>("singleMath"); }

TEST_F(Nvcc, DoubleMath) { checkMath<double>("doubleMath"); }

TEST_F(Nvcc, Integers) {
  std::vector<uint64_t> a(1000), b(1000), expected(1000);
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = random() >> i % 64;
    b[i] = random() >> i % 61;
    expected[i] = mixIntegers(a[i], b[i]);
  }
  DeviceAddress results = memory.allocate(8 * a.size());
  ASSERT_EQ(launch("integers", {10}, {100}, {upload(a), upload(b), results}), "");
  EXPECT_EQ(download<uint64_t>(results), expected);
}

TEST_F(Nvcc, Halves) {
  std::vector<float> x = smallIntegers<float>(128), expected;
  for (size_t i = 0; i < 2 * x.size(); ++i) {
    float value = x[i / 4 * 2 + i % 2];
    expected.push_back(value * value + value);
  }
  DeviceAddress results = memory.allocate(4 * expected.size());
  ASSERT_EQ(launch("halves", {}, {64}, {upload(x), results}), "");
  EXPECT_EQ(download<float>(results), expected);
}

TEST_F(Nvcc, SumFinishedByTheLastBlock) {
  std::vector<int> values = smallIntegers<int>(5001);
  DeviceAddress total = memory.allocate(4);
  ASSERT_EQ(
      launch("sum", {7}, {128}, {upload(values), values.size(), memory.allocate(28), data, total}),
      "");
  EXPECT_EQ(download<int>(total)[0], std::accumulate(values.begin(), values.end(), 0));
}

TEST_F(Nvcc, Sort) {
  std::vector<int> values = smallIntegers<int>(256);
  DeviceAddress sorted = upload(values);
  options.dynamicSharedBytes = 4 * values.size();
  ASSERT_EQ(launch("sort", {}, {256}, {sorted}), "");
  std::ranges::sort(values);
  EXPECT_EQ(download<int>(sorted), values);
}

TEST_F(Nvcc, BrainFloatProduct) {
  std::vector<float> a = smallIntegers<float>(16 * 16), b = smallIntegers<float>(16 * 8);
  auto uploadNarrow = [&](const std::vector<float> &values) {
    std::vector<uint16_t> bits(values.size());
    std::ranges::transform(values, bits.begin(), BrainFloat16::narrow);
    return upload(bits);
  };
  DeviceAddress c = memory.allocate(16 * 8 * 4);
  ASSERT_EQ(launch("brainProduct", {}, {32}, {uploadNarrow(a), uploadNarrow(b), c}), "");
  EXPECT_EQ(download<float>(c), plainProduct(a, b, 16));
}

} // namespace
} // namespace ingot::ptx
