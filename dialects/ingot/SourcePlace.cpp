#include "dialects/ingot/SourcePlace.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ingot {

constexpr size_t maxFusedNames = 6;
constexpr size_t maxFrames = 32;

SourcePlace::SourcePlace(Location location) {
  if (auto fused = dyn_cast<FusedLoc>(location)) {
    llvm::SetVector<StringRef> names;
    for (Location part : fused.getLocations())
      if (auto name = part->findInstanceOf<NameLoc>(); name && names.size() < maxFusedNames)
        names.insert(name.getName());
    node = llvm::join(names, ", ");
  } else if (auto name = location->findInstanceOf<NameLoc>()) {
    node = name.getName().str();
  }

  SmallVector<Location> pending{location};
  while (!pending.empty()) {
    Location next = pending.pop_back_val();
    if (auto frame = dyn_cast<FileLineColLoc>(next))
      frames.push_back(frame);
    else if (auto name = dyn_cast<NameLoc>(next))
      pending.push_back(name.getChildLoc());
    else if (auto call = dyn_cast<CallSiteLoc>(next))
      pending.append({call.getCaller(), call.getCallee()});
    else if (auto fused = dyn_cast<FusedLoc>(next))
      pending.push_back(fused.getLocations().front());
  }
}

std::string SourcePlace::formatFrames() const {
  SmallVector<std::string> lines;
  for (auto [depth, frame] : llvm::enumerate(frames)) {
    if (depth < maxFrames / 2 || depth + maxFrames / 2 >= frames.size())
      lines.push_back(llvm::formatv("{0}:{1}:{2}", frame.getFilename().getValue(), frame.getLine(),
                                    frame.getColumn()));
    else if (depth == maxFrames / 2)
      lines.push_back(llvm::formatv("({0} more frames)", frames.size() - maxFrames));
  }
  return llvm::join(lines, "\n");
}

} // namespace ingot
