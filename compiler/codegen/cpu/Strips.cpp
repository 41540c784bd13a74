#include "compiler/codegen/cpu/Strips.h"

using namespace mlir;

namespace ingot {

Strips::Strips(CodeBuilder &b, const Span &rows, int64_t height, int64_t leastRows,
               int64_t lowHeight)
    : firstRow(rows.begin) {
  Dim count = b.ceilDiv(rows.getSize(), height);
  Dim excess = count * height - rows.getSize();
  bool canAlwaysLower = excess == 0 || leastRows >= (height - 1) * (height - 2);
  Value canLower = canAlwaysLower ? b.condition(true) : b.atMost(excess, count);
  lowHeight = std::min(lowHeight, height - 2);

  // Two low strips are faster than a full one and a very low one.
  Dim replaced = 1;
  if (2 * lowHeight > height)
    replaced = b.select(b.atMost(2 * height - excess, 2 * lowHeight), b.min(count, 2), 1);
  runs.push_back({{0, count - b.select(canLower, excess, replaced)}, height});
  addRun(b.select(canLower, excess, 0), height - 1);

  Dim rest = b.select(canLower, 0, replaced * height - excess);
  for (int64_t low = lowHeight; low > 0; --low) {
    Dim strips = b.floorDiv(rest, low);
    addRun(strips, low);
    rest = rest - strips * low;
  }
}

void Strips::addRun(const Dim &count, int64_t height) {
  if (count != 0)
    runs.push_back({{getCount(), getCount() + count}, height});
}

/// Each run adds the rows by which it is higher than the next, for the strips up to its end.
Dim Strips::getFirstRow(CodeBuilder &b, const Dim &strip) const {
  Dim row = firstRow + strip * runs.back().height;
  for (auto [run, next] : llvm::zip(runs, llvm::drop_begin(runs)))
    row += b.min(strip, run.strips.end) * (run.height - next.height);
  return row;
}

Value Strips::isIn(CodeBuilder &b, const Run &run, const Dim &strip) const {
  if (run.strips.getSize() == 0)
    return b.condition(false);
  Value hasBegun = run.strips.begin == 0 ? b.condition(true) : b.atMost(run.strips.begin, strip);
  Value lasts = &run == &runs.back() ? b.condition(true) : b.less(strip, run.strips.end);
  return b.both(hasBegun, lasts);
}

Value Strips::isFull(CodeBuilder &b, const Dim &strip) const {
  return isIn(b, runs.front(), strip);
}

void Strips::withHeight(CodeBuilder &b, const Dim &strip, function_ref<void(int64_t)> body) const {
  for (const Run &run : runs)
    b.when(isIn(b, run, strip), [&] { body(run.height); });
}

} // namespace ingot
