// A small JSON reader for the manifest, session options and checkpoint headers. The runtime has its
// own because it is part of every compiled library, where a general one would double the size.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::runtime {

struct Json {
  enum class Kind : uint8_t { Null, False, True, Number, String, Array, Object };

  /// How deep arrays and objects may nest.
  static constexpr int depthLimit = 1024;

  /// Throws InvalidArgument, with a message that begins with `subject`, on anything but strict
  /// JSON, and on a repeated key.
  static Json parse(std::string_view text, std::string_view subject);

  /// The member of an object, or a null.
  const Json &operator[](std::string_view name) const;

  /// The number, if it is exactly an integer of the type, however it is written.
  std::optional<int64_t> asSigned() const;
  std::optional<uint64_t> asUnsigned() const;

  Kind kind = Kind::Null;
  /// Its name, if this is a member of an object.
  std::string key;
  /// A string's value, or a number as written.
  std::string text;
  /// An array's elements or an object's members, in order.
  std::vector<Json> children;
};

} // namespace ingot::runtime
