// Writes JSON text, and keeps track of the commas.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ingot::runtime {

class JsonWriter {
public:
  template <typename Members>
  void object(Members writeMembers) {
    open('{');
    writeMembers();
    close('}');
  }

  template <typename Elements>
  void array(Elements writeElements) {
    open('[');
    writeElements();
    close(']');
  }

  /// Names the next value.
  JsonWriter &key(std::string_view name);

  void string(std::string_view value);
  void integer(int64_t value);
  /// Writes a value that is JSON already.
  void literal(std::string_view value);

  std::string take() { return std::move(text); }

private:
  void open(char bracket);
  void close(char bracket);
  void beginValue();

  std::string text;
  bool needsComma = false;
};

} // namespace ingot::runtime
