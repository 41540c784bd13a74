// The names that some statements may bind, which are all that a branch or a loop may have to carry.
#pragma once

#include "compiler/read/Syntax.h"

namespace ingot {

class BoundNames {
public:
  void add(const syntax::Names &names);
  void add(const syntax::Operand &operand);
  void add(const syntax::Block &block);

  /// Each where it is first bound.
  auto get() const { return llvm::make_second_range(found); }
  size_t size() const { return found.size(); }

private:
  void add(const syntax::Node &node);
  void add(llvm::ArrayRef<syntax::Operand> operands);

  llvm::MapVector<llvm::StringRef, syntax::Name> found;
};

} // namespace ingot
