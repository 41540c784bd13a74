// The fixture of the stand-in driver's tests.
#include "test/cuda/driver/tests/StandInTest.h"

#include <unistd.h>

#include <fstream>

namespace ingot::driver {

constexpr const char *incrementText = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .entry increment(.param .u64 to, .param .u64 from) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<6>;
  ld.param.u64 %rd1, [to];
  ld.param.u64 %rd2, [from];
  mov.u32 %r1, %tid.x;
  mul.wide.u32 %rd3, %r1, 4;
  add.s64 %rd4, %rd1, %rd3;
  add.s64 %rd5, %rd2, %rd3;
  ld.global.u32 %r2, [%rd5];
  add.s32 %r3, %r2, 1;
  st.global.u32 [%rd4], %r3;
  ret;
}
)";

void StandInTest::TearDown() {
  cudaStandInReset();
  for (const std::string &name : variables)
    unsetenv(name.c_str());
  std::filesystem::remove_all(folder);
}

void StandInTest::configure(const std::map<std::string, std::string> &settings) {
  TearDown();
  folder = std::filesystem::path(testing::TempDir()) / ("stand-in-" + std::to_string(getpid()));
  std::filesystem::create_directories(folder);
  std::map<std::string, std::string> all = settings;
  all["LOG"] = folder / "log";
  for (const auto &[name, value] : all) {
    variables.push_back("CUDA_STAND_IN_" + name);
    setenv(variables.back().c_str(), value.c_str(), 1);
  }
}

void StandInTest::start(const std::map<std::string, std::string> &settings) {
  configure(settings);
  ASSERT_OK(cuInit(0));
  ASSERT_OK(cuDevicePrimaryCtxRetain(&context, 0));
  ASSERT_OK(cuCtxSetCurrent(context));
  stream = makeStream();
  incrementKernel = load(incrementText, "increment");
}

std::string StandInTest::emptyKernel(const std::string &signature, const std::string &body,
                                     const std::string &target) {
  return ".version 8.0\n.target " + target + "\n.address_size 64\n.visible .entry k" + signature +
         "\n{\n" + body + "\nret;\n}\n";
}

CUfunction StandInTest::load(const std::string &text, const char *name) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  EXPECT_EQ(cuModuleLoadData(&module, text.c_str()), CUDA_SUCCESS);
  EXPECT_EQ(cuModuleGetFunction(&function, module, name), CUDA_SUCCESS);
  return function;
}

CUstream StandInTest::makeStream(unsigned flags) {
  CUstream made = nullptr;
  EXPECT_EQ(cuStreamCreate(&made, flags), CUDA_SUCCESS);
  return made;
}

CUevent StandInTest::makeEvent(unsigned flags) {
  CUevent event = nullptr;
  EXPECT_EQ(cuEventCreate(&event, flags), CUDA_SUCCESS);
  return event;
}

CUdeviceptr StandInTest::allocate(size_t count) {
  CUdeviceptr address = 0;
  EXPECT_EQ(cuMemAlloc(&address, 4 * count), CUDA_SUCCESS);
  return address;
}

uint32_t *StandInTest::allocatePinned(size_t count) {
  void *pointer = nullptr;
  EXPECT_EQ(cuMemAllocHost(&pointer, 4 * count), CUDA_SUCCESS);
  return static_cast<uint32_t *>(pointer);
}

CUdeviceptr StandInTest::upload(const Words &words) const {
  CUdeviceptr address = allocate(words.size());
  EXPECT_EQ(cuMemcpyHtoDAsync(address, words.data(), 4 * words.size(), stream), CUDA_SUCCESS);
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_SUCCESS);
  return address;
}

Words StandInTest::download(CUdeviceptr address, size_t count) const {
  Words words(count);
  EXPECT_EQ(cuMemcpyDtoHAsync(words.data(), address, 4 * count, stream), CUDA_SUCCESS);
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_SUCCESS);
  return words;
}

CUresult StandInTest::increment(CUdeviceptr to, CUdeviceptr from, unsigned count,
                                CUstream on) const {
  void *parameters[] = {&to, &from};
  return cuLaunchKernel(incrementKernel, 1, 1, 1, count, 1, 1, 0, on, parameters, nullptr);
}

std::string StandInTest::readLog() const {
  std::ifstream file(folder / "log");
  return {std::istreambuf_iterator<char>(file), {}};
}

testing::AssertionResult StandInTest::logHas(const std::string &text) const {
  std::string log = readLog();
  return testing::AssertionResult(log.find(text) != std::string::npos) << "the log is:\n" << log;
}

} // namespace ingot::driver
