// What the API's handles stand for.
#pragma once

#include "test/cuda/driver/Queue.h"

#include <algorithm>
#include <set>
#include <thread>

namespace ingot::driver {

/// No value is given out twice, so a destroyed handle stays invalid.
uintptr_t nextHandleValue();

template <typename Handle, typename Object>
class HandleTable {
public:
  HandleTable(const char *kind, CUresult badHandle) : kind(kind), badHandle(badHandle) {}

  Handle add(Object object) {
    auto handle = std::bit_cast<Handle>(nextHandleValue());
    objects.emplace(handle, std::move(object));
    return handle;
  }

  Object &operator[](Handle handle) {
    auto found = objects.find(handle);
    if (found == objects.end())
      fail(badHandle, Address{addressOf(handle)}, " is not a live ", kind);
    return found->second;
  }

  Object remove(Handle handle) {
    Object object = std::move((*this)[handle]);
    objects.erase(handle);
    return object;
  }

  /// Removes what a device's context leaves behind, and logs it as leaked.
  void reset(int device, Log &log) {
    size_t count =
        std::erase_if(objects, [&](const auto &entry) { return entry.second.device == device; });
    if (count > 0)
      log.record("leak", {{"kind", kind}, {"count", count}});
  }

  std::map<Handle, Object> objects;

private:
  const char *kind;
  CUresult badHandle;
};

struct Module {
  int device;
  std::shared_ptr<ptx::Module> code;
  std::map<const ptx::Kernel *, CUfunction> functions;
};

struct Node {
  Operation operation;
  /// Indices of earlier nodes.
  std::set<size_t> dependencies;
};

struct Graph {
  std::vector<Node> nodes;
  /// The index of each node that has been given a handle.
  std::map<CUgraphNode, size_t> indices;
};

struct ExecutableGraph {
  int device;
  CUgraph source;
  std::vector<Node> nodes;
  TaskRef lastLaunch;
};

struct Capture {
  CUstream origin;
  CUstreamCaptureMode mode;
  std::thread::id thread;
  std::vector<Node> nodes;
  bool isInvalidated = false;
};

/// A point in a stream: after a task, or, during a capture, after some of its nodes.
struct Position {
  TaskRef task;
  /// Expires when the capture ends.
  std::weak_ptr<Capture> capture;
  std::set<size_t> nodes;
};

struct Stream {
  enum class Kind { Legacy, Blocking, NonBlocking };

  int device;
  Kind kind;
  Position end;
};

struct Event {
  int device;
  bool keepsTime;
  Position position;
};

/// A device's primary context.
struct Context {
  int device;
  CUcontext handle;
  int references = 0;
  Stream legacyStream;
  std::map<std::thread::id, Stream> threadStreams;
};

} // namespace ingot::driver
