#include "compiler/codegen/body/Philox.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

constexpr int rounds = 10;
constexpr std::array<uint32_t, 2> multipliers{0xD2511F53, 0xCD9E8D57};
constexpr std::array<uint32_t, 2> keyIncrements{0x9E3779B9, 0xBB67AE85};

/// The low and the high 32 bits.
static std::array<Value, 2> splitWords(CodeBuilder &b, Value wide) {
  Type words = getVectorType(b.getI32Type(), countLanes(wide));
  Value low = arith::TruncIOp::create(b, words, wide);
  Value upper = arith::ShRUIOp::create(b, wide, b.number(wide.getType(), 32));
  return {low, arith::TruncIOp::create(b, words, upper)};
}

static Value testBit(CodeBuilder &b, Value word, int bit) {
  Value masked = arith::AndIOp::create(b, word, b.number(word.getType(), 1 << bit));
  return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, masked, b.number(word.getType(), 0));
}

static std::array<Value, wordsPerRandomBlock> emitBlock(CodeBuilder &b, const PhiloxStream &stream,
                                                        Value block) {
  int64_t lanes = countLanes(block);
  Type wide = block.getType();
  Value low = arith::AddIOp::create(b, b.splat(stream.counterLow, lanes), block);
  Value overflows = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, low, block);
  Value carry = arith::ExtUIOp::create(b, wide, overflows);
  Value high = arith::AddIOp::create(b, b.splat(stream.counterHigh, lanes), carry);

  auto [x0, x1] = splitWords(b, low);
  auto [x2, x3] = splitWords(b, high);
  std::array<Value, 2> keys = splitWords(b, stream.key);
  Type words = x0.getType();
  auto mix = [&](Value product, Value word, Value roundKey) -> Value {
    Value mixed = arith::XOrIOp::create(b, product, word);
    return arith::XOrIOp::create(b, mixed, b.splat(roundKey, lanes));
  };
  for (int round = 0; round < rounds; ++round) {
    auto first = arith::MulUIExtendedOp::create(b, x0, b.number(words, multipliers[0]));
    auto second = arith::MulUIExtendedOp::create(b, x2, b.number(words, multipliers[1]));
    x0 = mix(second.getHigh(), x1, keys[0]);
    x1 = second.getLow();
    x2 = mix(first.getHigh(), x3, keys[1]);
    x3 = first.getLow();
    for (auto [half, increment] : llvm::zip_equal(keys, keyIncrements))
      half = arith::AddIOp::create(b, half, b.number(half.getType(), increment));
  }
  return {x0, x1, x2, x3};
}

Value emitRandomWords(CodeBuilder &b, const PhiloxStream &stream, Value position) {
  Value block = arith::ShRUIOp::create(b, position, b.number(position.getType(), 2));
  auto [x0, x1, x2, x3] = emitBlock(b, stream, block);
  Value word = arith::TruncIOp::create(b, x0.getType(), position);
  Value isOdd = testBit(b, word, 0);
  Value ofFirstPair = arith::SelectOp::create(b, isOdd, x1, x0);
  Value ofSecondPair = arith::SelectOp::create(b, isOdd, x3, x2);
  return arith::SelectOp::create(b, testBit(b, word, 1), ofSecondPair, ofFirstPair);
}

Value emitRandomBlocks(CodeBuilder &b, const PhiloxStream &stream, const Dim &first,
                       int64_t count) {
  auto words = emitBlock(b, stream, b.ramp(b.getI64Type(), first, 1, count));
  if (count == 1)
    return b.fromLanes(wordsPerRandomBlock, [&](int64_t lane) { return words[lane]; });
  auto [x0, x1, x2, x3] = words;
  Value even = vector::InterleaveOp::create(b, x0, x2);
  return vector::InterleaveOp::create(b, even, vector::InterleaveOp::create(b, x1, x3));
}

} // namespace ingot
