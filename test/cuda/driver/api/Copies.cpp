// The API: copies and memsets. Each waits no more than "API synchronization behavior" in the
// toolkit's documentation promises, which is less than its name suggests.
#include "test/cuda/driver/Driver.h"

using namespace ingot::driver;

static Operand onHost(const void *pointer) { return {addressOf(pointer), CU_MEMORYTYPE_HOST}; }
static Operand onDevice(CUdeviceptr address) { return {address, CU_MEMORYTYPE_DEVICE}; }
static Operand anywhere(CUdeviceptr address) { return {address, CU_MEMORYTYPE_UNIFIED}; }

/// Takes a pageable source at once, so that the caller may reuse it.
static void stage(Copy &copy) {
  if (copy.fromPlace == Place::Pageable)
    copy.staged.assign(hostPointer(copy.from), hostPointer(copy.from) + copy.size);
}

static void copyOnStream(Driver &driver, Operand to, Operand from, size_t size, CUstream handle) {
  Stream &stream = driver.stream(handle);
  if (size == 0)
    return;
  Copy copy = makeCopy(to, from, size, driver.memory);
  bool isCaptured = !stream.end.capture.expired();
  bool isOnHost = copy.toPlace != Place::Device && copy.fromPlace != Place::Device;
  if (!isCaptured && !isOnHost)
    stage(copy);
  driver.submit(stream, std::move(copy));
  if (!isCaptured && isOnHost)
    driver.wait(stream.end.task, stream.device, "copy");
}

static void copyNow(Driver &driver, Operand to, Operand from, size_t size) {
  Stream &stream = driver.stream(nullptr);
  if (size == 0)
    return;
  Copy copy = makeCopy(to, from, size, driver.memory);
  driver.checkUnsafeCall();
  bool waitsForCopy = copy.toPlace != Place::Device || copy.fromPlace == Place::Pinned;
  if (!waitsForCopy && copy.fromPlace == Place::Pageable) {
    driver.enqueue(stream, Marker{});
    driver.wait(stream.end.task, stream.device, "copy");
    stage(copy);
  }
  driver.submit(stream, std::move(copy));
  if (waitsForCopy)
    driver.wait(stream.end.task, stream.device, "copy");
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return call([&](Driver &driver) { copyNow(driver, anywhere(to), anywhere(from), size); });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  return call([&](Driver &driver) { copyNow(driver, onDevice(to), onHost(from), size); });
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
  return call([&](Driver &driver) { copyNow(driver, onHost(to), onDevice(from), size); });
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return call([&](Driver &driver) { copyNow(driver, onDevice(to), onDevice(from), size); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return call(
      [&](Driver &driver) { copyOnStream(driver, anywhere(to), anywhere(from), size, stream); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  return call(
      [&](Driver &driver) { copyOnStream(driver, onDevice(to), onHost(from), size, stream); });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  return call(
      [&](Driver &driver) { copyOnStream(driver, onHost(to), onDevice(from), size, stream); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return call(
      [&](Driver &driver) { copyOnStream(driver, onDevice(to), onDevice(from), size, stream); });
}

static void checkOwner(Driver &driver, CUdeviceptr address, CUcontext context) {
  int device = driver.context(context).device;
  const Memory::Block *block = driver.memory.find(address);
  requireValue(!block || block->device == device, Address{address}, " is of another context");
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext toContext, CUdeviceptr from,
                           CUcontext fromContext, size_t size, CUstream stream) {
  return call([&](Driver &driver) {
    checkOwner(driver, to, toContext);
    checkOwner(driver, from, fromContext);
    copyOnStream(driver, onDevice(to), onDevice(from), size, stream);
  });
}

static void fillOnStream(Driver &driver, Fill fill, CUstream handle) {
  Stream &stream = driver.stream(handle);
  if (fill.count > 0)
    driver.submit(stream, checkFill(fill, stream.device, driver.memory));
}

static void fillNow(Driver &driver, Fill fill) {
  fillOnStream(driver, fill, nullptr);
  if (fill.count > 0 && driver.memory.placeOf(fill.to, 1) == Place::Pinned) {
    Stream &stream = driver.stream(nullptr);
    driver.wait(stream.end.task, stream.device, "memset");
  }
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return call([&](Driver &driver) { fillNow(driver, {to, value, sizeof value, count}); });
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return call([&](Driver &driver) { fillNow(driver, {to, value, sizeof value, count}); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return call(
      [&](Driver &driver) { fillOnStream(driver, {to, value, sizeof value, count}, stream); });
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return call(
      [&](Driver &driver) { fillOnStream(driver, {to, value, sizeof value, count}, stream); });
}
