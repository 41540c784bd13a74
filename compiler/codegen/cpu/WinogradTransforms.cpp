#include "compiler/codegen/cpu/WinogradTransforms.h"

using namespace mlir;

namespace ingot {

constexpr int64_t filterSide = plan::Winograd::filterSide;

/// These points round about twice as much as a direct sum. The customary 1 and 2 do four times as
/// much, and ten times at worst.
static SmallVector<double> choosePoints(int64_t side) {
  if (side == 2)
    return {1};
  return {11.0 / 16, 3.0 / 2};
}

WinogradTransforms::WinogradTransforms(CodeBuilder &b, const plan::Winograd &winograd)
    : b(b), winograd(winograd), points(choosePoints(winograd.side)) {}

/// The product of `x^2 - p^2` for all other points `p`, by rising powers of `x^2`.
WinogradTransforms::Coefficients WinogradTransforms::getEvenPolynomial(double omittedPoint) const {
  Coefficients polynomial{1};
  for (double point : points) {
    if (point == omittedPoint)
      continue;
    polynomial.insert(polynomial.begin(), 0);
    for (size_t power = 0; power + 1 < polynomial.size(); ++power)
      polynomial[power] -= point * point * polynomial[power + 1];
  }
  return polynomial;
}

/// A value with a weight of 0 is left out, since it need not be finite.
Value WinogradTransforms::weigh(ArrayRef<Value> values, ArrayRef<double> weights) const {
  Value sum;
  for (auto [value, weight] : llvm::reverse(llvm::zip_equal(values, weights))) {
    if (weight == 0)
      continue;
    Value factor = b.number(value.getType(), weight);
    sum = sum ? b.multiplyAdd(value, factor, sum) : arith::MulFOp::create(b, value, factor);
  }
  return sum;
}

static Values pickEvery(size_t step, size_t first, size_t count, ArrayRef<Value> values) {
  return llvm::map_to_vector(llvm::seq(count), [&](size_t i) { return values[first + i * step]; });
}

/// Transforms each column of a square, and then each row.
static Values applyBothWays(ArrayRef<Value> square, size_t side,
                            function_ref<Values(ArrayRef<Value>)> transform) {
  Values columns;
  for (size_t column = 0; column < side; ++column)
    columns.append(transform(pickEvery(side, column, side, square)));
  size_t rows = columns.size() / side;
  Values result;
  for (size_t row = 0; row < rows; ++row)
    result.append(transform(pickEvery(rows, row, side, columns)));
  return result;
}

Values WinogradTransforms::transformImage(ArrayRef<Value> pixels) const {
  return applyBothWays(pixels, winograd.getSpan(), [&](ArrayRef<Value> line) {
    auto weighFrom = [&](size_t first, double omittedPoint) {
      Coefficients polynomial = getEvenPolynomial(omittedPoint);
      return weigh(pickEvery(2, first, polynomial.size(), line), polynomial);
    };
    Values result{weighFrom(0, 0)};
    for (double point : points) {
      Values parts{weighFrom(1, point), weighFrom(2, point)};
      result.append({weigh(parts, {point, 1}), weigh(parts, {-point, 1})});
    }
    result.push_back(weighFrom(1, 0));
    return result;
  });
}

/// The filter's value at each point, over that of the point's polynomial in `transformImage`.
std::vector<WinogradTransforms::Coefficients> WinogradTransforms::getFilterMatrix() const {
  std::vector<Coefficients> matrix{{1 / getEvenPolynomial(0).front(), 0, 0}};
  for (double point : points) {
    double square = point * point;
    double divisor = 0;
    for (Coefficients polynomial = getEvenPolynomial(point);
         double term : llvm::reverse(polynomial))
      divisor = divisor * square + 2 * square * term;
    for (double sign : {1, -1})
      matrix.push_back({1 / divisor, sign * point / divisor, square / divisor});
  }
  matrix.push_back({0, 0, 1});
  return matrix;
}

Values WinogradTransforms::transformFilter(ArrayRef<Value> taps) const {
  std::vector<Coefficients> matrix = getFilterMatrix();
  return applyBothWays(taps, filterSide, [&](ArrayRef<Value> line) -> Values {
    return llvm::map_to_vector(matrix, [&](const Coefficients &row) { return weigh(line, row); });
  });
}

Values WinogradTransforms::recoverResults(ArrayRef<Value> products) const {
  return applyBothWays(products, winograd.getSpan(), [&](ArrayRef<Value> line) {
    // Even powers take the sum of each pair, and odd ones the difference.
    std::array<Values, 2> pairs;
    for (size_t first = 1; first + 1 < line.size(); first += 2) {
      pairs[0].push_back(arith::AddFOp::create(b, line[first], line[first + 1]));
      pairs[1].push_back(arith::SubFOp::create(b, line[first], line[first + 1]));
    }
    Values result;
    Coefficients powers(points.size(), 1);
    for (int64_t power = 0; power < winograd.side; ++power) {
      Values terms = pairs[power % 2];
      Coefficients weights = powers;
      if (power == 0 || power + 1 == winograd.side) {
        terms.push_back(power == 0 ? line.front() : line.back());
        weights.push_back(1);
      }
      result.push_back(weigh(terms, weights));
      for (auto [own, point] : llvm::zip_equal(powers, points))
        own *= point;
    }
    return result;
  });
}

template <typename Number>
DenseElementsAttr WinogradTransforms::transformConstantFilter(int64_t panelColumns) const {
  std::vector<Coefficients> matrix = getFilterMatrix();
  int64_t inputs = winograd.inputs;
  int64_t outputs = winograd.outputs;
  int64_t span = winograd.getSpan();
  auto type = RankedTensorType::get(
      {llvm::divideCeilSigned(outputs, panelColumns), span * span, inputs, panelColumns},
      winograd.filter.type);
  const Number *filter =
      reinterpret_cast<const Number *>(winograd.constantFilter.getRawData().data()) +
      winograd.filter.index.offset.getConstantTerm();

  std::vector<Number> result(type.getNumElements());
  std::vector<double> sums(outputs);
  for (int64_t input = 0; input < inputs; ++input) {
    for (int64_t point = 0; point < span * span; ++point) {
      llvm::fill(sums, 0);
      for (int64_t tap = 0; tap < filterSide * filterSide; ++tap) {
        double weight =
            matrix[point / span][tap / filterSide] * matrix[point % span][tap % filterSide];
        const Number *row = filter + (tap * inputs + input) * outputs;
        for (int64_t output = 0; weight != 0 && output < outputs; ++output)
          sums[output] += weight * row[output];
      }
      for (int64_t first = 0; first < outputs; first += panelColumns)
        std::copy_n(
            &sums[first], std::min(panelColumns, outputs - first),
            &result[first * span * span * inputs + (point * inputs + input) * panelColumns]);
    }
  }
  return DenseElementsAttr::get(type, ArrayRef(result));
}

DenseElementsAttr WinogradTransforms::transformConstantFilter(int64_t panelColumns) const {
  return winograd.filter.type.isF32() ? transformConstantFilter<float>(panelColumns)
                                      : transformConstantFilter<double>(panelColumns);
}

} // namespace ingot
