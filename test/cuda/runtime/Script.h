// Sessions for a GPU whose entries run a test's own code, in the place of generated code.
#pragma once

#include "runtime/gpu/Interface.h"
#include "test/runtime/StandIn.h"

#include <cuda.h>

namespace ingot::runtime {

using Words = std::vector<int32_t>;

/// What a script may do. A step that fails ends the script as it would end generated code.
class Steps {
public:
  explicit Steps(IngotCall *call) : call(call), gpu(ingot_gpu_call(call)) {}

  static constexpr IngotSite site = {"step", "model.json:1:1"};
  static constexpr IngotSite checkSite = {"check", "model.json:2:1\nmodel.json:3:1"};

  void require(IngotStatus status);
  void *reserve(int32_t temporary, int64_t bytes);
  /// Uploads to a temporary.
  void *put(int32_t temporary, const Words &words);
  /// Downloads and waits.
  Words get(const void *address, size_t count);

  /// Launches `target[i] = source[i] + addend`, as one of two kernels that do the same.
  void add(void *target, const void *source, int64_t count, int32_t addend, bool second = false);
  /// Adds to the variable "w", unless a check has failed.
  void update(int32_t addend);
  /// Defers a check that the word at `address` is 0. Its message also shows `tag`.
  void checkZero(const void *address, int32_t tag = 0);
  /// Sets the host's variable "n".
  void assign(int32_t value);
  /// Claims blocks of the random stream, and gives the first one's number.
  uint64_t advance(int64_t blocks);

  IngotCall *call;
  IngotGpuCall *gpu;
};

/// The program has "w", four words on the GPU; "n", a word on the host; and "large", on the host.
class Script {
public:
  enum Variable : uint8_t { W, N, Large };
  using Body = std::function<void(Steps &)>;

  static IngotGpuCode defaultCode();

  /// Throws as `create` would fail.
  explicit Script(const std::string &options = "{}", const IngotGpuCode &code = defaultCode());
  Script share() const;

  IngotSession *get() const { return session.get(); }
  int32_t run(const Body &body);
  /// Runs the entry that takes a matrix of words, and gives one of the same shape in `view`.
  int32_t map(const DLTensor &feed, const Body &body);
  /// The same, with three launches that add up to `addend`.
  int32_t map(const DLTensor &feed, int32_t addend);

  Words variable(const char *name) const;
  bool isInitialized(const std::string &name) const;
  /// A member of the report's "gpu".
  int64_t count(const char *name) const;

  DLTensor view = {};

private:
  Script(std::shared_ptr<IngotGpuCode> code, IngotSession *session)
      : code(std::move(code)), session(session) {}

  std::shared_ptr<IngotGpuCode> code;
  SessionHandle session;
};

/// Starts from a fresh stand-in, and ends by checking that it saw no mistake and no leak.
class GpuTest : public testing::Test {
protected:
  void SetUp() override { restart(); }
  void TearDown() override;

  /// `setting` is one of the stand-in's, such as "MEMORY".
  void restart(const std::string &setting = "", const std::string &value = "");

  bool expectsMistake = false;
};

} // namespace ingot::runtime
