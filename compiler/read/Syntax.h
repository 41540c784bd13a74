// A program as it is written. Its text and places point into the SourceFiles that it was read from.
#pragma once

#include "compiler/read/DeviceName.h"
#include "compiler/read/Literal.h"

#include "llvm/ADT/MapVector.h"

#include <memory>
#include <variant>

namespace ingot::syntax {

/// A string of the program, and where it stands.
struct Name {
  llvm::StringRef text;
  Place place;
};

/// "h" or "eig:1".
struct Reference {
  /// As written, with the output's number.
  llvm::StringRef text;
  llvm::StringRef name;
  unsigned output = 0;
  Place place;
};

struct Node;
struct Operand;

/// A list that is not a literal.
struct Pack {
  std::vector<Operand> elements;
};

struct FunctionValue {
  Name function;
  std::vector<Operand> bound;
};

struct Operand {
  std::variant<Reference, Literal, Pack, FunctionValue, std::unique_ptr<Node>> content;
  Place place;
};

struct Attribute {
  Name key;
  JsonValue value;
  /// Set if `value` is a function.
  std::optional<FunctionValue> function;
};

enum class Reuse : uint8_t { No, Yes, Auto };

/// The keys that any statement or nested node may carry.
struct Annotations {
  std::vector<Reference> after;
  std::optional<llvm::StringRef> scope;
  Reuse reuse = Reuse::No;
  DeviceName device;
  /// `"device": null`.
  bool clearsDevice = false;
  std::optional<Reference> colocate;
  /// Innermost first.
  std::vector<Place> loc;
};

/// What a statement or a nested node calls its outputs.
struct Names {
  std::vector<Name> names;
  /// A list takes the outputs one by one. A single name stands for them all.
  bool isList = false;
};

struct Node {
  Names names;
  Name op;
  std::vector<Operand> inputs;
  std::vector<Attribute> attributes;
  Annotations annotations;
  Place place;
};

struct Statement;
using Block = std::vector<Statement>;

struct Alias {
  Names names;
  Operand value;
};

struct Group {
  Block body;
};

struct If {
  Operand condition;
  Block thenBlock;
  Block elseBlock;
};

struct While {
  Operand condition;
  Block body;
};

struct For {
  Names names;
  Operand sequence;
  Block body;
};

struct Break {};
struct Continue {};

struct Return {
  std::vector<Operand> values;
};

struct Statement {
  std::variant<Node, Alias, Group, If, While, For, Break, Continue, Return> content;
  /// Empty for a Node, which has its own.
  Annotations annotations;
  Place place;
};

/// A TensorFlow graph.
struct Import {
  Name path;
  std::vector<Name> thaw;
  /// The results, if the graph serves as a function.
  std::vector<Reference> returns;
};

struct Function {
  Name name;
  std::vector<Name> parameters;
  /// The defaults; null where the call must give a value.
  std::vector<Attribute> attributes;
  Block body;
  /// In place of a body.
  std::optional<Import> import;
};

/// A shape in which some sizes may be known only at run time.
struct PartialShape {
  static constexpr int64_t unknownSize = -1;

  Dimensions sizes;
  /// One for each axis; empty where it has no name.
  llvm::SmallVector<llvm::StringRef, 4> axisNames;
};

struct Feed {
  Reference tensor;
  std::optional<PartialShape> shape;
};

struct Entry {
  Name name;
  std::vector<Feed> feeds;
  std::vector<Reference> fetches;
  std::vector<Reference> targets;
};

/// Matches the nodes that both globs match.
struct PlacementRule {
  llvm::StringRef opGlob = "*";
  llvm::StringRef nameGlob = "*";
  std::vector<DeviceName> devices;
  Place place;
};

struct Job {
  llvm::StringRef name;
  int64_t taskCount;
};

struct Program {
  Place place;
  std::optional<Import> import;
  Block graph;
  /// With those of the included files.
  llvm::MapVector<llvm::StringRef, Function> functions;
  std::vector<Entry> entries;
  int64_t seed = 0;
  std::vector<Job> cluster;
  std::vector<PlacementRule> placement;
};

} // namespace ingot::syntax
