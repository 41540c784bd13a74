// Datasets as the builder sees them. They run in the runtime; see runtime/iterators/Routines.h.
#pragma once

#include "dialects/ingot/TensorBuilder.h"

#include <memory>

namespace ingot {

/// The types and shapes of what a dataset gives each time.
struct DatasetElement {
  struct Component {
    mlir::Type elementType;
    /// A negative number names a run-time size. Those with one name are equal within an element,
    /// as the rows of the components of a batch are.
    llvm::SmallVector<int64_t, 4> sizes;

    mlir::RankedTensorType getType() const;
  };

  int64_t nameNewSize() { return -++sizeNameCount; }

  /// Adds the components of `other`, whose run-time sizes have nothing to do with these.
  void append(const DatasetElement &other);
  /// Makes the sizes that `other` differs in run-time ones. Fails if a rank differs.
  void widen(const DatasetElement &other);

  llvm::SmallVector<Component, 2> components;
  int64_t sizeNameCount = 0;
};

struct Dataset {
  /// The runtime's name for it.
  llvm::StringRef kind;
  llvm::SmallVector<std::shared_ptr<const Dataset>, 1> inputs;
  llvm::SmallVector<Tensor, 2> arguments;
  DatasetElement element;
  bool reshuffles = true;
  /// It never ends once it has given an element, so all its batches are full.
  bool isEndless = false;
  /// The number of datasets in its tree.
  size_t treeSize = 1;
};

struct Iterator {
  ResourceOp resource;
  DatasetElement element;
};

/// The config of an iterator's resource.
std::string getConfig(const Dataset &dataset);

void start(TensorBuilder &b, const Iterator &iterator, const Dataset &dataset);
mlir::Value isStarted(TensorBuilder &b, const Iterator &iterator);
llvm::SmallVector<Tensor> getNext(TensorBuilder &b, const Iterator &iterator);

} // namespace ingot
