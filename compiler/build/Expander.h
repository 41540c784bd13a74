// The state of an expansion. Expand.cpp has its statements and names, ExpandNodes.cpp its nodes
// and calls.
#pragma once

#include "compiler/build/CallAttributes.h"

namespace ingot {

class Expander {
public:
  Expander(const syntax::Program &program, StepGraph &graph);

  void run();

private:
  /// `graph`, or one call of a function.
  struct Activation {
    NameTable &names;
    CallAttributes attributes;
    const Activation *caller = nullptr;
    /// Whether the caller had the function as a value.
    bool isIndirect = false;
    unsigned depth = 0;
    std::vector<const Step *> body;
    /// Set once it has returned.
    const Step *result = nullptr;
  };

  // Statements.
  void expandBlock(const syntax::Block &block, const Site &site);
  void expandStatement(const syntax::Statement &statement, const Site &outer);
  void expandAlias(const syntax::Alias &alias, Site site, Place place);
  void expandIf(const syntax::If &branch, const Site &site, Place place);
  void expandReturn(const syntax::Return &statement, const Site &site, Place place);
  EntrySteps expandEntry(const syntax::Entry &entry) const;
  Site annotate(Site site, const syntax::Annotations &annotations, Place place);

  // Names and operands.
  void bind(const syntax::Names &names, Step &step);
  void bind(const syntax::Name &name, Binding binding);
  Input lookUp(const syntax::Reference &reference) const;
  /// What `input` is behind any aliases.
  const Input &seeThrough(const Input &input) const;
  Input expandOperand(const syntax::Operand &operand, const Site &site);
  std::vector<Input> expandOperands(llvm::ArrayRef<syntax::Operand> operands, const Site &site);

  // Nodes and calls.
  Step &expandNode(const syntax::Node &node, Site site);
  Input expandPack(const syntax::Pack &pack, const Site &site, Place place);
  Input expandFunctionValue(const syntax::FunctionValue &value, const Site &site);
  StepAttribute expandAttribute(const syntax::Attribute &attribute, const Site &site);
  Closure findCallee(const syntax::Name &name);
  const Closure *findFunctionValue(const syntax::Name &name) const;
  void completeOp(Step &step);
  void expandCall(const syntax::Function &function, bool isIndirect, Step &call);
  void checkCall(const syntax::Function &function, bool isIndirect, const Step &call) const;
  CallAttributes bindAttributes(const syntax::Function &function, const Step &call);
  void reportUnknownOps() const;

  // Steps.
  Step makeStep(Step::Kind kind, const Site &site, Place place, llvm::StringRef name = {});
  Step &append(Step step);
  Step &appendAlias(Input input, const Site &site, Place place, llvm::StringRef name = {});
  const Path *extend(const Path *path, llvm::StringRef name);

  const syntax::Program &program;
  StepGraph &graph;
  Activation *active = nullptr;
  /// Of blocks, operands and calls together.
  unsigned nesting = 0;
  size_t inputCount = 0;
  /// For each alias of one input, what that is behind further aliases.
  llvm::DenseMap<const Step *, const Input *> aliased;
  /// Where each is first used.
  llvm::MapVector<llvm::StringRef, syntax::Name> unknownOps;
};

} // namespace ingot
