// The fixture of the interpreter's tests.
#include "test/cuda/ptx/tests/Gpu.h"

#include <fstream>
#include <sstream>

namespace ingot::ptx {

testing::AssertionResult mentions(const std::string &text, std::string_view part) {
  if (text.find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << text << "\" lacks \"" << part << "\"";
}

std::string moduleAround(std::string_view body, std::string_view declarations) {
  std::ostringstream text;
  text << ".version 8.0\n.target sm_90\n.address_size 64\n"
       << declarations << R"(
.entry test(.param .u64 argument) {
  .reg .pred %p<10>; .reg .b16 %h<10>; .reg .b32 %r<10>, %t, %b; .reg .b64 %d<10>, %data, %own, %slot;
  .shared .align 16 .b32 tile[128];
  ld.param.u64 %data, [argument]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x;
  mov.u64 %slot, tile; mad.wide.u32 %slot, %t, 4, %slot; mad.wide.u32 %own, %t, 4, %data;
)" << body
       << "\n}\n";
  return text.str();
}

std::vector<float> plainProduct(const std::vector<float> &a, const std::vector<float> &b,
                                size_t depth) {
  size_t columns = b.size() / depth;
  std::vector<float> product(a.size() / depth * columns);
  for (size_t i = 0; i < product.size(); ++i)
    for (size_t k = 0; k < depth; ++k)
      product[i] += a[i / columns * depth + k] * b[k * columns + i % columns];
  return product;
}

std::string Gpu::load(std::string_view text) {
  std::string error;
  module = Module::load(text, memory, error);
  return error;
}

std::string Gpu::loadBuilt(const std::string &fileName) {
  std::ostringstream text;
  text << std::ifstream(INGOT_BUILT_PTX_FOLDER "/" + fileName).rdbuf();
  return load(text.str());
}

std::string Gpu::launch(std::string_view name, Dim3 grid, Dim3 block,
                        const std::vector<uint64_t> &arguments) {
  const Kernel *kernel = module ? module->findKernel(name) : nullptr;
  if (!kernel || kernel->parameters.size() != arguments.size())
    return "no such kernel";
  std::vector<std::byte> bytes(kernel->parameterBytes);
  for (size_t i = 0; i < arguments.size(); ++i)
    std::memcpy(&bytes[kernel->parameters[i].offset], &arguments[i], kernel->parameters[i].size);
  Launch launch = options;
  launch.grid = grid;
  launch.block = block;
  launch.parameters = bytes;
  return module->launch(*kernel, launch, &statistics).value_or("");
}

std::string Gpu::run(std::string_view body, Dim3 block, Dim3 grid) {
  std::string error = load(moduleAround(body));
  return error.empty() ? launch("test", grid, block, {data}) : error;
}

std::vector<uint32_t> Gpu::words(size_t count) {
  std::vector<uint32_t> all = download<uint32_t>(data);
  all.resize(count);
  return all;
}

} // namespace ingot::ptx
