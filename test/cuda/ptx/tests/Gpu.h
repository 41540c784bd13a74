// What the interpreter's tests share: arrays in global memory, and launches with plain arguments.
#pragma once

#include "test/cuda/ptx/Module.h"

#include <gtest/gtest.h>

#include <cstring>

namespace ingot::ptx {

/// Holds if `text`, such as the description of a fault, contains `part`.
testing::AssertionResult mentions(const std::string &text, std::string_view part);

/// A module with the kernel `test`, which has `body`. The body finds the kernel's one argument in
/// %data, its thread's and block's numbers in %t and %b, the address %data + 4 * %t in %own, 128
/// words of shared memory at `tile`, and the address of word %t of them in %slot. It may use %p0,
/// %h0, %r0 and %d0 (of 1, 16, 32 and 64 bits), and so on up to 9.
std::string moduleAround(std::string_view body, std::string_view declarations = "");

/// The product of two matrices that are stored by rows, and share a side of length `depth`.
std::vector<float> plainProduct(const std::vector<float> &a, const std::vector<float> &b,
                                size_t depth);

class Gpu : public testing::Test {
protected:
  template <class T>
  DeviceAddress upload(const std::vector<T> &values) {
    DeviceAddress address = memory.allocate(values.size() * sizeof(T));
    memory.write(address, values.data(), values.size() * sizeof(T));
    return address;
  }

  template <class T>
  std::vector<T> download(DeviceAddress address) {
    std::vector<T> values(memory.rangeOf(address)->size / sizeof(T));
    memory.read(values.data(), address, values.size() * sizeof(T));
    return values;
  }

  /// These return the error, or an empty string.
  std::string load(std::string_view text);
  std::string loadBuilt(const std::string &fileName);
  std::string launch(std::string_view name, Dim3 grid, Dim3 block,
                     const std::vector<uint64_t> &arguments);
  /// Runs `moduleAround(body)` on `data`.
  std::string run(std::string_view body, Dim3 block = {}, Dim3 grid = {});
  /// The first `count` words of `data`.
  std::vector<uint32_t> words(size_t count);

  GlobalMemory memory;
  std::unique_ptr<Module> module;
  Launch options;
  Statistics statistics;
  /// 128 words, all zero.
  DeviceAddress data = upload(std::vector<uint32_t>(128));
};

} // namespace ingot::ptx
