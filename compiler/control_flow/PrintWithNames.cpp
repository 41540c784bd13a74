#include "compiler/control_flow/PrintWithNames.h"

#include "dialects/ingot/Entry.h"
#include "dialects/ingot/IngotOps.h"
#include "dialects/ingot/SourcePlace.h"

using namespace mlir;

namespace ingot {

/// The printer would spell out the bytes of whatever cannot stand in the name of a value.
static Location toPrefix(StringRef name, MLIRContext *context) {
  std::string prefix = name.str();
  llvm::replace(prefix, '/', '.');
  auto isPlain = [](char character) {
    return llvm::isAlnum(character) || character == '_' || character == '.';
  };
  if (prefix.empty() || !llvm::all_of(prefix, isPlain))
    return UnknownLoc::get(context);
  return NameLoc::get(StringAttr::get(context, prefix));
}

void printWithNames(ModuleOp module, raw_ostream &out) {
  MLIRContext *context = module.getContext();
  module.walk([&](Operation *op) {
    // Constants are shared, and the printer calls them after their values.
    bool hasOwnName = isa<arith::ConstantOp>(op);
    op->setLoc(toPrefix(hasOwnName ? "" : SourcePlace(op->getLoc()).node, context));
  });
  for (auto function : module.getOps<func::FuncOp>())
    for (BlockArgument argument : function.getArguments())
      if (auto name = function.getArgAttrOfType<StringAttr>(argument.getArgNumber(), nameAttrName))
        argument.setLoc(toPrefix(name, context));
  module.print(out, OpPrintingFlags().printNameLocAsPrefix());
}

} // namespace ingot
