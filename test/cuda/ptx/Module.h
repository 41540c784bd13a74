// The interface of the PTX interpreter: load a module from its text, and launch its kernels.
#pragma once

#include "test/cuda/ptx/GlobalMemory.h"

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::ptx {

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  uint64_t count() const { return uint64_t{x} * y * z; }
  bool operator==(const Dim3 &) const = default;
};

/// Where a parameter lies in a kernel's parameter bytes.
struct Parameter {
  uint32_t offset;
  uint32_t size;
};

struct Kernel {
  std::string name;
  std::vector<Parameter> parameters;
  uint32_t parameterBytes = 0;
  uint32_t staticSharedBytes = 0;
  /// `.maxntid`, which bounds the product of a block's sizes, and `.reqntid`.
  std::optional<Dim3> maxThreads, requiredThreads;
};

/// The caller checks the hardware's limits, and the kernel's own.
struct Launch {
  Dim3 grid, block;
  uint32_t dynamicSharedBytes = 0;
  /// `Kernel::parameterBytes` of them.
  std::span<const std::byte> parameters;
  bool detectGlobalRaces = true;
  /// Slow. See `Statistics`.
  bool measureTraffic = false;
  /// If set, hears of every access to global memory. An atomic operation is a write.
  std::function<void(DeviceAddress address, size_t size, bool isWrite)> observeAccess;
};

/// What accesses cost, and what they would cost at the best addresses.
struct Traffic {
  uint64_t actual = 0, ideal = 0;
};

struct Statistics {
  /// An instruction counts once for each warp that runs it.
  uint64_t warpInstructions = 0;
  /// By line of the PTX, if the launch measures traffic: 32-byte sectors of global memory, and
  /// turns at the banks of shared memory.
  std::map<uint32_t, Traffic> globalSectors, sharedTurns;
};

class Module {
public:
  /// Returns null, and sets `error` to the line and the cause, if the text is not PTX that we know.
  /// The module's variables live in `memory`, which must outlive it.
  static std::unique_ptr<Module> load(std::string_view text, GlobalMemory &memory,
                                      std::string &error);
  ~Module();

  /// 80 for `.version 8.0`.
  int version() const;
  /// 80 for `.target sm_80`, and 90 for both sm_90 and sm_90a.
  int target() const;
  /// Whether the target ends in `a`, so that no newer GPU runs it.
  bool isArchitectureSpecific() const;

  const std::vector<Kernel> &kernels() const;
  const Kernel *findKernel(std::string_view name) const;
  /// A `.global` or `.const` variable.
  std::optional<GlobalMemory::Range> findVariable(std::string_view name) const;

  /// Runs one of `kernels()` to its end, or to its first fault, which it describes. Adds to
  /// `statistics`, if given. Not thread-safe.
  [[nodiscard]] std::optional<std::string> launch(const Kernel &kernel, const Launch &launch,
                                                  Statistics *statistics = nullptr);

private:
  struct Contents;
  explicit Module(std::unique_ptr<Contents> contents);

  std::unique_ptr<Contents> contents;
};

} // namespace ingot::ptx
