#include "compiler/build/Frame.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;

namespace ingot {

LocatedError::LocatedError(ProgramError cause, Place nodePlace, const Frame &nodeFrame)
    : error(std::move(cause)), frame(nodeFrame) {
  // An attribute's default stands in no file.
  Place place = error.place && !error.place->file.empty() ? *error.place : nodePlace;
  if (frame.isGenerated) {
    error.notes.push_back({place, "the generated program has it here"});
    return;
  }
  frame.place = place;
  if (place.file != nodePlace.file || place.position.line != nodePlace.position.line)
    error.notes.push_back({nodePlace, "in this node"});
}

LocatedError::LocatedError(ProgramError cause)
    : error(std::move(cause)), frame{error.place.value_or(Place())} {}

Location FrameLocations::getAlone(Place place, StringRef name) const {
  if (place.file.empty())
    return UnknownLoc::get(&context);
  Location location =
      FileLineColLoc::get(&context, place.file, place.position.line, place.position.column);
  return name.empty() ? location : NameLoc::get(StringAttr::get(&context, name), location);
}

Location FrameLocations::get(const Frame &frame, StringRef name) {
  Location own = getAlone(frame.place, name);
  if (!frame.caller)
    return own;
  LocationAttr caller = callers.lookup(frame.caller);
  if (!caller) {
    caller = get(*frame.caller, frame.caller->name);
    callers[frame.caller] = caller;
  }
  return CallSiteLoc::get(own, caller);
}

void FrameLocations::report(const LocatedError &error) {
  // The message names the node already.
  InFlightDiagnostic diagnostic = emitError(get(error.frame, ""), error.error.message);
  for (const ProgramError::Note &note : error.error.notes)
    diagnostic.attachNote(getAlone(note.place, "")) << note.message;
}

} // namespace ingot
