// The user's call stack at a node, and diagnostics that carry one.
#pragma once

#include "compiler/read/ProgramError.h"

#include "mlir/IR/Location.h"

namespace ingot {

/// A node, a call, or one of the places in a `loc`.
struct Frame {
  Place place;
  /// The name of the call that stands here, if it is one and has one.
  llvm::StringRef name;
  const Frame *caller = nullptr;
  /// Whether `place` comes from a `loc`.
  bool isGenerated = false;
};

/// A ProgramError that has met its node. It is another type so that the nodes around let it pass.
struct LocatedError : std::exception {
  /// `nodePlace` is in the program's own text, whatever `nodeFrame` says.
  LocatedError(ProgramError cause, Place nodePlace, const Frame &nodeFrame);
  explicit LocatedError(ProgramError cause);

  const char *what() const noexcept override { return error.what(); }

  ProgramError error;
  Frame frame;
  /// Whether the cause is a SizeError.
  bool isAboutSizes = false;
};

/// Makes locations of the form that SourcePlace.h describes.
class FrameLocations {
public:
  explicit FrameLocations(mlir::MLIRContext &context) : context(context) {}

  /// `name` is that of the innermost frame, or empty.
  mlir::Location get(const Frame &frame, llvm::StringRef name);

  void report(const LocatedError &error);

private:
  mlir::Location getAlone(Place place, llvm::StringRef name) const;

  mlir::MLIRContext &context;
  llvm::DenseMap<const Frame *, mlir::LocationAttr> callers;
};

} // namespace ingot
