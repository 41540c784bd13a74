#include "compiler/read/DeviceName.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ingot {

/// "*" leaves the field open.
static bool parseNumberField(StringRef text, std::optional<unsigned> &field) {
  unsigned number = 0;
  if (text == "*")
    return true;
  if (field || text.getAsInteger(10, number))
    return false;
  field = number;
  return true;
}

static bool parseField(StringRef text, DeviceName &device) {
  if (text.consume_front("job:")) {
    bool isValid = !device.job && !text.empty();
    if (text != "*")
      device.job = text;
    return isValid;
  }
  if (text.consume_front("task:"))
    return parseNumberField(text, device.task);
  if (text.consume_front("replica:")) {
    std::optional<unsigned> ignored;
    return parseNumberField(text, ignored);
  }

  text.consume_front("device:");
  if (device.kind)
    return false;
  if (text.consume_front_insensitive("cpu"))
    device.kind = DeviceName::Kind::Cpu;
  else if (text.consume_front_insensitive("gpu"))
    device.kind = DeviceName::Kind::Gpu;
  else if (!text.consume_front("*"))
    return false;
  return text.empty() || (text.consume_front(":") && parseNumberField(text, device.index));
}

DeviceName DeviceName::parse(StringRef text, Place place) {
  DeviceName device;
  for (StringRef field : split(text, '/'))
    if (!field.empty() && !parseField(field, device))
      failAt(place,
             "cannot make sense of {0} in the device {1}; write "
             "'/job:worker/task:1/gpu:0', '/cpu:0', or any part of these",
             quote(field), quote(text));
  return device;
}

DeviceName DeviceName::overriddenBy(const DeviceName &inner) const {
  return {inner.job ? inner.job : job, inner.task ? inner.task : task,
          inner.kind ? inner.kind : kind, inner.index ? inner.index : index};
}

std::string DeviceName::str() const {
  std::string text;
  if (job)
    text += "/job:" + job->str();
  if (task)
    text += "/task:" + std::to_string(*task);
  if (kind)
    text += kind == Kind::Cpu ? "/cpu" : "/gpu";
  else if (index)
    text += "/device:*";
  if (index)
    text += ":" + std::to_string(*index);
  return text;
}

} // namespace ingot
