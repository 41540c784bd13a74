#include "compiler/codegen/cuda/KernelModule.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace ingot {

/// Parameters may take 4 KB.
constexpr size_t maxArguments = 500;
/// More shared memory than this cannot be declared, but only asked for by a launch.
constexpr int64_t maxStaticSharedBytes = 48 << 10;
constexpr auto sharedAddressSpace = static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared);

static Operation *createModule(ModuleOp parent) {
  OpBuilder detached(parent.getContext());
  auto module = gpu::GPUModuleOp::create(detached, parent.getLoc(), "kernels");
  SymbolTable(parent).insert(module);
  return module;
}

KernelModule::KernelModule(ModuleOp parent)
    : module(createModule(parent)), functions(module, '_') {}

void KernelModule::getDependentDialects(DialectRegistry &registry) {
  registry.insert<gpu::GPUDialect, math::MathDialect, NVVM::NVVMDialect, vector::VectorDialect>();
}

static gpu::GPUFuncOp createFunction(GpuBuilder &host, const LaunchShape &shape) {
  OpBuilder b(host.getContext());
  auto function = gpu::GPUFuncOp::create(b, host.getLoc(), "kernel", b.getFunctionType({}, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  function.setKnownBlockSizeAttr(
      b.getDenseI32ArrayAttr({static_cast<int32_t>(shape.threads), 1, 1}));
  if (shape.minResidentBlocks > 0)
    function->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                      b.getI32IntegerAttr(static_cast<int32_t>(shape.minResidentBlocks)));
  return function;
}

template <typename NumberOp>
static Dim emitNumber(GpuBuilder &b, const Dim &count) {
  int64_t bound = std::min<int64_t>(count.getConstantOr(INT32_MAX), INT32_MAX);
  return bound <= 1 ? Dim(0) : Dim(NumberOp::create(b, gpu::Dimension::x, b.getIndexAttr(bound)));
}

int64_t KernelModule::declareSharedMemory(Value address, int64_t bytes) {
  if (bytes == 0)
    return 0;
  bool isStatic = bytes <= maxStaticSharedBytes;
  int64_t declared = isStatic ? bytes : 0;
  std::string name = isStatic ? "shared" + std::to_string(bytes) : "sharedByLaunch";
  address.getDefiningOp<LLVM::AddressOfOp>().setGlobalName(name);
  if (sharedSizes.insert(declared).second) {
    auto b = OpBuilder::atBlockBegin(&module->getRegion(0).front());
    LLVM::GlobalOp::create(b, module->getLoc(), LLVM::LLVMArrayType::get(b.getI8Type(), declared),
                           /*isConstant=*/false,
                           isStatic ? LLVM::Linkage::Internal : LLVM::Linkage::External, name,
                           Attribute(), gpuVectorBytes, sharedAddressSpace);
  }
  return bytes - declared;
}

static void eraseUnusedOps(gpu::GPUFuncOp function) {
  function.getBody().walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

/// Every parameter has 32 or 64 bits. The host passes narrower integers zero-extended.
static Value addParameter(ImplicitLocOpBuilder &b, Type type) {
  Block *entry = b.getInsertionBlock();
  if (!type.isInteger() || type.getIntOrFloatBitWidth() >= 32)
    return entry->addArgument(type, b.getLoc());
  return arith::TruncIOp::create(b, type, entry->addArgument(b.getI32Type(), b.getLoc()));
}

/// Cuts the function off from the host's values, and lists those that the host must pass.
static Values isolate(gpu::GPUFuncOp function) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Values arguments;
  IRMapping mapping;
  auto bringInside = [&](Value value) {
    if (auto constant = value.getDefiningOp<arith::ConstantOp>()) {
      b.clone(*constant, mapping);
      return;
    }
    mapping.map(value, addParameter(b, value.getType()));
    auto held = value.getDefiningOp<UnrealizedConversionCastOp>();
    arguments.push_back(held ? held.getOperand(0) : value);
  };
  function.getBody().walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      if (function.getBody().isAncestor(operand.get().getParentRegion()))
        continue;
      if (!mapping.contains(operand.get()))
        bringInside(operand.get());
      operand.set(mapping.lookup(operand.get()));
    }
  });
  function.setFunctionType(b.getFunctionType(function.front().getArgumentTypes(), {}));
  return arguments;
}

/// What is only read goes through the read-only cache. Nothing else is `noalias`, since LLVM would
/// then move its accesses across barriers.
static void describePointers(gpu::GPUFuncOp function, ValueRange arguments,
                             const llvm::DenseSet<Value> &readOnly) {
  Builder b(function.getContext());
  for (auto [number, argument] : llvm::enumerate(arguments)) {
    if (argument.getDefiningOp<plan::AddressOp>())
      function.setArgAttr(number, LLVM::LLVMDialect::getAlignAttrName(),
                          b.getI64IntegerAttr(gpuVectorBytes));
    if (!readOnly.contains(argument))
      continue;
    function.setArgAttr(number, LLVM::LLVMDialect::getNoAliasAttrName(), b.getUnitAttr());
    function.setArgAttr(number, LLVM::LLVMDialect::getReadonlyAttrName(), b.getUnitAttr());
  }
}

void KernelModule::emitLaunch(const GpuKernelContext &context, const LaunchShape &shape,
                              function_ref<void()> body) {
  GpuBuilder &b = context.b;
  gpu::GPUFuncOp function = createFunction(b, shape);
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&function.front());
    b.threadNumber = emitNumber<gpu::ThreadIdOp>(b, shape.threads);
    b.blockNumber = emitNumber<gpu::BlockIdOp>(b, shape.blocks);
    b.sharedBytes = 0;
    b.sharedMemory = LLVM::AddressOfOp::create(
        b, b.getType<LLVM::LLVMPointerType>(sharedAddressSpace), "shared");
    b.forgetAlignments();
    b.assumeAligned(b.sharedMemory, gpuVectorBytes);
    for (auto [original, value] : context.host)
      if (isa<plan::BufferType>(original.getType()))
        b.assumeAligned(value, gpuVectorBytes);
    body();
    gpu::ReturnOp::create(b);
  }
  int64_t launchSharedBytes = declareSharedMemory(b.sharedMemory, b.sharedBytes);
  b.forgetValues();
  eraseUnusedOps(function);
  Values arguments = isolate(function);
  describePointers(function, arguments, context.readOnly);
  if (arguments.size() > maxArguments) {
    emitError(b.getLoc()) << "this needs " << arguments.size()
                          << " tensors and sizes in one GPU kernel, and the limit is "
                          << maxArguments;
    failed = true;
  }
  StringAttr name = functions.add(function);
  plan::GpuLaunchOp::create(b, name.getValue(), b.materialize(shape.blocks), shape.threads,
                            launchSharedBytes, arguments);
}

} // namespace ingot
