// `ldmatrix` and `mma.sync`. In every fragment, lane 4g + t holds part t of row g of an 8-row
// matrix, or for the second factor part t of column g. A part is one register: two 16-bit elements,
// or one tf32 element. An accumulator's part is two registers.
#include "test/cuda/ptx/Block.h"
#include "test/cuda/ptx/Half.h"
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Opcodes.h"

#include <algorithm>
#include <iterator>

namespace ingot::ptx {
namespace {

void requireWholeWarp(Mask lanes) {
  if (lanes != allLanes)
    throw Fault{firstLane(lanes),
                "divergent warp operation: it needs all 32 lanes, and has " + hexadecimal(lanes)};
}

/// Lane 8m + r gives the address of row r of matrix m, which goes to operand m.
template <unsigned Count, bool Transposes>
void loadMatrices(Warp &warp, const Instruction &instruction, Mask lanes) {
  requireWholeWarp(lanes);
  Access access(warp, instruction, instruction.operands[Count], instruction.immediate,
                allLanes >> (warpSize - 8 * Count), 16, AccessKind::Read);
  Parts parts;
  warp.block.transfer(access, instruction.space, parts);
  const auto *matrices = reinterpret_cast<const uint16_t (*)[8][8]>(&parts);
  for (unsigned matrix = 0; matrix < Count; ++matrix) {
    uint16_t elements[8][8];
    for (unsigned row = 0; row < 8; ++row)
      for (unsigned column = 0; column < 8; ++column)
        elements[row][column] =
            Transposes ? matrices[matrix][column][row] : matrices[matrix][row][column];
    std::memcpy(warp.lanesAt<uint32_t>(instruction.operands[matrix]), elements, sizeof elements);
  }
}

/// The elements of one register of every lane, as 8 rows of `width`.
template <class Format>
struct Tile {
  static constexpr unsigned width = 8;
  float elements[8 * width];

  void load(const uint32_t *words) {
    const auto *halves = reinterpret_cast<const uint16_t *>(words);
    for (unsigned i = 0; i < 8 * width; ++i)
      elements[i] = Format::widen(halves[i]);
  }
};

struct TensorFloat32;

template <>
struct Tile<TensorFloat32> {
  static constexpr unsigned width = 4;
  float elements[8 * width];

  /// Tensor cores ignore the low 13 bits.
  void load(const uint32_t *words) {
    for (unsigned i = 0; i < 8 * width; ++i)
      elements[i] = fromWord<float>(words[i] & 0xFFFFE000);
  }
};

using Row = float __attribute__((vector_size(8 * sizeof(float))));

/// Adds a * transpose(b) to 8 rows.
template <class Format>
void accumulate(Row *sums, const Tile<Format> &a, const Row *columnsOfB) {
  for (unsigned k = 0; k < a.width; ++k)
    for (unsigned row = 0; row < 8; ++row)
      sums[row] += a.elements[row * a.width + k] * columnsOfB[k];
}

/// The operands are D, A, B and C. The registers of A alternate between its upper and lower 8 rows,
/// and each two of them, like each one of B, take the next step along K. The products are exact, as
/// on a GPU; the order and the rounding of their sum are not specified.
template <class Format, unsigned Steps>
void multiply(Warp &warp, const Instruction &instruction, Mask lanes) {
  requireWholeWarp(lanes);
  const Location *d = instruction.operands.data(), *a = d + 4, *b = a + 2 * Steps, *c = b + Steps;
  Row sums[2][8] = {};
  for (unsigned step = 0; step < Steps; ++step) {
    Tile<Format> tile;
    tile.load(warp.lanesAt<uint32_t>(b[step]));
    Row columnsOfB[tile.width];
    for (unsigned k = 0; k < tile.width; ++k)
      for (unsigned column = 0; column < 8; ++column)
        columnsOfB[k][column] = tile.elements[column * tile.width + k];
    for (unsigned half = 0; half < 2; ++half) {
      tile.load(warp.lanesAt<uint32_t>(a[2 * step + half]));
      accumulate(sums[half], tile, columnsOfB);
    }
  }
  const auto *products = reinterpret_cast<const float (*)[2 * warpSize]>(sums);
  alignas(64) PerLane<uint32_t> results[4];
  for (unsigned half = 0; half < 2; ++half) {
    Lanes<float> even(warp, c[2 * half]), odd(warp, c[2 * half + 1]);
#pragma clang loop unroll(disable)
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      results[2 * half][lane] = toWord(even[lane] + products[half][2 * lane]);
      results[2 * half + 1][lane] = toWord(odd[lane] + products[half][2 * lane + 1]);
    }
  }
  for (unsigned i = 0; i < 4; ++i)
    warp.set(d[i], results[i], allLanes);
}

void waitForWholeWarp(Statement &statement) {
  statement.require("sync");
  statement.require("aligned");
  statement.builder.makeCollective(statement.builder.constant(Shape::Narrow, allLanes));
}

void translateLoad(Statement &statement) {
  static constexpr Handler handlers[3][2] = {{loadMatrices<1, false>, loadMatrices<1, true>},
                                             {loadMatrices<2, false>, loadMatrices<2, true>},
                                             {loadMatrices<4, false>, loadMatrices<4, true>}};
  statement.require("m8n8");
  statement.require("b16");
  statement.expectOperands(2);
  size_t shift = statement.requireOneOf({"x1", "x2", "x4"});
  bool isShared = statement.takeOneOf({"shared", "shared::cta"}).has_value();
  AddressOperand address = statement.address(1, isShared ? Space::Shared : Space::Generic);
  Instruction &instruction =
      statement.emit(handlers[shift][statement.take("trans")],
                     statement.results(0, b32, size_t{1} << shift), std::span(&address.base, 1));
  // A generic address must lie in shared memory too.
  instruction.immediate =
      address.offset - (address.space == Space::Generic ? windowOf(Space::Shared) : 0);
  instruction.space = Space::Shared;
  waitForWholeWarp(statement);
}

template <class Format>
Handler multiplication(size_t steps) {
  return steps == 1 ? multiply<Format, 1> : multiply<Format, 2>;
}

void translateMultiply(Statement &statement) {
  statement.require("row");
  statement.require("col");
  statement.expectOperands(4);
  Type result = statement.takeType(), factor = statement.takeType();
  if (result != f32 || statement.takeType() != factor || statement.takeType() != f32)
    statement.failUnsupported();
  size_t steps =
      1 + (factor.kind == Type::TensorFloat ? statement.requireOneOf({"m16n8k4", "m16n8k8"})
                                            : statement.requireOneOf({"m16n8k8", "m16n8k16"}));
  Handler handler = nullptr;
  if (factor.kind == Type::TensorFloat)
    handler = multiplication<TensorFloat32>(steps);
  else if (factor.isHalf() && !factor.isPair)
    handler = factor.kind == Type::Float ? multiplication<Float16>(steps)
                                         : multiplication<BrainFloat16>(steps);

  std::vector<Value> sources = statement.sources(1, b32, 2 * steps);
  std::ranges::copy(statement.sources(2, b32, steps), std::back_inserter(sources));
  std::ranges::copy(statement.sources(3, f32, 4), std::back_inserter(sources));
  statement.emit(handler, statement.results(0, f32, 4), sources);
  waitForWholeWarp(statement);
}

} // namespace

std::span<const Opcode> matrixOpcodes() {
  static constexpr Opcode opcodes[] = {{"ldmatrix", translateLoad}, {"mma", translateMultiply}};
  return opcodes;
}

} // namespace ingot::ptx
