// TensorFlow's names for devices, such as "/job:worker/task:1/gpu:0".
#pragma once

#include "compiler/read/ProgramError.h"

namespace ingot {

/// Any of the fields may be left open.
struct DeviceName {
  enum class Kind : uint8_t { Cpu, Gpu };

  static DeviceName parse(llvm::StringRef text, Place place);

  /// The fields that `inner` gives, and for the rest this one's.
  DeviceName overriddenBy(const DeviceName &inner) const;

  /// One spelling for each meaning, such as "/job:worker/task:1/gpu:0". Empty if all is open.
  std::string str() const;

  bool isOpen() const { return !job && !task && !kind && !index; }

  std::optional<llvm::StringRef> job;
  std::optional<unsigned> task;
  std::optional<Kind> kind;
  std::optional<unsigned> index;
};

} // namespace ingot
