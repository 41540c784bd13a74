// Reads a program's description from its module; dialects/ingot/Entry.h has the conventions.
#include "compiler/link/Description.h"

#include "compiler/library/Types.h"
#include "dialects/ingot/Entry.h"
#include "dialects/ingot/IngotOps.h"

using namespace mlir;

namespace ingot {

static TensorDescription describeTensor(StringRef name, Type type) {
  auto tensorType = cast<RankedTensorType>(type);
  TensorDescription tensor{name.str(), toElementType(tensorType.getElementType())};
  for (int64_t size : tensorType.getShape())
    tensor.shape.push_back({ShapedType::isDynamic(size) ? std::nullopt : std::optional(size)});
  return tensor;
}

static TensorDescription describeFeed(func::FuncOp function, unsigned index, Type type) {
  TensorDescription feed =
      describeTensor(function.getArgAttrOfType<StringAttr>(index, nameAttrName), type);
  if (auto names = function.getArgAttrOfType<ArrayAttr>(index, dimNamesAttrName))
    for (auto [dimension, name] : llvm::zip_equal(feed.shape, names.getAsValueRange<StringAttr>()))
      dimension.name = name;
  return feed;
}

static EntryDescription describeEntry(func::FuncOp function) {
  EntryDescription entry{function->getAttrOfType<StringAttr>(nameAttrName).str()};
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    entry.feeds.push_back(describeFeed(function, index, type));
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    entry.fetches.push_back(
        describeTensor(function.getResultAttrOfType<StringAttr>(index, nameAttrName), type));
  entry.writes = function.walk([](AssignOp) { return WalkResult::interrupt(); }).wasInterrupted();
  return entry;
}

ProgramDescription describeProgram(ModuleOp module) {
  ProgramDescription program;
  for (auto function : module.getOps<func::FuncOp>())
    if (function->hasAttr(nameAttrName))
      program.entries.push_back(describeEntry(function));
  for (auto variable : module.getOps<VariableOp>())
    program.variables.push_back(describeTensor(variable.getFullName(), variable.getType()));
  for (auto resource : module.getOps<ResourceOp>())
    program.resources.push_back({resource.getFullName().str(), resource.getKind().str(),
                                 llvm::cantFail(llvm::json::parse(resource.getConfig()))});
  if (auto seed = module->getAttrOfType<IntegerAttr>(seedAttrName))
    program.seed = seed.getInt();
  return program;
}

} // namespace ingot
