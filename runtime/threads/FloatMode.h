// The floating-point mode that generated code runs in, on every thread: round to nearest, flush
// subnormals, and trap on nothing.
#pragma once

#include <cstdint>

namespace ingot::runtime {

/// Sets that mode, and puts the thread's own back at the end of the scope.
class FloatMode {
public:
  FloatMode() : saved(read()) { write(forKernels); }
  FloatMode(const FloatMode &) = delete;
  ~FloatMode() { write(saved); }

private:
#if defined(__x86_64__)
  /// MXCSR: flush to zero, all exceptions masked, denormals are zero.
  static constexpr uint64_t forKernels = 0x8000 | 0x1F80 | 0x40;
  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<uint32_t>(mode)); }
#elif defined(__aarch64__)
  /// FPCR: flush to zero.
  static constexpr uint64_t forKernels = 1 << 24;
  static uint64_t read() { return __builtin_arm_rsr64("fpcr"); }
  static void write(uint64_t mode) { __builtin_arm_wsr64("fpcr", mode); }
#else
#error "The runtime supports x86-64 and AArch64."
#endif

  uint64_t saved;
};

} // namespace ingot::runtime
