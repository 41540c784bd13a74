// One pass over some of a program's steps, which builds them into one function.
#pragma once

#include "compiler/build/BuildState.h"

namespace ingot {

/// For each step that a walk built: its result if that is constant although its inputs are not, and
/// otherwise null. So an initial value may use the size of an axis without needing the tensor.
using KnownResults = llvm::DenseMap<const Step *, mlir::DenseElementsAttr>;

class Walk {
public:
  enum class Purpose : uint8_t { Survey, Entry, GeneratedInit };

  Walk(BuildState &state, mlir::func::FuncOp function, Purpose purpose,
       const KnownResults &knownResults);

  /// A new argument of the function. Sizes that share a name are the same size.
  Tensor addArgument(mlir::Type elementType, const syntax::PartialShape &shape);

  /// Makes a new argument stand for `output`. `type` has a shape.
  void feed(const Output &output, const FeedType &type);
  bool isFed(const Output &output) const { return feeds.contains({output.step, output.index}); }
  /// Null unless it is fed.
  Tensor findFeed(const Output &output) const { return feeds.lookup({output.step, output.index}); }

  /// Gives the ops to come the place and the device of `step`.
  void attributeTo(const Step &step);

  BuildState &state;
  TensorBuilder builder;
  const Purpose purpose;
  const KnownResults &knownResults;
  unsigned initializationDepth = 0;
  size_t initializationSteps = 0;

private:
  mlir::func::FuncOp function;
  llvm::DenseMap<std::pair<const Step *, unsigned>, Tensor> feeds;
  llvm::StringMap<Dim> namedSizes;
};

/// Puts back a builder's location and device.
class AttributionGuard {
public:
  explicit AttributionGuard(TensorBuilder &builder)
      : builder(builder), location(builder.getLoc()), device(builder.getDevice()) {}
  AttributionGuard(const AttributionGuard &) = delete;
  AttributionGuard &operator=(const AttributionGuard &) = delete;
  ~AttributionGuard() {
    builder.setLoc(location);
    builder.setDevice(device);
  }

private:
  TensorBuilder &builder;
  mlir::Location location;
  mlir::StringAttr device;
};

} // namespace ingot
