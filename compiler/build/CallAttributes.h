// The attributes of one call of a function, which "$name" stands for in its body.
#pragma once

#include "compiler/build/Steps.h"

namespace ingot {

class CallAttributes {
public:
  /// None, as in `graph`.
  CallAttributes() = default;
  explicit CallAttributes(std::vector<StepAttribute> attributes)
      : attributes(std::move(attributes)) {}

  /// The attribute that a text such as "$units" stands for, or null.
  const StepAttribute *find(llvm::StringRef text) const;

  /// `attribute` with every such text replaced, at any depth. New JSON goes into `storage`.
  StepAttribute substitute(const syntax::Attribute &attribute,
                           llvm::BumpPtrAllocator &storage) const;

private:
  std::optional<JsonValue> substitute(JsonValue value, llvm::BumpPtrAllocator &storage) const;

  std::vector<StepAttribute> attributes;
};

} // namespace ingot
