#include "compiler/library/OpTable.h"

#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace ingot {

const OpTable &OpTable::get() {
  static const OpTable table;
  return table;
}

const OpDefinition *OpTable::find(StringRef name) const {
  auto found = definitions.find(name);
  return found == definitions.end() ? nullptr : &found->second;
}

OpDefinition &OpTable::addComputation(const Twine &nameAndInputs, const Twine &attributes,
                                      std::function<Results(OpContext &)> build) {
  StringSaver saver(storage);
  OpSignature signature(saver.save(nameAndInputs), saver.save(attributes), storage);
  StringRef name = signature.name;
  auto [entry, isNew] = definitions.try_emplace(name, std::move(signature), std::move(build));
  if (!isNew)
    reportFatalInternalError("the op '" + name + "' is in the table twice");
  return entry->second;
}

OpDefinition &OpTable::addEffect(const Twine &nameAndInputs, const Twine &attributes,
                                 std::function<void(OpContext &)> build) {
  OpDefinition &definition =
      addComputation(nameAndInputs, attributes, [build = std::move(build)](OpContext &op) {
        build(op);
        return Results();
      });
  definition.role = OpDefinition::Role::Effect;
  return definition;
}

} // namespace ingot
