#include "runtime/session/Function.h"

#include "runtime/session/Call.h"

#include <algorithm>

namespace ingot::runtime {

Function::Tensors::Tensors(const std::vector<TensorSpec> &specs, Memory &memory)
    : buffers(memory, specs.size()), views(specs.size()) {
  for (const TensorSpec &spec : specs)
    shapes.resize(shapes.size() + spec.shape.size());
  int64_t *shape = shapes.data();
  for (const TensorSpec &spec : specs) {
    places.push_back({&buffers[places.size()], shape, spec.rank(), spec.type});
    shape += spec.rank();
  }
}

void Function::Tensors::updateViews() {
  std::ranges::transform(places, views.begin(), [](const IngotResult &place) {
    return IngotTensor{place.buffer->data, place.shape, place.rank, place.type};
  });
}

Function::Function(const EntrySpec &spec, const IngotCode &code, Memory &memory)
    : spec(spec), code(code.entries[spec.codeIndex]), arguments(spec.feeds, memory),
      results(spec.fetches, memory), temporaries(memory, code.temporaryCount) {}

std::span<const IngotTensor> Function::run(Call &call, std::span<const IngotTensor> lastArguments) {
  arguments.updateViews();
  std::ranges::copy_backward(lastArguments, arguments.views.end());

  IngotCall &frame = call;
  IngotCall caller = frame;
  frame.feeds = arguments.views.data();
  frame.temporaries = temporaries.data();
  frame.fetches = results.buffers.data();
  frame.fetchShapes = results.shapes.data();
  IngotStatus status = code(&frame);
  frame = caller;

  if (status != IngotOk)
    throw Error(status, {call.error.text()});
  results.updateViews();
  return results.views;
}

void Function::release() noexcept {
  arguments.buffers.release();
  results.buffers.release();
  temporaries.release();
}

} // namespace ingot::runtime
