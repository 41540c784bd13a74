// The fixture of the stand-in driver's tests: a fresh driver, a context, a stream and one kernel.
#pragma once

#include "test/cuda/driver/StandIn.h"

#include <cuda.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#define ASSERT_OK(call) ASSERT_EQ(call, CUDA_SUCCESS)

namespace ingot::driver {

using Words = std::vector<uint32_t>;

class StandInTest : public testing::Test {
protected:
  void SetUp() override { start(); }
  void TearDown() override;

  /// Resets the driver. The keys are the settings' names, without their prefix.
  void configure(const std::map<std::string, std::string> &settings = {});
  /// Also makes the members below.
  void start(const std::map<std::string, std::string> &settings = {});

  /// A module of one empty kernel, `k`.
  static std::string emptyKernel(const std::string &signature, const std::string &body = "",
                                 const std::string &target = "sm_80");
  static CUfunction load(const std::string &text, const char *name = "k");

  static CUstream makeStream(unsigned flags = CU_STREAM_NON_BLOCKING);
  static CUevent makeEvent(unsigned flags = CU_EVENT_DEFAULT);
  static CUdeviceptr allocate(size_t count);
  static uint32_t *allocatePinned(size_t count);
  CUdeviceptr upload(const Words &words) const;
  Words download(CUdeviceptr address, size_t count) const;

  /// to[i] = from[i] + 1 for i below `count`.
  CUresult increment(CUdeviceptr to, CUdeviceptr from, unsigned count, CUstream on) const;

  std::string readLog() const;
  testing::AssertionResult logHas(const std::string &text) const;

  std::filesystem::path folder;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUfunction incrementKernel = nullptr;

private:
  std::vector<std::string> variables;
};

} // namespace ingot::driver
