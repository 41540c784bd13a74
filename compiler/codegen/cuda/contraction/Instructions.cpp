#include "compiler/codegen/cuda/contraction/Instructions.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace ingot::gemm {

void copyAsync(GpuBuilder &b, Value target, Value source, int64_t bytes, Value exists) {
  constexpr unsigned globalMemory = 1;
  Type global = LLVM::LLVMPointerType::get(b.getContext(), globalMemory);
  if (source.getType() != global)
    source = LLVM::AddrSpaceCastOp::create(b, global, source);
  Value all = arith::ConstantIntOp::create(b, bytes, 32);
  Value none = arith::ConstantIntOp::create(b, 0, 32);
  // Narrower copies must pass through the first cache, where their neighbours then find the line.
  auto cache =
      bytes == gpuVectorBytes ? NVVM::LoadCacheModifierKind::CG : NVVM::LoadCacheModifierKind::CA;
  NVVM::CpAsyncOp::create(b, target, source, bytes, cache,
                          arith::SelectOp::create(b, exists, all, none));
}

void commitCopies(GpuBuilder &b) { NVVM::CpAsyncCommitGroupOp::create(b); }

void awaitCopies(GpuBuilder &b, int64_t pending) { NVVM::CpAsyncWaitGroupOp::create(b, pending); }

static Type getQuadruple(Type element) {
  return LLVM::LLVMStructType::getLiteral(element.getContext(), SmallVector<Type>(4, element));
}

static Values unpackQuadruple(GpuBuilder &b, Value quadruple) {
  Values elements;
  for (int64_t i : llvm::seq(4))
    elements.push_back(LLVM::ExtractValueOp::create(b, quadruple, i));
  return elements;
}

Values loadMatrices(GpuBuilder &b, Value address, bool transposes) {
  auto layout = transposes ? NVVM::MMALayout::col : NVVM::MMALayout::row;
  auto shape = NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8);
  return unpackQuadruple(b, NVVM::LdMatrixOp::create(b, getQuadruple(b.getI32Type()), address, 4,
                                                     layout, shape, NVVM::LdStMatrixEltType::B16));
}

Value roundToTf32(GpuBuilder &b, Value word) {
  Value number = LLVM::BitcastOp::create(b, b.getF32Type(), word);
  return NVVM::ConvertFloatToTF32Op::create(b, b.getI32Type(), number, NVVM::FPRoundingMode::RNA);
}

Values multiplyMatrices(GpuBuilder &b, Type type, ValueRange left, ValueRange right,
                        ValueRange sums) {
  auto asOperands = [&](ValueRange words) {
    Values operands(words);
    if (type.isF16())
      for (Value &operand : operands)
        operand = LLVM::BitcastOp::create(b, getVectorType(type, 2), operand);
    return operands;
  };
  Values leftOperands = asOperands(left);
  Values rightOperands = asOperands(right);
  NVVM::MMATypes kind = type.isF32()   ? NVVM::MMATypes::tf32
                        : type.isF16() ? NVVM::MMATypes::f16
                                       : NVVM::MMATypes::bf16;
  std::array<int64_t, 3> shape{16, 8, type.isF32() ? 8 : 16};
  return unpackQuadruple(
      b, NVVM::MmaOp::create(b, getQuadruple(b.getF32Type()), leftOperands, rightOperands, sums,
                             shape, std::nullopt, std::nullopt, std::array{kind, kind},
                             std::array{NVVM::MMALayout::row, NVVM::MMALayout::col}));
}

} // namespace ingot::gemm
