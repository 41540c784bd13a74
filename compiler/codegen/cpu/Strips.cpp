#include "compiler/codegen/cpu/Strips.h"

using namespace mlir;

namespace ingot {

Strips::Strips(CodeBuilder &b, const Span &rows, int64_t height)
    : firstRow(rows.begin), height(height) {
  Dim count = b.ceilDiv(rows.getSize(), height);
  Dim excess = count * height - rows.getSize();
  Value canLower = b.atMost(excess, count);
  if (excess == 0 || height == 2)
    canLower = b.condition(true);
  full = count - b.select(canLower, excess, 1);
  lower = b.select(canLower, excess, 0);
  single = b.select(canLower, 0, height - excess);
}

Dim Strips::getFirstRow(CodeBuilder &b, const Dim &strip) const {
  if (lower == 0 && single == 0)
    return firstRow + strip * height;
  Dim notSingle = single == 0 ? strip : b.min(strip, full + lower);
  return firstRow + strip + notSingle * (height - 2) + b.min(strip, full);
}

Value Strips::isFull(CodeBuilder &b, const Dim &strip) const {
  return full == getCount() ? b.condition(true) : b.less(strip, full);
}

void Strips::withHeight(CodeBuilder &b, const Dim &strip, function_ref<void(int64_t)> body) const {
  Dim first = 0;
  for (auto [count, rows] : {std::pair(full, height), {lower, height - 1}, {single, 1}}) {
    Span own{first, first + count};
    first = own.end;
    if (count == 0)
      continue;
    Value hasBegun = own.begin == 0 ? b.condition(true) : b.atMost(own.begin, strip);
    Value lasts = own.end == getCount() ? b.condition(true) : b.less(strip, own.end);
    b.when(b.both(hasBegun, lasts), [&] { body(rows); });
  }
}

} // namespace ingot
