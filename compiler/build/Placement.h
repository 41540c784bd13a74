// The `placement` rules and the `cluster`.
#pragma once

#include "compiler/read/Syntax.h"

namespace ingot {

class Placement {
public:
  explicit Placement(const syntax::Program &program);

  /// The next device of the first rule that matches; open if none does. A node answers to its own
  /// name and to that within its scopes.
  DeviceName deal(llvm::StringRef op, llvm::StringRef name, llvm::StringRef fullName);

  /// Fails if there is a cluster, and it has no such job or task.
  void check(const DeviceName &device, std::optional<Place> place = std::nullopt) const;

  bool hasRules() const { return !program.placement.empty(); }

private:
  const syntax::Program &program;
  /// For each rule.
  std::vector<size_t> dealtCounts;
};

} // namespace ingot
