// Chooses the names and parameters of a library's C functions. Programs are written against them,
// so these rules never change.
#include "compiler/link/CInterface.h"

#include "compiler/link/Identifiers.h"
#include "runtime/Api.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

#include <cstddef>

using namespace llvm;

namespace ingot {

using Role = EntryParameter::Role;

/// A closed list: one more would take the name of somebody's entry.
static std::vector<ApiMember> exportedMembers() {
  using enum ApiMember::Result;
  StringRef session = "IngotSession *session";
  StringRef path = "const char *path";
  return {
      {"create",
       offsetof(IngotApi, create),
       Status,
       {"const char *options", "IngotSession **session"}},
      {"destroy", offsetof(IngotApi, destroy), Nothing, {session}},
      {"last_error", offsetof(IngotApi, last_error), Text, {}},
      {"save", offsetof(IngotApi, save), Status, {session, path}},
      {"restore", offsetof(IngotApi, restore), Status, {session, path}},
  };
}

namespace {

/// Lists the parameters of one entry. Their names start with `in_` or `out_`, which keeps them
/// clear of keywords and of the macros of whoever includes the header.
class ParameterList {
public:
  explicit ParameterList(const EntryDescription &entry) {
    for (auto [index, feed] : enumerate(entry.feeds))
      addFeed(feed, index);
    for (auto [index, fetch] : enumerate(entry.fetches))
      addFetch(fetch, index);
  }

  std::vector<EntryParameter> take() { return std::move(parameters); }

private:
  void addFeed(const TensorDescription &feed, size_t index) {
    add(feed.shape.empty() ? Role::FeedValue : Role::FeedData, "in " + feed.name, index);
    for (auto [axis, dimension] : enumerate(feed.shape))
      if (!dimension.size)
        sizeParameter(feed, index, axis).axes.push_back({index, axis});
  }

  /// A named dimension has one parameter, after the first feed that has it.
  EntryParameter &sizeParameter(const TensorDescription &feed, size_t index, size_t axis) {
    const std::string &name = feed.shape[axis].name;
    if (name.empty())
      return add(Role::FeedSize, "in " + feed.name + " dim" + Twine(axis), index);
    auto [position, isNew] = namedSizes.try_emplace(name, parameters.size());
    return isNew ? add(Role::FeedSize, "in " + name, index) : parameters[position->second];
  }

  /// The whole shape, so that the signature does not depend on which sizes the compiler can infer.
  void addFetch(const TensorDescription &fetch, size_t index) {
    if (fetch.shape.empty()) {
      add(Role::FetchValue, "out " + fetch.name, index);
      return;
    }
    add(Role::FetchData, "out " + fetch.name, index);
    add(Role::FetchShape, "out " + fetch.name + " shape", index);
  }

  EntryParameter &add(Role role, const Twine &words, size_t tensor) {
    parameters.push_back({role, names.claim(joinWords(words.str())), tensor});
    return parameters.back();
  }

  std::vector<EntryParameter> parameters;
  IdentifierScope names;
  /// Indices into `parameters`.
  StringMap<size_t> namedSizes;
};

} // namespace

/// Entries whose names need no change choose first, so that "top-k" cannot displace "top_k".
static void nameEntries(MutableArrayRef<EntryFunction> functions, const std::string &prefix,
                        IdentifierScope &scope) {
  for (EntryFunction &function : functions) {
    std::string symbol = prefix + "_" + function.entry.name;
    if (isIdentifier(symbol) && scope.tryClaim(symbol))
      function.symbol = symbol;
  }
  for (EntryFunction &function : functions) {
    if (!function.symbol.empty())
      continue;
    std::string words = joinWords(function.entry.name);
    function.symbol = scope.claim(prefix + "_" + (words.empty() ? "entry" : words));
  }
}

CInterface::CInterface(const ProgramDescription &program, StringRef prefix,
                       ArrayRef<StringRef> foreignSymbols)
    : prefix(prefix) {
  IdentifierScope scope;
  for (StringRef symbol : foreignSymbols)
    scope.tryClaim(symbol);

  apiSymbol = scope.claim((prefix + "_api").str());
  for (const ApiMember &member : exportedMembers())
    sessionFunctions.push_back({scope.claim((prefix + "_" + member.name).str()), member});
  for (const EntryDescription &entry : program.entries)
    entryFunctions.push_back({"", entry, ParameterList(entry).take()});
  nameEntries(entryFunctions, this->prefix, scope);
}

std::vector<StringRef> CInterface::symbols() const {
  std::vector<StringRef> symbols = {apiSymbol};
  for (const SessionFunction &function : sessionFunctions)
    symbols.emplace_back(function.symbol);
  for (const EntryFunction &function : entryFunctions)
    symbols.emplace_back(function.symbol);
  return symbols;
}

} // namespace ingot
