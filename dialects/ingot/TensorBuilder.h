// Writes core ops as formulas: `dy * (1 - y * y)`. It works out result types and run-time sizes,
// and folds as it goes. It trusts its caller: whatever a user can get wrong is checked before.
#pragma once

#include "dialects/ingot/DimBuilder.h"
#include "runtime/Interface.h"

#include <variant>

namespace ingot {

class TensorBuilder;

/// A tensor value, with the builder that ops on it go to.
class Tensor {
public:
  Tensor() = default;
  Tensor(TensorBuilder &builder, mlir::Value value) : builder(&builder), value(value) {}

  explicit operator bool() const { return static_cast<bool>(value); }
  mlir::Value getValue() const { return value; }
  TensorBuilder &getBuilder() const { return *builder; }

  mlir::RankedTensorType getType() const { return cast<mlir::RankedTensorType>(value.getType()); }
  mlir::Type getElementType() const { return getType().getElementType(); }
  bool isFloat() const { return isa<mlir::FloatType>(getElementType()); }
  int64_t getRank() const { return getType().getRank(); }
  Shape getShape() const;
  /// A negative axis counts from the end.
  Dim getDim(int64_t axis) const { return getShape()[axis < 0 ? axis + getRank() : axis]; }
  Dim getSize() const { return product(getShape()); }

private:
  TensorBuilder *builder = nullptr;
  mlir::Value value;
};

/// An input of an elementwise op. A number takes the type of the other inputs, and like a tensor
/// of rank 0 it is broadcast. Other tensors must have equal shapes.
struct TensorOrNumber : std::variant<Tensor, double> {
  TensorOrNumber(Tensor tensor) : variant(tensor) {}
  TensorOrNumber(double number) : variant(number) {}
};

/// A value in a run-time error's message.
using MessageValue = std::variant<Dim, Tensor>;

class TensorBuilder : public DimBuilder {
public:
  using DimBuilder::DimBuilder;

  /// The device of the ops to come; null leaves them unplaced.
  void setDevice(mlir::StringAttr newDevice) { device = newDevice; }
  mlir::StringAttr getDevice() const { return device; }
  /// Gives the ops to come the source place and the device of `op`.
  void attributeTo(mlir::Operation *op);

  Tensor wrap(mlir::Value value) { return {*this, value}; }

  Tensor constant(mlir::DenseElementsAttr value);
  Tensor scalar(mlir::TypedAttr element);
  Tensor scalar(mlir::Type elementType, double number);
  /// Exact where a `double` is not.
  Tensor integer(mlir::Type elementType, int64_t number);
  Tensor full(llvm::ArrayRef<Dim> shape, mlir::Type elementType, double number);
  Tensor iota(llvm::ArrayRef<Dim> shape, int64_t axis, mlir::Type integerType);

  // Between tensors of rank 0 and the host's sizes and conditions.
  Tensor fromDim(const Dim &dim, mlir::Type elementType);
  Dim toDim(Tensor integer);
  Tensor fromCondition(mlir::Value condition);
  mlir::Value toCondition(Tensor boolean);

  /// Ends the call unless `condition` holds. Each `{}` in `message` stands for the next value.
  void check(mlir::Value condition, llvm::StringRef message,
             llvm::ArrayRef<MessageValue> values = {}, IngotStatus status = IngotInvalidArgument);

  mlir::Value isInitialized(VariableOp variable);
  /// Fails with `FailedPrecondition` if the variable has no value.
  Tensor read(VariableOp variable);
  /// All or nothing.
  void assign(llvm::ArrayRef<VariableOp> variables, llvm::ArrayRef<Tensor> values);

  /// Calls a routine of the runtime. One that has a resource always has effects.
  llvm::SmallVector<Tensor> callRoutine(llvm::StringRef routine, llvm::ArrayRef<Tensor> inputs,
                                        mlir::TypeRange resultTypes, ResourceOp resource = {},
                                        bool hasEffects = false);

  /// Any op, on the present device.
  template <typename Op, typename... Arguments>
  Op createPlaced(Arguments &&...arguments) {
    auto op = Op::create(*this, std::forward<Arguments>(arguments)...);
    place(op);
    return op;
  }

  /// A `Sized` op, from its arguments before the sizes; or what it folds to.
  template <typename Op, typename... Arguments>
  Tensor createSized(llvm::ArrayRef<Dim> shape, mlir::Type elementType, Arguments &&...arguments) {
    mlir::Type type = mlir::RankedTensorType::get(getStatics(shape), elementType);
    llvm::SmallVector<mlir::Value> sizes = materializeDynamic(shape);
    return wrap(fold(createPlaced<Op>(type, std::forward<Arguments>(arguments)..., sizes)));
  }

private:
  void place(mlir::Operation *op);
  mlir::Value fold(mlir::Operation *op);

