// What becomes of names where paths meet. Each name that the paths may bind differently gets an
// alias there, which is empty at first. Only if something uses it does it get a slot of the
// construct, and the paths a value to bring for that.
#pragma once

#include "compiler/build/BoundNames.h"
#include "compiler/build/Steps.h"

namespace ingot {

/// One for each name of a meeting; absent where nothing has bound it.
using Bindings = std::vector<std::optional<Binding>>;

/// The names of a branch or a loop.
struct Meeting {
  /// Which paths lead to a place: in a loop, breaks lead only out, and maybe nothing else does.
  enum class Paths : uint8_t { All, AllButBreaks, Breaks };

  struct Path {
    bool isAmong(Paths paths) const;

    /// A jump, or the loop itself for the way in.
    Step *step;
    Bindings bindings;
  };

  Bindings save(const NameTable &table) const;
  void restore(NameTable &table, const Bindings &saved) const;

  Construct &construct;
  std::vector<syntax::Name> names;
  std::vector<Path> paths;
  /// By the position of the name, and the output.
  llvm::DenseMap<std::pair<unsigned, unsigned>, unsigned> slots;
};

class Meetings {
public:
  /// An alias that stands for one name of a meeting.
  struct Merge {
    Step *alias;
    Meeting *meeting;
    unsigned name;
    Meeting::Paths paths;
    /// The step that has a result for each slot.
    const Step *source;
  };

  Meeting &add(Construct &construct, const BoundNames &names);
  void add(const Merge &merge) { merges[merge.alias] = merge; }
  bool isMerged(const Binding &binding) const { return merges.contains(binding.step); }

  void noteUse(const Output &output);

  /// Once all uses are known, gives the aliases that are needed, and their paths, their inputs.
  void assignSlots();

private:
  void assignSlot(const Merge &merge, const Output &use);

  std::deque<Meeting> meetings;
  llvm::DenseMap<const Step *, Merge> merges;
  /// Of merges alone, each once.
  std::vector<Output> uses;
  llvm::DenseSet<std::pair<const Step *, unsigned>> used;
  /// The slots for which a path's step has an input.
  llvm::DenseSet<std::pair<const Step *, unsigned>> brought;
};

} // namespace ingot
