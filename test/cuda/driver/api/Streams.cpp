// The API: streams and events.
#include "test/cuda/driver/Driver.h"

using namespace ingot::driver;

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
  return call([&](Driver &driver) {
    int device = driver.currentContext().device;
    requireValue(handle && flags <= CU_STREAM_NON_BLOCKING, "an argument is null or unknown");
    bool isBlocking = flags == CU_STREAM_DEFAULT;
    *handle = driver.streams.add(
        {device, isBlocking ? Stream::Kind::Blocking : Stream::Kind::NonBlocking});
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return call([&](Driver &driver) {
    driver.currentContext();
    driver.streams.remove(handle);
    std::erase_if(driver.captures, [&](const auto &capture) { return capture->origin == handle; });
  });
}

/// What the host waits for when it waits for a stream.
static TaskRef lastTask(Driver &driver, Stream &stream) {
  checkNotCaptured(stream.end, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  driver.checkUnsafeCall();
  if (stream.kind != Stream::Kind::Legacy)
    return stream.end.task;
  // The legacy stream also stands for the blocking ones.
  std::vector<TaskRef> pending = driver.queue.pendingOn(stream.device);
  auto newest = std::ranges::find_if(pending, &Task::isBlocking);
  if (newest != pending.end() && *newest != stream.end.task)
    driver.enqueue(stream, Marker{});
  return stream.end.task;
}

static void poll(Driver &driver, const TaskRef &task, int device) {
  if (!driver.queue.poll(task))
    fail(CUDA_ERROR_NOT_READY);
  driver.queue.checkHealth(device);
}

CUresult cuStreamSynchronize(CUstream handle) {
  return call([&](Driver &driver) {
    Stream &stream = driver.stream(handle);
    driver.wait(lastTask(driver, stream), stream.device, "stream");
  });
}

CUresult cuStreamQuery(CUstream handle) {
  return call([&](Driver &driver) {
    Stream &stream = driver.stream(handle);
    poll(driver, lastTask(driver, stream), stream.device);
  });
}

/// Waiting for a captured event draws a stream into the capture.
static void joinCapture(Stream &stream, const Position &event) {
  std::shared_ptr<Capture> ours = stream.end.capture.lock();
  std::shared_ptr<Capture> theirs = event.capture.lock();
  if (!theirs)
    breakCapture(*ours, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                 "a capturing stream cannot wait for work outside its capture");
  if (ours && ours != theirs)
    breakCapture(*ours, CUDA_ERROR_STREAM_CAPTURE_MERGE, "the event is of another capture");
  if (stream.kind == Stream::Kind::Legacy)
    breakCapture(*theirs, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream cannot capture");
  if (!ours)
    stream.end = {stream.end.task, theirs};
  stream.end.nodes.insert(event.nodes.begin(), event.nodes.end());
}

CUresult cuStreamWaitEvent(CUstream streamHandle, CUevent eventHandle, unsigned flags) {
  return call([&](Driver &driver) {
    Stream &stream = driver.stream(streamHandle);
    const Position &event = driver.events[eventHandle].position;
    requireValue(flags == CU_EVENT_WAIT_DEFAULT, "the stand-in knows no flags");
    if (!event.task && event.capture.expired())
      return;
    if (event.capture.expired() && stream.end.capture.expired())
      driver.enqueue(stream, Marker{}, {event.task});
    else
      joinCapture(stream, event);
  });
}

CUresult cuEventCreate(CUevent *handle, unsigned flags) {
  return call([&](Driver &driver) {
    int device = driver.currentContext().device;
    requireValue(handle && flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING),
                 "an argument is null or unknown");
    *handle = driver.events.add({device, (flags & CU_EVENT_DISABLE_TIMING) == 0});
  });
}

CUresult cuEventDestroy(CUevent handle) {
  return call([&](Driver &driver) {
    driver.currentContext();
    driver.events.remove(handle);
  });
}

CUresult cuEventRecord(CUevent eventHandle, CUstream streamHandle) {
  return call([&](Driver &driver) {
    Stream &stream = driver.stream(streamHandle);
    Event &event = driver.events[eventHandle];
    if (event.device != stream.device)
      fail(CUDA_ERROR_INVALID_HANDLE, "the event and the stream are of different contexts");
    if (!stream.end.capture.expired()) {
      event.position = {nullptr, stream.end.capture, stream.end.nodes};
      return;
    }
    driver.enqueue(stream, Marker{});
    event.position = {stream.end.task};
  });
}

static Event &awaitableEvent(Driver &driver, CUevent handle) {
  Event &event = driver.events[handle];
  checkNotCaptured(event.position, CUDA_ERROR_CAPTURED_EVENT);
  driver.checkUnsafeCall();
  return event;
}

CUresult cuEventSynchronize(CUevent handle) {
  return call([&](Driver &driver) {
    Event &event = awaitableEvent(driver, handle);
    driver.wait(event.position.task, event.device, "event");
  });
}

CUresult cuEventQuery(CUevent handle) {
  return call([&](Driver &driver) {
    Event &event = awaitableEvent(driver, handle);
    poll(driver, event.position.task, event.device);
  });
}

static std::chrono::steady_clock::time_point timeOf(const Event &event) {
  if (!event.keepsTime || !event.position.task)
    fail(CUDA_ERROR_INVALID_HANDLE,
         "an event keeps no time, or was not recorded outside a capture");
  if (!event.position.task->finishTime)
    fail(CUDA_ERROR_NOT_READY);
  return *event.position.task->finishTime;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return call([&](Driver &driver) {
    driver.currentContext();
    std::chrono::duration<float, std::milli> elapsed =
        timeOf(driver.events[end]) - timeOf(driver.events[start]);
    pointee(milliseconds) = elapsed.count();
  });
}

// CUDA 12.8 renamed the function. Drivers keep the old name for programs that run on older ones.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(milliseconds, start, end);
}
#endif
