#include "compiler/codegen/DistinctKernels.h"

#include "dialects/ingot/SourcePlace.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot {

/// A name for profilers and debuggers, from the node that does most of the work.
static std::string nameKernel(Location location, size_t number, char separator) {
  constexpr size_t maxNodeLength = 24;
  std::string name = "kernel" + std::to_string(number) + separator;
  std::string nodes = SourcePlace(location).node;
  for (char character : StringRef(nodes).split(',').first.take_back(maxNodeLength))
    name += llvm::isAlnum(character) ? character : '_';
  return name;
}

static size_t hashBody(Region &body) {
  llvm::hash_code hash{0};
  body.walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(op, OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

StringAttr DistinctKernels::add(Operation *function) {
  Region &body = function->getRegion(0);
  DictionaryAttr attributes = function->getAttrDictionary();
  size_t hash = hashBody(body);
  for (auto [same, other] : llvm::make_range(kernels.equal_range(hash))) {
    if (attributes == other.attributes &&
        OperationEquivalence::isRegionEquivalentTo(&body, &other.function->getRegion(0),
                                                   OperationEquivalence::IgnoreLocations)) {
      function->erase();
      return SymbolTable::getSymbolName(other.function);
    }
  }
  SymbolTable::setSymbolName(function, nameKernel(function->getLoc(), kernels.size(), separator));
  kernels.emplace(hash, Kernel{function, attributes});
  return symbols.insert(function);
}

} // namespace ingot
