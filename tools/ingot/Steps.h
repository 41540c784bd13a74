// The steps of `ingot run`: from the words of the command line to entries and loaded feeds.
#pragma once

#include "tools/ingot/Manifest.h"

namespace ingot::driver {

struct Step {
  const EntrySpec *entry;
  /// Nothing stands for `all`.
  std::optional<int64_t> count = 1;
  /// Whether a count or `all` was written.
  bool isCounted = false;
  /// In the entry's order.
  std::vector<Array> feeds;
};

/// Checks every word before it reads a file, and reads every file, so that no mistake shows only
/// after hours of training.
llvm::Expected<std::vector<Step>> prepareSteps(llvm::ArrayRef<std::string> words,
                                               const Manifest &manifest);

} // namespace ingot::driver
