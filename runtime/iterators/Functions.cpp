// The stages that call one of the program's functions on each element: map and filter.
#include "runtime/iterators/Packing.h"
#include "runtime/iterators/Stages.h"

namespace ingot::runtime {
namespace {

class FunctionStage : public Dataset {
public:
  using Dataset::Dataset;

  int64_t storageBytes(StartInputs given) const override {
    auto bytes = static_cast<int64_t>(findCaptures(given).size_bytes());
    for (const IngotTensor &capture : findCaptures(given))
      bytes += packedBytes(capture);
    return bytes;
  }

  void configure(StartInputs given, char *storage) override {
    functionIndex = scalar(given, 0);
    StartInputs originals = findCaptures(given);
    captures = {reinterpret_cast<IngotTensor *>(storage), originals.size()};
    storage += captures.size_bytes();
    for (size_t index = 0; index < captures.size(); ++index)
      captures[index] = pack(originals[index], storage);
  }

protected:
  Function &function(Call &call) const { return call.functions[functionIndex]; }

  /// Makes the input's element, and calls the function on it. The results last until its next call.
  std::span<const IngotTensor> apply(Call &call, const uint64_t *recipe) {
    Function &callee = function(call);
    input().make(call, recipe, callee.placesBefore(captures.size()));
    return callee.run(call, captures);
  }

private:
  StartInputs findCaptures(StartInputs given) const {
    return given.subspan(scalar(given, 1), scalar(given, 2));
  }

  size_t functionIndex = 0;
  /// Copies, in the iterator's storage.
  std::span<IngotTensor> captures;
};

/// Its recipe is the element itself: a count of words, and then the packed components.
class Map final : public FunctionStage {
public:
  Map(const Json &config, Memory &memory) : FunctionStage(config, memory), elements(memory) {}

  bool next(Call &call, Recipe &recipe) override {
    size_t head = recipe.size();
    if (!input().next(call, recipe))
      return false;
    std::span<const IngotTensor> components = apply(call, &recipe[head]);
    size_t words = 0;
    for (const IngotTensor &component : components)
      words += packedBytes(component) / sizeof(uint64_t);
    recipe.resize(head + 1 + words);
    recipe[head] = words;
    auto *place = reinterpret_cast<char *>(&recipe[head] + 1);
    for (const IngotTensor &component : components)
      pack(component, place);
    return true;
  }

  void unpack(const uint64_t *&recipe, bool isFirst) override {
    if (isFirst)
      elements.clear();
    uint64_t words = *recipe++;
    elements.push_back(reinterpret_cast<const char *>(recipe));
    recipe += words;
  }

  void deliver(Delivery &delivery) override {
    for (const TensorSpec &spec : function(delivery.call).spec.fetches) {
      Shape shape(reinterpret_cast<const int64_t *>(elements.front()), spec.rank());
      auto *place = static_cast<char *>(delivery.begin(shape).buffer->data);
      for (const char *&element : elements) {
        IngotTensor component = viewPacked(element, spec.rank(), spec.type);
        if (!std::ranges::equal(shapeOf(component), shape))
          throw Error(IngotInvalidArgument,
                      {"cannot batch elements of different shapes: one is ", shapeText(shape),
                       ", and another ", shapeText(shapeOf(component))});
        place = std::copy_n(static_cast<const char *>(component.data), byteCount(component), place);
      }
    }
  }

private:
  /// For each of the unpacked elements, its first component that is yet to be delivered.
  std::vector<const char *, CountingAllocator<const char *>> elements;
};

/// It passes on its input's recipes.
class Filter final : public FunctionStage {
public:
  using FunctionStage::FunctionStage;

  bool next(Call &call, Recipe &recipe) override {
    size_t head = recipe.size();
    while (input().next(call, recipe)) {
      if (integerAt(apply(call, &recipe[head]).front()) != 0)
        return true;
      recipe.resize(head);
    }
    return false;
  }
};

} // namespace

std::unique_ptr<Dataset> makeMap(const Json &config, Memory &memory) {
  return std::make_unique<Map>(config, memory);
}

std::unique_ptr<Dataset> makeFilter(const Json &config, Memory &memory) {
  return std::make_unique<Filter>(config, memory);
}

} // namespace ingot::runtime
