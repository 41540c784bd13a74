#include "runtime/gpu/Device.h"

#include "runtime/gpu/Session.h"
#include "runtime/session/SharedState.h"

namespace ingot::runtime::gpu {

Device::Device(SharedState &state, const IngotGpuCode &code)
    : code(code), context(state.options.gpu, code.architecture), memory(context, state.memory),
      pinnedMemory(context, state.memory), fixedMemory(context, unlimited),
      fixedPinnedMemory(context, unlimited),
      module(context, {code.ptx, code.kernels, code.kernelCount}),
      constants(fixedMemory, code.constantCount),
      variableBuffers(memory, state.variables.specs.size()), variables(state.variables) {
  // All is allocated first, so that a failure frees nothing that the GPU is still writing.
  constantAddresses.reserve(code.constantCount);
  for (int64_t index = 0; index < code.constantCount; ++index)
    constantAddresses.push_back(constants.reserve(index, code.constants[index].bytes));
  for (size_t index = 0; index < variables.specs.size(); ++index)
    if (variables.isOnGpu(index))
      variableBuffers.reserve(index, variables.byteCount(index));

  initializeMemory();
  for (size_t index = 0; index < variables.specs.size(); ++index)
    if (variables.isOnGpu(index))
      variables.buffers[index] = variableBuffers[index];
}

Device::~Device() {
  for (size_t index = 0; index < variables.specs.size(); ++index)
    if (variables.isOnGpu(index))
      variables.buffers[index] = {};
}

void Device::initializeMemory() {
  Context::Scope scope(context);
  const cuda::Driver &driver = context.driver;
  Owned<cuda::Stream> stream = context.createStream();
  for (int64_t index = 0; index < code.constantCount; ++index)
    if (auto [data, bytes] = code.constants[index]; bytes > 0)
      driver.check(driver.upload(cuda::toAddress(constants[index].data), data, bytes, stream.get()),
                   "copy a constant");
  // Generated code may load from a variable before it checks that the variable has a value.
  for (size_t index = 0; index < variables.specs.size(); ++index)
    if (auto [data, bytes] = variableBuffers[index]; bytes > 0)
      driver.check(driver.fill(cuda::toAddress(data), 0, bytes, stream.get()), "clear a variable");
  driver.check(driver.awaitStream(stream.get()), "set up constants and variables");
}

std::unique_ptr<SessionGpu> Device::attach(Call &call) {
  Context::Scope scope(context);
  return std::make_unique<Session>(*this, call);
}

const Module &Device::load(const Program &program) {
  std::lock_guard guard(programMutex);
  return programs.try_emplace(&program, context, program).first->second;
}

static std::unique_ptr<SharedGpu> openDevice(SharedState &state, const IngotGpuCode &code) {
  return std::make_unique<Device>(state, code);
}

} // namespace ingot::runtime::gpu

const IngotGpuBackend ingot_gpu_backend = {ingot::runtime::gpu::openDevice};
