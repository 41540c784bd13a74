// The cores that threads may run on.
#pragma once

#include <pthread.h>
#include <sched.h>

namespace ingot::runtime {

class Cores {
public:
  /// Those that the calling thread may use.
  Cores();

  int count() const;

  /// Moves `thread` off one core, if there is another.
  void keepOff(pthread_t thread, int core) const;

  /// Lets the calling thread use all of them again.
  void allowAll() const;

private:
  /// Empty if the system does not tell.
  cpu_set_t allowed;
};

} // namespace ingot::runtime
