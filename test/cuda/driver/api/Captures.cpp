// The API: recording a stream's work into a graph.
#include "test/cuda/driver/Driver.h"

using namespace ingot::driver;

static void checkMode(CUstreamCaptureMode mode) {
  requireValue(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, "the mode is unknown");
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return call([&](Driver &driver) {
    Stream &stream = driver.stream(handle);
    checkMode(mode);
    if (stream.kind == Stream::Kind::Legacy)
      fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the legacy stream cannot capture");
    if (!stream.end.capture.expired())
      fail(CUDA_ERROR_ILLEGAL_STATE, "the stream is capturing already");
    driver.captures.push_back(std::make_shared<Capture>(handle, mode, std::this_thread::get_id()));
    stream.end = {stream.end.task, driver.captures.back()};
  });
}

/// Whether every node is among `last`, or precedes one that is.
static bool isJoined(const std::vector<Node> &nodes, std::set<size_t> last) {
  for (size_t index = nodes.size(); index-- > 0;) {
    if (!last.contains(index))
      return false;
    last.insert(nodes[index].dependencies.begin(), nodes[index].dependencies.end());
  }
  return true;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  return call([&](Driver &driver) {
    Stream &stream = driver.stream(handle);
    pointee(graph) = nullptr;
    std::shared_ptr<Capture> capture = stream.end.capture.lock();
    if (!capture)
      fail(CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
    if (capture->origin != handle)
      breakCapture(*capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
                   "the capture began on another stream");
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        capture->thread != std::this_thread::get_id())
      breakCapture(*capture, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
                   "the capture began on another thread");

    std::erase(driver.captures, capture);
    if (capture->isInvalidated)
      fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    if (!isJoined(capture->nodes, stream.end.nodes))
      fail(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "this stream has not waited for all captured work");
    *graph = driver.graphs.add({std::move(capture->nodes)});
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
  return call([&](Driver &driver) {
    Stream &stream = driver.stream(handle);
    if (stream.kind == Stream::Kind::Legacy && driver.blockingCapture(stream.device))
      fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    pointee(status) = CU_STREAM_CAPTURE_STATUS_NONE;
    if (std::shared_ptr<Capture> capture = stream.end.capture.lock())
      *status = capture->isInvalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                       : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  return call([&](Driver &) {
    checkMode(pointee(mode));
    std::swap(*mode, thisThread().captureMode);
  });
}
