#include "compiler/build/Needs.h"

using namespace llvm;

namespace ingot {

std::vector<const Step *> findNeededSteps(ArrayRef<Input> roots, const NeedRules &rules) {
  SetVector<const Step *, std::vector<const Step *>> needed;
  auto need = [&](const Input &input) {
    if (const auto *output = std::get_if<Output>(&input); output && !rules.isFed(*output))
      needed.insert(output->step);
  };
  for_each(roots, need);

  for (size_t next = 0; next < needed.size(); ++next) {
    const Step &step = *needed[next];
    if (step.isDeclaration() || rules.isKnown(step))
      continue;
    for_each(step.inputs, need);
    for_each(step.captures, need);
    for (const StepAttribute &attribute : step.attributes)
      if (attribute.input)
        need(*attribute.input);
    if (step.site.after)
      needed.insert(step.site.after);
    for (const Step *inner : step.body)
      if (rules.runsWholeCalls || inner->hasEffect)
        needed.insert(inner);
  }

  std::vector<const Step *> steps = needed.takeVector();
  sort(steps, [](const Step *left, const Step *right) { return left->order < right->order; });
  return steps;
}

void findNeedsOfRegions(Construct &construct) {
  Step &owner = *construct.step;
  DenseSet<std::pair<const Step *, unsigned>> captured;
  auto capture = [&](const Output &output) {
    bool isOutside = !construct.contains(output.step->order);
    if (isOutside && captured.insert({output.step, output.index}).second)
      owner.captures.push_back(output);
    return isOutside;
  };
  // The owner has the same `after` as the steps within.
  auto isOutside = [&](const Step &step) { return !construct.contains(step.order); };

  if (construct.subject)
    capture({construct.subject, 0, owner.place});
  for (StepRegion *region : {&construct.body, &construct.other}) {
    std::vector<Input> roots;
    roots.reserve(region->statements.size());
    for (const Step *statement : region->statements)
      roots.emplace_back(Output{statement, 0, statement->place});
    region->running = findNeededSteps(roots, {capture, isOutside, /*runsWholeCalls=*/true});
    erase_if(region->running, [&](const Step *step) { return isOutside(*step); });
  }
}

} // namespace ingot
