// The API: modules, functions and launches.
#include "test/cuda/driver/Driver.h"

#include <cstdio>

using namespace ingot;
using namespace ingot::driver;

namespace {

struct JitOptions {
  std::span<CUjit_option> keys;
  void **values;

  void **find(CUjit_option key) const {
    auto found = std::ranges::find(keys, key);
    return found == keys.end() ? nullptr : &values[found - keys.begin()];
  }

  /// A log's size is passed, and passed back, in the place of a pointer.
  void writeLog(CUjit_option bufferKey, CUjit_option sizeKey, const std::string &text) const {
    void **buffer = find(bufferKey);
    void **size = find(sizeKey);
    auto capacity = static_cast<unsigned>(size ? addressOf(*size) : 0);
    if (!buffer || capacity == 0)
      return;
    std::snprintf(static_cast<char *>(*buffer), capacity, "%s", text.c_str());
    *size = hostPointer(std::min<size_t>(text.size(), capacity - 1));
  }
};

} // namespace

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned optionCount,
                            CUjit_option *keys, void **values) {
  return call([&](Driver &driver) {
    int device = driver.currentContext().device;
    requireValue(handle && image && (optionCount == 0 || (keys && values)), "an argument is null");
    driver.checkUnsafeCall();
    JitOptions options{{keys, optionCount}, values};
    options.writeLog(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    try {
      std::string_view text = static_cast<const char *>(image);
      *handle = driver.modules.add({device, loadModule(text, driver.settings, driver.memory)});
      driver.log.record("load_module", {{"bytes", text.size()}});
    } catch (const Failure &failure) {
      options.writeLog(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                       failure.message);
      throw;
    }
    options.writeLog(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
  });
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
  return cuModuleLoadDataEx(handle, image, 0, nullptr, nullptr);
}

CUresult cuModuleUnload(CUmodule handle) {
  return call([&](Driver &driver) {
    int device = driver.currentContext().device;
    if (driver.modules[handle].device != device)
      fail(CUDA_ERROR_INVALID_CONTEXT, "the module is of another context");
    driver.checkUnsafeCall();
    driver.queue.finishDevice(device);
    for (auto [kernel, function] : driver.modules.remove(handle).functions)
      driver.functions.remove(function);
  });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
  return call([&](Driver &driver) {
    driver.currentContext();
    requireValue(function && name, "an argument is null");
    Module &module = driver.modules[handle];
    const ptx::Kernel *kernel = module.code->findKernel(name);
    if (!kernel)
      fail(CUDA_ERROR_NOT_FOUND);
    CUfunction &known = module.functions[kernel];
    if (!known)
      known = driver.functions.add(
          {module.device, module.code, kernel, defaultSharedBytes - kernel->staticSharedBytes});
    *function = known;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule handle, const char *name) {
  return call([&](Driver &driver) {
    driver.currentContext();
    requireValue(name && (address || size), "an argument is null");
    std::optional<ptx::GlobalMemory::Range> range = driver.modules[handle].code->findVariable(name);
    if (!range)
      fail(CUDA_ERROR_NOT_FOUND);
    if (address)
      *address = range->base;
    if (size)
      *size = range->size;
  });
}

static int attributeOf(CUfunction_attribute attribute, const Function &function) {
  switch (attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return function.maxThreads();
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
    return function.kernel->staticSharedBytes;
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    return function.maxDynamicSharedBytes;
  case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    return function.module.lock()->target();
  default:
    fail(CUDA_ERROR_INVALID_VALUE, "the stand-in does not know the attribute ", attribute);
  }
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle) {
  return call([&](Driver &driver) {
    driver.currentContext();
    pointee(value) = attributeOf(attribute, driver.functions[handle]);
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return call([&](Driver &driver) {
    driver.currentContext();
    Function &function = driver.functions[handle];
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
      requireValue(value >= -1 && value <= 100, value, " is not a percentage");
      return;
    }
    requireValue(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "the attribute ",
                 attribute, " cannot be set");
    int limit = driver.settings.maxSharedBytes() - function.kernel->staticSharedBytes;
    requireValue(value >= 0 && value <= limit, function.kernel->name, " cannot have ", value,
                 " bytes of dynamic shared memory: the limit is ", limit);
    function.maxDynamicSharedBytes = value;
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned gridX, unsigned gridY, unsigned gridZ,
                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                        CUstream streamHandle, void **parameters, void **extra) {
  return call([&](Driver &driver) {
    Stream &stream = driver.stream(streamHandle);
    const Function &function = driver.functions[handle];
    if (function.device != stream.device || function.device != driver.currentContext().device)
      fail(CUDA_ERROR_INVALID_HANDLE, "the function or the stream is of another context");
    driver.submit(stream, makeLaunch(function, {handle, gridX, gridY, gridZ, blockX, blockY, blockZ,
                                                sharedBytes, parameters, extra}));
  });
}
