// The line reads: train [=======>            ] 400/1000  loss 0.3125  12.1 ms/call  7.3 s left
#include "tools/ingot/Progress.h"

#include "compiler/data/Number.h"
#include "compiler/text/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <sys/ioctl.h>
#include <unistd.h>

using namespace std::chrono_literals;

namespace ingot::driver {
namespace {

std::string formatBar(int64_t calls, int64_t total) {
  constexpr size_t width = 20;
  double share = total == 0 ? 1 : static_cast<double>(calls) / static_cast<double>(total);
  std::string bar = std::string(static_cast<size_t>(share * width), '=') + '>';
  bar.resize(width, ' ');
  return llvm::formatv("[{0}] {1}/{2}", bar, calls, total);
}

std::string formatDuration(double seconds) {
  if (seconds < 1e-3)
    return llvm::formatv("{0:F1} us", seconds * 1e6);
  if (seconds < 1)
    return llvm::formatv("{0:F1} ms", seconds * 1e3);
  if (seconds < 120)
    return llvm::formatv("{0:F1} s", seconds);
  if (seconds < 7200)
    return llvm::formatv("{0:F0} min", seconds / 60);
  return llvm::formatv("{0:F1} h", seconds / 3600);
}

std::string formatScalars(const EntrySpec &entry, llvm::ArrayRef<Array> fetches) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (auto [spec, array] : llvm::zip(entry.fetches, fetches)) {
    if (!array.shape.empty())
      continue;
    out << "  " << spec.name << ' ';
    if (isFloat(array.type))
      out << llvm::format("%.4g", toDouble(array.type, array.bytes.data()));
    else
      out << formatNumber(array.type, array.bytes.data());
  }
  return text;
}

/// A line that wraps could not be redrawn.
llvm::StringRef fitToTerminal(llvm::StringRef line) {
  winsize size{};
  size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
  size_t length = columns - 1;
  while (length > 0 && length < line.size() && isContinuationByte(line[length]))
    --length;
  return line.take_front(length);
}

} // namespace

Progress::Progress(const Step &step) : step(step), isTerminal(llvm::errs().is_displayed()) {}

void Progress::update(int64_t calls, llvm::ArrayRef<Array> fetches) {
  if (Clock::now() - lastDrawn >= (isTerminal ? 100ms : 5s))
    draw(calls, fetches, /*isFinal=*/false);
}

void Progress::finish(int64_t calls, llvm::ArrayRef<Array> fetches) {
  draw(calls, fetches, /*isFinal=*/true);
}

void Progress::draw(int64_t calls, llvm::ArrayRef<Array> fetches, bool isFinal) {
  lastDrawn = Clock::now();
  std::string line = step.entry->name + ' ';
  line += step.count ? formatBar(calls, *step.count) : std::to_string(calls) + "/all";
  line += formatScalars(*step.entry, fetches);
  if (calls > 0) {
    double elapsed = std::chrono::duration<double>(lastDrawn - start).count();
    double perCall = elapsed / static_cast<double>(calls);
    line += "  " + formatDuration(perCall) + "/call  ";
    if (step.count && !isFinal)
      line += formatDuration(perCall * static_cast<double>(*step.count - calls)) + " left";
    else
      line += formatDuration(elapsed);
  }

  constexpr llvm::StringLiteral eraseRest = "\x1B[K";
  if (isTerminal)
    line = ("\r" + (isFinal ? line : fitToTerminal(line)) + eraseRest).str();
  if (isFinal || !isTerminal)
    line += '\n';
  llvm::errs() << line;
}

} // namespace ingot::driver
