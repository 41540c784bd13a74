#include "compiler/build/BoundNames.h"

using namespace llvm;

namespace ingot {

void BoundNames::add(const syntax::Names &names) {
  for (const syntax::Name &name : names.names)
    found.insert({name.text, name});
}

void BoundNames::add(ArrayRef<syntax::Operand> operands) {
  for (const syntax::Operand &operand : operands)
    add(operand);
}

void BoundNames::add(const syntax::Node &node) {
  add(node.inputs);
  for (const syntax::Attribute &attribute : node.attributes)
    if (attribute.function)
      add(attribute.function->bound);
  add(node.names);
}

void BoundNames::add(const syntax::Operand &operand) {
  std::visit(makeVisitor([&](const syntax::Pack &pack) { add(pack.elements); },
                         [&](const syntax::FunctionValue &value) { add(value.bound); },
                         [&](const std::unique_ptr<syntax::Node> &node) { add(*node); },
                         [](const auto &) {}),
             operand.content);
}

void BoundNames::add(const syntax::Block &block) {
  auto addAll = [&](const auto &...parts) { (add(parts), ...); };
  auto addStatement = makeVisitor(
      [&](const syntax::Node &node) { add(node); },
      [&](const syntax::Alias &alias) { addAll(alias.value, alias.names); },
      [&](const syntax::Group &group) { add(group.body); },
      [&](const syntax::If &branch) {
        if (std::optional<bool> holds = decide ? decide(branch.condition) : std::nullopt)
          add(*holds ? branch.thenBlock : branch.elseBlock);
        else
          addAll(branch.condition, branch.thenBlock, branch.elseBlock);
      },
      [&](const syntax::While &loop) { addAll(loop.condition, loop.body); },
      [&](const syntax::For &loop) { addAll(loop.sequence, loop.names, loop.body); },
      [&](const syntax::Return &statement) { add(statement.values); }, [](const auto &) {});
  for (const syntax::Statement &statement : block)
    std::visit(addStatement, statement.content);
}

} // namespace ingot
