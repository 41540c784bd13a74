// What a program asked of the GPU, as counters and as lines of JSON, for tests to check.
#pragma once

#include "test/cuda/ptx/Module.h"

#include <concepts>
#include <fstream>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace ingot::driver {

class Log {
public:
  /// One member of a line's object.
  struct Field {
    Field(std::string_view name, std::string_view text);
    Field(std::string_view name, ptx::Dim3 sizes);
    Field(std::string_view name, std::same_as<bool> auto flag)
        : name(name), json(flag ? "true" : "false") {}
    Field(std::string_view name, uint64_t number) : name(name), json(std::to_string(number)) {}

    std::string_view name;
    std::string json;
  };

  void open(const std::string &path);

  /// Appends a line, and adds one to the counter `event`.
  void record(std::string_view event, std::initializer_list<Field> fields = {});
  void count(std::string_view counter, uint64_t amount = 1);
  uint64_t counter(std::string_view name) const;

  /// Says on stderr, too, what the program did wrong.
  void recordError(std::string_view message);

private:
  std::ofstream file;
  std::map<std::string, uint64_t, std::less<>> counters;
};

} // namespace ingot::driver
