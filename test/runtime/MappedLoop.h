// What generated code does for a loop over `range(6).map(x => x * factor).shuffle(6)`.
#pragma once

#include "runtime/iterators/Routines.h"
#include "test/runtime/StandIn.h"

namespace ingot::runtime {

class MappedLoop {
public:
  MappedLoop() { seen.reserve(6); }

  /// Runs the loop, up to `rounds` times, on the dataset of that identity. Allocates nothing
  /// itself.
  int32_t run(int64_t identity, int64_t rounds = INT64_MAX) {
    scalars[Identity] = identity;
    roundLimit = rounds;
    seen.clear();
    return session.run(body);
  }

  void forgetSeeds() { scalars[Seed] = scalars[Seed2] = 0; }

  Scripted session = Scripted(R"(
      "functions": [{"name": "scale", "code": 1, "fetches": [{"dtype": "int64"}],
                     "feeds": [{"dtype": "int64"}, {"dtype": "int64"}]}],
      "resources": [{"name": "loop", "kind": "loop_iterator", "config":
        {"kind": "shuffle", "arguments": [6, 7, 8, 9], "inputs": [
          {"kind": "map", "arguments": [3, 4, 5], "inputs": [
            {"kind": "range", "arguments": [0, 1, 2]}]}]}}])",
                              nullptr, {scale});
  /// The elements of the last run.
  Integers seen;

private:
  enum Input : uint8_t { Seed = 7, Seed2, Identity, Factor, InputCount };

  static IngotStatus scale(IngotCall *call) {
    IngotStatus status = ingot_reserve(call, call->fetches, sizeof(int64_t));
    if (status == IngotOk)
      *static_cast<int64_t *>(call->fetches->data) =
          integerAt(call->feeds[0]) * integerAt(call->feeds[1]);
    return status;
  }

  IngotStatus loop(IngotCall *call) {
    IngotTensor inputs[InputCount];
    for (size_t index = 0; index < InputCount; ++index)
      inputs[index] = {&scalars[index], nullptr, 0, typeOf<int64_t>()};
    IngotStatus status = ingot_routine_loop_start(call, 0, inputs, InputCount, nullptr, 0);

    const int64_t none = 0;
    const IngotTensor sizes = {nullptr, &none, 1, typeOf<int64_t>()};
    const IngotResult results[] = {{&call->temporaries[0], nullptr, 0, typeOf<int64_t>()},
                                   {&call->temporaries[1], nullptr, 0, boolType}};
    while (status == IngotOk && std::ssize(seen) < roundLimit) {
      status = ingot_routine_loop_next(call, 0, &sizes, 1, results, 2);
      if (status != IngotOk || !*static_cast<bool *>(call->temporaries[1].data))
        break;
      seen.push_back(*static_cast<int64_t *>(call->temporaries[0].data));
    }
    return status;
  }

  int64_t scalars[InputCount] = {0, 6, 1, 0, Factor, 1, 6, 7, 11, 0, 10};
  int64_t roundLimit = 0;
  // NOLINTNEXTLINE(bugprone-capturing-this-in-member-variable): no test copies or moves one
  std::function<IngotStatus(IngotCall *)> body = [this](IngotCall *call) { return loop(call); };
};

} // namespace ingot::runtime
