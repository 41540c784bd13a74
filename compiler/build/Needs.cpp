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

} // namespace ingot
