#include "compiler/library/Dataset.h"

#include "compiler/library/Types.h"
#include "compiler/read/ProgramError.h"

#include "llvm/Support/JSON.h"

using namespace mlir;

namespace ingot {

RankedTensorType DatasetElement::Component::getType() const {
  return toTensorType(toElementType(elementType), sizes, elementType.getContext());
}

void DatasetElement::append(const DatasetElement &other) {
  for (Component component : other.components) {
    for (int64_t &size : component.sizes)
      size -= size < 0 ? sizeNameCount : 0;
    components.push_back(std::move(component));
  }
  sizeNameCount += other.sizeNameCount;
}

void DatasetElement::widen(const DatasetElement &other) {
  // Two sizes stay equal only if they are in both.
  DenseMap<std::pair<int64_t, int64_t>, int64_t> names;
  DatasetElement widened{components};
  for (auto [own, theirs] : llvm::zip_equal(widened.components, other.components)) {
    if (own.sizes.size() != theirs.sizes.size() || own.elementType != theirs.elementType)
      fail("its elements would be {0} in one entry and {1} in another", formatType(own.getType()),
           formatType(theirs.getType()));
    for (auto [size, otherSize] : llvm::zip_equal(own.sizes, theirs.sizes))
      if (size < 0 || size != otherSize)
        size = names.try_emplace({size, otherSize}, widened.nameNewSize()).first->second;
  }
  *this = std::move(widened);
}

static llvm::json::Object describe(const Dataset &dataset, SmallVectorImpl<Tensor> &arguments) {
  llvm::json::Array inputs;
  for (const auto &input : dataset.inputs)
    inputs.push_back(describe(*input, arguments));
  llvm::json::Array indexes;
  for (Tensor argument : dataset.arguments) {
    indexes.push_back(arguments.size());
    arguments.push_back(argument);
  }
  llvm::json::Object config{
      {"kind", dataset.kind}, {"inputs", std::move(inputs)}, {"arguments", std::move(indexes)}};
  if (!dataset.reshuffles)
    config["reshuffle_each_iteration"] = false;
  return config;
}

std::string getConfig(const Dataset &dataset) {
  SmallVector<Tensor> arguments;
  return llvm::formatv("{0}", llvm::json::Value(describe(dataset, arguments)));
}

void start(TensorBuilder &b, const Iterator &iterator, const Dataset &dataset) {
  for (auto [wanted, actual] :
       llvm::zip_equal(iterator.element.components, dataset.element.components)) {
    auto covers = [](int64_t size, int64_t actualSize) { return size < 0 || size == actualSize; };
    if (!llvm::equal(wanted.sizes, actual.sizes, covers))
      fail("its elements are {0}, but this entry would make them {1}", formatType(wanted.getType()),
           formatType(actual.getType()));
  }
  SmallVector<Tensor> arguments;
  describe(dataset, arguments);
  b.callRoutine("iterator_start", arguments, {}, iterator.resource);
}

Value isStarted(TensorBuilder &b, const Iterator &iterator) {
  Type flag = RankedTensorType::get({}, b.getI1Type());
  return b.toCondition(b.callRoutine("iterator_is_started", {}, flag, iterator.resource).front());
}

SmallVector<Tensor> getNext(TensorBuilder &b, const Iterator &iterator) {
  ArrayRef<DatasetElement::Component> components = iterator.element.components;
  SmallVector<Type> types;
  for (const DatasetElement::Component &component : components)
    types.push_back(component.getType());
  SmallVector<Tensor> results = b.callRoutine("iterator_next", {}, types, iterator.resource);

  DenseMap<int64_t, Dim> namedSizes;
  for (auto [result, component] : llvm::zip_equal(results, components)) {
    Shape own = result.getShape();
    Shape shared = own;
    for (auto [dim, size] : llvm::zip_equal(shared, component.sizes))
      if (size < 0)
        dim = namedSizes.try_emplace(size, dim).first->second;
    if (shared != own)
      result = reshape(result, shared);
  }
  return results;
}

} // namespace ingot
