// Writes the log of the stand-in driver.
#include "test/cuda/driver/Log.h"

#include "test/cuda/driver/Failure.h"

#include <cstdio>
#include <iomanip>

namespace ingot::driver {

static std::string quote(std::string_view text) {
  std::ostringstream out;
  out << '"' << std::hex << std::setfill('0');
  for (unsigned char character : text) {
    if (character < ' ' || character > '~' || character == '"' || character == '\\')
      out << "\\u" << std::setw(4) << int{character};
    else
      out << character;
  }
  out << '"';
  return out.str();
}

Log::Field::Field(std::string_view name, std::string_view text) : name(name), json(quote(text)) {}

Log::Field::Field(std::string_view name, ptx::Dim3 sizes)
    : name(name), json(concatenate('[', sizes.x, ", ", sizes.y, ", ", sizes.z, ']')) {}

void Log::open(const std::string &path) {
  file.open(path, std::ios::app);
  requireValue(file.is_open(), "cannot append to '", path, "'");
}

void Log::record(std::string_view event, std::initializer_list<Field> fields) {
  count(event);
  if (!file.is_open())
    return;
  file << "{\"event\": " << quote(event);
  for (const Field &field : fields)
    file << ", " << quote(field.name) << ": " << field.json;
  // One write a line lets several processes share the file.
  file << "}\n" << std::flush;
}

void Log::count(std::string_view counter, uint64_t amount) {
  counters[std::string(counter)] += amount;
}

uint64_t Log::counter(std::string_view name) const {
  auto found = counters.find(name);
  return found == counters.end() ? 0 : found->second;
}

void Log::recordError(std::string_view message) {
  std::fputs(concatenate("CUDA stand-in: ", message, '\n').c_str(), stderr);
  record("error", {{"message", message}});
}

} // namespace ingot::driver
