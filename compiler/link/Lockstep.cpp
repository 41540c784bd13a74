#include "compiler/link/Lockstep.h"

#include "compiler/link/Target.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace ingot {

/// With more, the scheduler interleaves by itself.
constexpr int fewRegisters = 16;
constexpr unsigned mostRegistersInStep = 4;

/// Whether `value` is computed in the block where a step of Horner's rule multiplies it.
static bool isFactorOfStep(Instruction &value) {
  using namespace PatternMatch;
  if (!isa<BinaryOperator, IntrinsicInst>(value))
    return false;
  return any_of(value.users(), [&](User *user) {
    return match(user, m_Intrinsic<Intrinsic::fmuladd>(m_Value(), m_Value(), m_Constant())) &&
           cast<Instruction>(user)->getParent() == value.getParent();
  });
}

/// Passes the registers of `value` through one empty piece of assembly, which waits for them all.
static void join(Instruction &value, unsigned registers) {
  SmallVector<Use *> uses(make_pointer_range(value.uses()));
  IRBuilder<> b(value.getNextNode());
  unsigned lanes = cast<FixedVectorType>(value.getType())->getNumElements() / registers;
  SmallVector<Value *> parts;
  std::string outputs;
  std::string inputs;
  for (unsigned part = 0; part < registers; ++part) {
    parts.push_back(b.CreateShuffleVector(&value, createSequentialMask(part * lanes, lanes, 0)));
    outputs += part == 0 ? "=x" : ",=x";
    inputs += "," + std::to_string(part);
  }

  SmallVector<Type *> types(registers, parts.front()->getType());
  auto *type = FunctionType::get(StructType::get(b.getContext(), types), types, /*isVarArg=*/false);
  CallInst *call =
      b.CreateCall(InlineAsm::get(type, "", outputs + inputs, /*hasSideEffects=*/false), parts);
  call->setDoesNotAccessMemory();
  for (unsigned part = 0; part < registers; ++part)
    parts[part] = b.CreateExtractValue(call, part);
  Value *joined = concatenateVectors(b, parts);
  for (Use *use : uses)
    use->set(joined);
}

void keepPolynomialsInStep(Module &module, const Target &target) {
  if (target.vectorRegisterCount() > fewRegisters)
    return;
  unsigned registerBits = 8 * target.vectorBytes();
  for (Function &function : module) {
    for (Instruction &value : make_early_inc_range(instructions(function))) {
      unsigned bits = value.getType()->getPrimitiveSizeInBits();
      unsigned registers = bits % registerBits == 0 ? bits / registerBits : 0;
      if (registers > 1 && registers <= mostRegistersInStep && isFactorOfStep(value))
        join(value, registers);
    }
  }
}

} // namespace ingot