  mlir::StringAttr device;
};

/// `text` as a part of the message of a check.
std::string escapeMessage(llvm::StringRef text);

/// `f32` for a 16-bit float, in which a long sum stalls; any other type as it is.
mlir::Type getWorkingType(mlir::Type elementType);
Tensor toWorkingType(Tensor x);

/// What a reduction of no elements gives.
mlir::TypedAttr getIdentity(Combiner combiner, mlir::Type elementType);

//===--- Elementwise ops; ElementwiseOps.td has their edge cases ---------------------------===//

Tensor operator-(Tensor x);
Tensor operator~(Tensor x);
Tensor abs(Tensor x);
Tensor floor(Tensor x);
Tensor ceil(Tensor x);
Tensor round(Tensor x);
Tensor sqrt(Tensor x);
Tensor exp(Tensor x);
Tensor expm1(Tensor x);
Tensor log(Tensor x);
Tensor log1p(Tensor x);
Tensor tanh(Tensor x);
Tensor sin(Tensor x);
Tensor cos(Tensor x);
Tensor erf(Tensor x);

Tensor operator+(TensorOrNumber x, TensorOrNumber y);
Tensor operator-(TensorOrNumber x, TensorOrNumber y);
Tensor operator*(TensorOrNumber x, TensorOrNumber y);
Tensor operator/(TensorOrNumber x, TensorOrNumber y);
Tensor operator%(TensorOrNumber x, TensorOrNumber y);
Tensor operator&(TensorOrNumber x, TensorOrNumber y);
Tensor operator|(TensorOrNumber x, TensorOrNumber y);
Tensor operator^(TensorOrNumber x, TensorOrNumber y);
Tensor operator<<(Tensor x, TensorOrNumber y);
Tensor operator>>(Tensor x, TensorOrNumber y);
Tensor pow(TensorOrNumber x, TensorOrNumber y);
Tensor atan2(TensorOrNumber y, TensorOrNumber x);
Tensor maximum(TensorOrNumber x, TensorOrNumber y);
Tensor minimum(TensorOrNumber x, TensorOrNumber y);

Tensor compare(TensorOrNumber x, Predicate predicate, TensorOrNumber y);
Tensor equal(TensorOrNumber x, TensorOrNumber y);
Tensor notEqual(TensorOrNumber x, TensorOrNumber y);
Tensor operator<(TensorOrNumber x, TensorOrNumber y);
Tensor operator<=(TensorOrNumber x, TensorOrNumber y);
Tensor operator>(TensorOrNumber x, TensorOrNumber y);
Tensor operator>=(TensorOrNumber x, TensorOrNumber y);

/// At least one of the two choices is a tensor.
Tensor select(Tensor condition, TensorOrNumber onTrue, TensorOrNumber onFalse);
Tensor convert(Tensor x, mlir::Type elementType);
Tensor bitcast(Tensor x, mlir::Type elementType);
Tensor randomBits(Tensor key, Tensor counterLow, Tensor counterHigh, Tensor position);

//===--- Movement --------------------------------------------------------------------------===//

Tensor fullLike(Tensor x, double number);
Tensor reshape(Tensor x, llvm::ArrayRef<Dim> shape);
Tensor broadcast(Tensor x, llvm::ArrayRef<Dim> shape, llvm::ArrayRef<int64_t> axes);
/// Lines up the last axes, as NumPy does.
Tensor broadcast(Tensor x, llvm::ArrayRef<Dim> shape);
Tensor transpose(Tensor x, llvm::ArrayRef<int64_t> permutation);

/// Without `steps`, each is 1.
Tensor slice(Tensor x, llvm::ArrayRef<Dim> starts, llvm::ArrayRef<Dim> sizes,
             llvm::ArrayRef<Dim> steps = {});
Tensor sliceAxis(Tensor x, int64_t axis, const Dim &start, const Dim &size, const Dim &step = 1);
Tensor reverse(Tensor x, int64_t axis);
Tensor updateSlice(Tensor base, Tensor update, llvm::ArrayRef<Dim> starts,
                   llvm::ArrayRef<Dim> steps = {});
/// `filler` has rank 0.
Tensor pad(Tensor x, llvm::ArrayRef<Dim> before, llvm::ArrayRef<Dim> after, Tensor filler);
Tensor concat(llvm::ArrayRef<Tensor> parts, int64_t axis);

/// How windows slide over consecutive axes, from `axis` on.
struct Sliding {
  int64_t axis;
  llvm::SmallVector<int64_t> strides;
  llvm::SmallVector<int64_t> dilations;
};

/// `counts[i]` windows of `sizes[i]` elements along each of those axes.
Tensor windows(Tensor x, const Sliding &sliding, llvm::ArrayRef<Dim> counts,
               llvm::ArrayRef<Dim> sizes);
Tensor overlapAdd(Tensor windows, const Sliding &sliding, llvm::ArrayRef<Dim> shape);

Tensor gather(Tensor x, Tensor indices, int64_t axis);
Tensor scatter(Combiner combiner, Tensor base, Tensor indices, Tensor updates, int64_t axis);

//===--- Reductions. Sums and products of 16-bit floats are made in `f32` ------------------===//

Tensor reduce(Combiner combiner, Tensor x, llvm::ArrayRef<int64_t> axes);
Tensor reduceAll(Combiner combiner, Tensor x);
Tensor argReduce(Combiner combiner, Tensor x, llvm::ArrayRef<int64_t> axes, mlir::Type integerType);
Tensor scan(Combiner combiner, Tensor x, int64_t axis);
/// Labels below `rank` are the result's axes.
Tensor dot(Tensor lhs, llvm::ArrayRef<int64_t> lhsLabels, Tensor rhs,
           llvm::ArrayRef<int64_t> rhsLabels, int64_t rank);

//===--- Steering gradients ----------------------------------------------------------------===//

Tensor watch(Tensor x);
Tensor stopGradient(Tensor x);

/// Gives a cotangent for each source, in its shape. It is called at once, to fill a region.
using GradientRule = llvm::function_ref<llvm::SmallVector<Tensor>(Tensor result, Tensor cotangent)>;
/// `result`, with a gradient that goes straight to `sources`. Integers are returned as they are.
Tensor withGradient(Tensor result, llvm::ArrayRef<Tensor> sources, GradientRule rule);
/// `result`, through which a gradient to `sources` is an error that names `userOp`.
Tensor withoutGradient(Tensor result, llvm::ArrayRef<Tensor> sources, llvm::StringRef userOp);

llvm::SmallVector<mlir::Value> getValues(llvm::ArrayRef<Tensor> tensors);

} // namespace ingot
