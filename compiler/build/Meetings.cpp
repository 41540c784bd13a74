#include "compiler/build/Meetings.h"

#include "compiler/build/Limits.h"

using namespace llvm;

namespace ingot {

bool Meeting::Path::isAmong(Paths paths) const {
  return paths == Paths::All || (step->kind == Step::Kind::Break) == (paths == Paths::Breaks);
}

Bindings Meeting::save(const NameTable &table) const {
  Bindings saved;
  for (const syntax::Name &name : names) {
    auto found = table.bindings.find(name.text);
    saved.push_back(found == table.bindings.end() ? std::nullopt : std::optional(found->second));
  }
  return saved;
}

void Meeting::restore(NameTable &table, const Bindings &saved) const {
  for (auto [name, binding] : zip_equal(names, saved)) {
    if (binding)
      table.bindings[name.text] = *binding;
    else
      table.bindings.erase(name.text);
  }
}

Meeting &Meetings::add(Construct &construct, const BoundNames &names) {
  Meeting &meeting = meetings.emplace_back(construct);
  append_range(meeting.names, names.get());
  return meeting;
}

void Meetings::noteUse(const Output &output) {
  if (merges.contains(output.step) && used.insert({output.step, output.index}).second)
    uses.push_back(output);
}

void Meetings::assignSlot(const Merge &merge, const Output &use) {
  Meeting &meeting = *merge.meeting;
  StringRef name = meeting.names[merge.name].text;
  std::vector<Construct::Slot> &slots = meeting.construct.slots;
  auto [entry, isNew] = meeting.slots.try_emplace({merge.name, use.index}, slots.size());
  unsigned slot = entry->second;
  if (isNew)
    slots.push_back({name, use.index});

  for (const Meeting::Path &path : meeting.paths) {
    if (!path.isAmong(merge.paths) || !brought.insert({path.step, slot}).second)
      continue;
    const Binding &binding = *path.bindings[merge.name];
    Output value = getOutput(binding, {name, name, use.index, use.place});
    noteUse(value);
    value.place = binding.place;
    path.step->inputs.emplace_back(value);
    path.step->slots.push_back(slot);
  }

  // The outputs before it that nothing uses may be anything.
  Output own{merge.source, slot, use.place};
  std::vector<Input> &inputs = merge.alias->inputs;
  inputs.resize(std::max<size_t>(inputs.size(), use.index + 1), own);
  inputs[use.index] = own;
}

void Meetings::assignSlots() {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way
  for (size_t next = 0; next < uses.size(); ++next) {
    Output use = uses[next];
    const Merge &merge = merges.at(use.step);
    if (use.index >= maximumInputs)
      failAt(use.place, "there is no output {0}", use.index);
    assignSlot(merge, use);
  }
}

} // namespace ingot
