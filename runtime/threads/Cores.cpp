#include "runtime/threads/Cores.h"

#include <unistd.h>

#include <algorithm>

namespace ingot::runtime {

Cores::Cores() {
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    CPU_ZERO(&allowed);
}

int Cores::count() const {
  if (int known = CPU_COUNT(&allowed))
    return known;
  return std::max(1, static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
}

void Cores::keepOff(pthread_t thread, int core) const {
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (CPU_COUNT(&others) > 0)
    pthread_setaffinity_np(thread, sizeof others, &others);
}

void Cores::allowAll() const {
  if (CPU_COUNT(&allowed) > 1)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

} // namespace ingot::runtime
