// The processor that a program is compiled for.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace llvm {
class TargetMachine;
class Triple;
} // namespace llvm

namespace ingot {

/// A triple and a CPU that LLVM can generate position-independent code for. Cheap to copy.
class Target {
public:
  /// `cpu` is one of LLVM's names, or "native". An empty `triple` is the host's.
  static llvm::Expected<Target> resolve(llvm::StringRef cpu, llvm::StringRef triple);

  llvm::TargetMachine &machine() const { return *targetMachine; }
  const llvm::Triple &triple() const;

  /// Never "native".
  llvm::StringRef cpu() const;

  /// Takes LLVM's name for a feature, such as "avx2", "fma", "avx512f" or "neon".
  bool hasFeature(llvm::StringRef name) const;

  /// Every feature that is on, sorted.
  std::vector<std::string> features() const;

  /// The size of the widest vector register, and the number of such registers.
  int vectorBytes() const;
  int vectorRegisterCount() const;
  /// The size of a core's second-level cache; the smallest, if the CPU's name leaves that open.
  int cacheBytes() const;

  /// The same triple with its oldest CPU, for code that runs before the CPU has been checked.
  Target baseline() const;

private:
  Target(const llvm::Triple &triple, llvm::StringRef cpu, llvm::StringRef features);

  std::shared_ptr<llvm::TargetMachine> targetMachine;
};

} // namespace ingot
