// The host runs ahead of the GPU. This pass keeps it from reading a download that is still on its
// way, and from changing a variable for good behind a guard that may yet fail.

#include "compiler/schedule/BufferUses.h"
#include "compiler/schedule/gpu/Passes.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_PROTECTHOST
#include "compiler/schedule/gpu/Passes.h.inc"

/// Downloads in a row share one wait.
static void waitFor(plan::DownloadOp download) {
  Operation *next = download->getNextNode();
  while (isa<arith::ArithDialect>(next->getDialect()) || isa<plan::ReserveOp>(next))
    next = next->getNextNode();
  if (isa<plan::DownloadOp>(next))
    return;
  OpBuilder b(download->getNextNode());
  plan::WaitOp::create(b, download.getLoc());
}

static void rememberVariables(Operation *step) {
  llvm::SmallSetVector<uint64_t, 4> changed;
  forEachUse(step, [&](Value buffer, BufferUse::Kind kind) {
    if (kind == BufferUse::Write && hasStorage(buffer, plan::Storage::Variable))
      changed.insert(*buffer.getDefiningOp<plan::BufferOp>().getNumber());
  });
  OpBuilder b(step);
  for (uint64_t variable : changed)
    plan::RememberOp::create(b, step->getLoc(), variable);
}

namespace {

struct ProtectHostPass : impl::ProtectHostBase<ProtectHostPass> {
  void runOnOperation() override {
    func::FuncOp entry = getOperation();
    entry.walk(waitFor);
    if (!entry.walk([](plan::GuardOp) { return WalkResult::interrupt(); }).wasInterrupted())
      return;
    entry.getBody().walk<WalkOrder::PreOrder>([](Operation *step) {
      if (isa<plan::StoreOp, plan::KernelOp>(step) && !plan::isOnGpu(step))
        rememberVariables(step);
      return isa<scf::IfOp, scf::WhileOp>(step) ? WalkResult::advance() : WalkResult::skip();
    });
  }
};

} // namespace
} // namespace ingot
