#include "compiler/codegen/cuda/Guard.h"

#include "compiler/codegen/body/Elementwise.h"
#include "runtime/gpu/Interface.h"

using namespace mlir;

namespace ingot {

static_assert(offsetof(IngotGpuErrorRecord, failed) == 0);
static_assert(IngotGpuValueBytes <= plan::threadsPerBlock, "each thread copies one byte");

Value getGpuBuffer(Value value) {
  auto tensor = value.getDefiningOp<plan::TensorOp>();
  return tensor && plan::isOnGpu(tensor.getBuffer()) ? tensor.getBuffer() : Value();
}

Value emitNothingFailed(const GpuKernelContext &context) {
  GpuBuilder &b = context.b;
  Value failed = b.load(context.errorRecord, b.getI64Type(), 0);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, failed, b.number(b.getI64Type(), 0));
}

Value deferGuard(GpuBuilder &host, plan::GuardOp guard) {
  CheckOp check = guard.getCheck();
  OpBuilder &b = host;
  return plan::DeferOp::create(b, check.getLoc(), b.getI64Type(), check.getStatusAttr(),
                               check.getMessageAttr(), check.getValues());
}

static void recordValues(const GpuKernelContext &context, CheckOp check) {
  GpuBuilder &b = context.b;
  int64_t row = 0;
  for (Value value : check.getValues()) {
    Value buffer = getGpuBuffer(value);
    if (!buffer || row == IngotGpuValueCount)
      continue;
    Dim start = int64_t{offsetof(IngotGpuErrorRecord, values)} + row++ * IngotGpuValueBytes;
    Dim bytes = product(b.getShape(value)) * plan::getElementBytes(getElementTypeOrSelf(value));
    Dim byte = b.getThreadNumber();
    b.when(b.less(byte, b.min(bytes, int64_t{IngotGpuValueBytes})), [&] {
      b.store(b.load(context.host.at(buffer), b.getI8Type(), byte), context.errorRecord,
              start + byte);
    });
  }
}

void emitGuard(const GpuKernelContext &context, plan::GuardOp guard, Value number,
               function_ref<void()> emitKernels) {
  GpuBuilder &b = context.b;
  Value flag = b.load(context.host.at(getGpuBuffer(guard.getFailed())), b.getI8Type(), 0);
  Value fails = fromMemory(b, flag, b.getI1Type());
  b.when(b.both(fails, emitNothingFailed(context)), [&] {
    // Every thread must have come this way before the flag or the record changes.
    b.barrier();
    emitKernels();
    b.barrier();
    recordValues(context, guard.getCheck());
    b.when(b.equal(b.getThreadNumber(), 0), [&] { b.store(number, context.errorRecord, 0); });
  });
}

} // namespace ingot
