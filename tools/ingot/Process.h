// Keeps the promise that the driver ends with a message and an exit status, never by a signal.
#pragma once

#include "tools/ingot/Failure.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <functional>

namespace ingot::driver {

using Work = llvm::function_ref<llvm::Error()>;

/// Runs `work` on a stack that is deep enough for the compiler's nesting limits, reports its error
/// and exits. The calling thread waits for interrupts meanwhile.
[[noreturn]] void runAndExit(Work work);

/// What Ctrl-C and SIGTERM do where there is no InterruptHandler.
[[noreturn]] void exitInterrupted();

/// Takes over Ctrl-C and SIGTERM while it lives. The action runs on a thread of its own, not in a
/// signal handler, and the destructor waits for it. These do not nest.
class InterruptHandler {
public:
  explicit InterruptHandler(std::function<void()> action);
  ~InterruptHandler();

  InterruptHandler(const InterruptHandler &) = delete;
  InterruptHandler &operator=(const InterruptHandler &) = delete;

private:
  std::function<void()> action;
};

} // namespace ingot::driver
