#include "compiler/codegen/cpu/SparseTerms.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

double estimateTermCycles(int64_t sums) {
  constexpr double multiplyAddLatency = 4;
  return std::max(static_cast<double>(sums + 1) / 2, multiplyAddLatency);
}

static Dim toSize(CodeBuilder &b, Value integer) {
  return Dim(arith::IndexCastUIOp::create(b, b.getIndexType(), integer));
}

Value isNonZero(CodeBuilder &b, Value factors) {
  return arith::CmpFOp::create(b, arith::CmpFPredicate::UNE, factors,
                               b.number(factors.getType(), 0));
}

Value toWord(CodeBuilder &b, Value conditions) {
  int64_t lanes = countLanes(conditions);
  Value bits =
      lanes == 1 ? conditions : LLVM::BitcastOp::create(b, b.getIntegerType(lanes), conditions);
  return lanes == termsPerWord ? bits : arith::ExtUIOp::create(b, b.getI64Type(), bits);
}

Values addSparseTerms(CodeBuilder &b, Value word, ValueRange sums, ArrayRef<int64_t> offsets,
                      function_ref<SparseTerm(const Dim &)> getTerm) {
  Values initial(sums);
  initial.push_back(word);
  Dim terms = toSize(b, LLVM::CtPopOp::create(b, word));
  Values last = b.loop(0, terms, 1, initial, [&](const Dim &, ValueRange carried) {
    Value rest = carried.back();
    Value bit =
        LLVM::CountTrailingZerosOp::create(b, rest.getType(), rest, /*is_zero_poison=*/true);
    auto [factor, row] = getTerm(toSize(b, bit));
    Values next;
    for (auto [offset, sum] : llvm::zip_equal(offsets, carried.drop_back()))
      next.push_back(
          b.multiplyAdd(factor, b.load(row, factor.getType(), offset, countLanes(sum)), sum));
    Value below = arith::SubIOp::create(b, rest, b.number(rest.getType(), 1));
    next.push_back(arith::AndIOp::create(b, rest, below));
    return next;
  });
  last.pop_back();
  return last;
}

void addToMemory(CodeBuilder &b, Value sum, Value base, const Dim &position, int64_t lanes) {
  if (lanes == 1)
    sum = b.getLane(sum, 0);
  else if (lanes < countLanes(sum))
    sum = vector::ShuffleOp::create(b, sum, sum, llvm::to_vector(llvm::seq(lanes)));
  Value old = b.load(base, getElementTypeOrSelf(sum), position, lanes);
  b.store(arith::AddFOp::create(b, old, sum), base, position);
}

Dim loadSize(CodeBuilder &b, Value base, Type type, const Dim &position) {
  return toSize(b, b.load(base, type, position));
}

} // namespace ingot
