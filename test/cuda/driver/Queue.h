// All the work that has been submitted and has not run. A task runs as late as it can, when the
// host waits for it or for one that follows it, so a missing synchronization always shows.
#pragma once

#include "test/cuda/driver/Failure.h"
#include "test/cuda/driver/HostGuard.h"

#include <chrono>
#include <functional>

namespace ingot::driver {

struct Task;
using TaskRef = std::shared_ptr<Task>;

struct Task {
  Operation operation;
  int device;
  /// Whether the legacy stream waits for it.
  bool isBlocking;

  uint64_t number = 0;
  /// The tasks that neither precede nor follow this one, by number. Any other precedes it if it has
  /// a lower number. Emptied when this one has run.
  std::vector<TaskRef> rivals;
  Footprint footprint;
  HostGuard guard;
  bool wasPolled = false;
  std::optional<std::chrono::steady_clock::time_point> finishTime;
};

class Queue {
public:
  explicit Queue(Machine machine) : machine(machine) {}

  /// Dependencies may be null or finished.
  TaskRef submit(Task task, const std::vector<TaskRef> &dependencies);

  /// Runs a task, which may be null, and all that precede it.
  void finish(const TaskRef &task);
  void finishDevice(int device);
  /// The first answer about a task is that it is not finished, and the second that it is.
  bool poll(const TaskRef &task);

  /// The newest pending tasks come first.
  std::vector<TaskRef> pendingOn(int device) const;

  /// After a fault, a device runs nothing more and this throws the fault's code.
  void checkHealth(int device) const;
  void clearFault(int device) { faults.erase(device); }

private:
  /// `isWanted` must hold for all that precedes a wanted task.
  void runPending(const std::function<bool(const Task &)> &isWanted);
  void runTask(Task &task);
  void raiseFault(const Task &task, const Failure &failure);

  Machine machine;
  std::vector<TaskRef> pending;
  uint64_t submitted = 0;
  std::map<int, CUresult> faults;
};

} // namespace ingot::driver
