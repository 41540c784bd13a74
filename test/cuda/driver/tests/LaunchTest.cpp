// Loading modules, and the limits on a launch.
#include "test/cuda/driver/tests/StandInTest.h"

#include <bit>
#include <fstream>

namespace ingot::driver {
namespace {

class LaunchTest : public StandInTest {
protected:
  struct Sizes {
    unsigned x = 1, y = 1, z = 1;
  };

  static CUresult launch(CUfunction function, Sizes grid, Sizes block, unsigned sharedBytes = 0) {
    return cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedBytes,
                          nullptr, nullptr, nullptr);
  }

  static CUresult tryLoad(const std::string &text) {
    CUmodule module = nullptr;
    return cuModuleLoadData(&module, text.c_str());
  }

  static std::string withSharedMemory(int bytes) {
    return emptyKernel("()",
                       ".shared .align 4 .b8 tile[" + std::to_string(bytes) +
                           "];\n.reg .b32 %r<2>;\nmov.u32 %r1, 0;\nst.shared.u32 [tile], %r1;");
  }
};

TEST_F(LaunchTest, ExplainsBadPtx) {
  char log[8] = {};
  CUjit_option keys[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, std::bit_cast<void *>(sizeof log)};
  CUmodule module = nullptr;
  EXPECT_EQ(cuModuleLoadDataEx(&module, "no PTX", 2, keys, values), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(std::string(log).size(), 7U);
  EXPECT_EQ(std::bit_cast<size_t>(values[1]), 7U);
}

TEST_F(LaunchTest, RefusesTargetOfAnotherGpu) {
  EXPECT_EQ(tryLoad(emptyKernel("()", "", "sm_90")), CUDA_ERROR_INVALID_PTX);
  start({{"CAPABILITY", "10.0"}});
  EXPECT_EQ(tryLoad(emptyKernel("()", "", "sm_90")), CUDA_SUCCESS);
  EXPECT_EQ(tryLoad(emptyKernel("()", "", "sm_90a")), CUDA_ERROR_INVALID_PTX);
}

TEST_F(LaunchTest, LimitsParametersAndStaticSharedMemory) {
  EXPECT_EQ(tryLoad(emptyKernel("(.param .align 8 .b8 p[4096])")), CUDA_SUCCESS);
  EXPECT_EQ(tryLoad(emptyKernel("(.param .align 8 .b8 p[4104])")), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(tryLoad(withSharedMemory(49152)), CUDA_SUCCESS);
  EXPECT_EQ(tryLoad(withSharedMemory(49156)), CUDA_ERROR_INVALID_PTX);
}

TEST_F(LaunchTest, DumpsModules) {
  start({{"DUMP", folder / "modules"}});
  std::vector files(std::filesystem::directory_iterator(folder / "modules"), {});
  ASSERT_EQ(files.size(), 1U);
  std::string directive;
  std::ifstream(files[0].path()) >> directive;
  EXPECT_EQ(directive, ".version");
  EXPECT_EQ(files[0].path().extension(), ".ptx");
}

TEST_F(LaunchTest, FunctionGoesWithItsModule) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  ASSERT_OK(cuModuleLoadData(&module, emptyKernel("()").c_str()));
  EXPECT_EQ(cuModuleGetFunction(&function, module, "other"), CUDA_ERROR_NOT_FOUND);
  ASSERT_OK(cuModuleGetFunction(&function, module, "k"));
  ASSERT_OK(cuModuleUnload(module));
  EXPECT_EQ(launch(function, {}, {}), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(LaunchTest, LimitsGridAndBlock) {
  CUfunction kernel = load(emptyKernel("()"));
  EXPECT_EQ(launch(kernel, {1, 65535}, {16, 1, 64}), CUDA_SUCCESS);
  for (Sizes grid : {Sizes{0}, Sizes{1U << 31}, Sizes{1, 65536}, Sizes{1, 1, 65536}})
    EXPECT_EQ(launch(kernel, grid, {}), CUDA_ERROR_INVALID_VALUE);
  for (Sizes block : {Sizes{1, 0}, Sizes{1025}, Sizes{33, 32}, Sizes{1, 1, 65}})
    EXPECT_EQ(launch(kernel, {}, block), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(LaunchTest, KeepsToKernelsOwnBounds) {
  CUfunction bounded = load(emptyKernel("() .maxntid 64, 1, 1"));
  EXPECT_EQ(launch(bounded, {}, {8, 8}), CUDA_SUCCESS);
  EXPECT_EQ(launch(bounded, {}, {65}), CUDA_ERROR_INVALID_VALUE);
  CUfunction exact = load(emptyKernel("() .reqntid 64, 1, 1"));
  EXPECT_EQ(launch(exact, {}, {64}), CUDA_SUCCESS);
  EXPECT_EQ(launch(exact, {}, {8, 8}), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(LaunchTest, MuchSharedMemoryNeedsOptIn) {
  constexpr auto attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  CUfunction kernel = load(withSharedMemory(1024));
  EXPECT_EQ(launch(kernel, {}, {}, 47 * 1024), CUDA_SUCCESS);
  EXPECT_EQ(launch(kernel, {}, {}, 48 * 1024), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuFuncSetAttribute(kernel, attribute, 163 * 1024), CUDA_ERROR_INVALID_VALUE);
  ASSERT_OK(cuFuncSetAttribute(kernel, attribute, 162 * 1024));
  EXPECT_EQ(launch(kernel, {}, {}, 162 * 1024), CUDA_SUCCESS);
  EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
}

TEST_F(LaunchTest, MeasuresTrafficOnRequest) {
  start({{"TRAFFIC", "1"}});
  ASSERT_OK(increment(allocate(32), upload(Words(33)) + 4, 32, stream));
  ASSERT_OK(cuStreamSynchronize(stream));
  EXPECT_TRUE(logHas(R"("line": 14, "memory": "global", "actual": 5, "ideal": 4})"));
  EXPECT_EQ(cudaStandInCounter("global_sectors"), 9U);
  EXPECT_EQ(cudaStandInCounter("ideal_global_sectors"), 8U);
}

TEST_F(LaunchTest, CopiesParameterBufferAtOnce) {
  CUdeviceptr data = upload({1, 2});
  CUdeviceptr buffer[] = {data, data};
  size_t size = sizeof buffer;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  ASSERT_OK(cuLaunchKernel(incrementKernel, 1, 1, 1, 2, 1, 1, 0, stream, nullptr, extra));
  buffer[0] = 0;
  EXPECT_EQ(download(data, 2), (Words{2, 3}));
  size = 8;
  EXPECT_EQ(cuLaunchKernel(incrementKernel, 1, 1, 1, 2, 1, 1, 0, stream, nullptr, extra),
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  EXPECT_EQ(launch(incrementKernel, {}, {}), CUDA_ERROR_INVALID_VALUE);
}

} // namespace
} // namespace ingot::driver
