// The names that some statements may bind, which are all that a branch or a loop may have to carry.
#pragma once

#include "compiler/read/Syntax.h"

#include <functional>

namespace ingot {

class BoundNames {
public:
  /// Tells a condition that is a literal. The side that it rules out binds nothing.
  using Decide = std::function<std::optional<bool>(const syntax::Operand &)>;

  BoundNames() = default;
  explicit BoundNames(Decide decide) : decide(std::move(decide)) {}

  void add(const syntax::Names &names);
  void add(const syntax::Operand &operand);
  void add(const syntax::Block &block);

  /// Each where it is first bound.
  auto get() const { return llvm::make_second_range(found); }
  bool empty() const { return found.empty(); }
  bool contains(llvm::StringRef name) const { return found.contains(name); }

private:
  void add(const syntax::Node &node);
  void add(llvm::ArrayRef<syntax::Operand> operands);

  Decide decide;
  llvm::MapVector<llvm::StringRef, syntax::Name> found;
};

} // namespace ingot
