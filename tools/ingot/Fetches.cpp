// Printing and writing fetches.
#include "tools/ingot/Fetches.h"

#include "compiler/data/Npy.h"
#include "compiler/data/Number.h"
#include "tools/ingot/Output.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace ingot::driver {
namespace {

/// An array with more elements than this shows `edgeCount` at either end of each axis.
constexpr int64_t mostElementsShown = 200;
constexpr int64_t edgeCount = 3;

ArrayView rowOf(ArrayView array, int64_t index) {
  size_t size = array.bytes.size() / array.shape.front();
  return {array.type, array.shape.drop_front(), array.bytes.slice(index * size, size)};
}

void printText(ArrayView array, bool shorten, unsigned indent, llvm::raw_ostream &out) {
  if (array.shape.empty()) {
    out << formatNumber(array.type, array.element(0));
    return;
  }
  const std::string separator = array.shape.size() == 1 ? ", " : ",\n " + std::string(indent, ' ');
  const int64_t count = array.shape.front();
  out << '[';
  for (int64_t index = 0; index < count; ++index) {
    if (index > 0)
      out << separator;
    if (shorten && index == edgeCount && count > 2 * edgeCount) {
      out << "..." << separator;
      index = count - edgeCount;
    }
    printText(rowOf(array, index), shorten, indent + 1, out);
  }
  out << ']';
}

void printJson(ArrayView array, llvm::raw_ostream &out) {
  if (array.shape.empty()) {
    llvm::StringRef mark = std::isfinite(toDouble(array.type, array.element(0))) ? "" : "\"";
    out << mark << formatNumber(array.type, array.element(0)) << mark;
    return;
  }
  out << '[';
  for (int64_t index = 0; index < array.shape.front(); ++index)
    printJson(rowOf(array, index), out << (index > 0 ? ", " : ""));
  out << ']';
}

std::string percentEncode(llvm::StringRef name) {
  std::string encoded;
  for (char character : name) {
    if (llvm::isAlnum(character) || llvm::StringRef("-._~").contains(character))
      encoded += character;
    else
      encoded += "%" + llvm::toHex(llvm::StringRef(&character, 1));
  }
  return encoded;
}

} // namespace

void printFetches(const EntrySpec &entry, llvm::ArrayRef<Array> fetches, llvm::raw_ostream &out) {
  constexpr unsigned indent = 2;
  for (auto [spec, array] : llvm::zip(entry.fetches, fetches)) {
    out << entry.name << ": " << spec.name << " = ";
    if (!array.shape.empty())
      out << formatType(array.type, array.shape);
    if (!array.bytes.empty()) {
      if (!array.shape.empty())
        (out << '\n').indent(indent);
      printText(array.view(), array.elementCount() > mostElementsShown, indent, out);
    }
    out << '\n';
  }
}

void printFetchesAsJson(const EntrySpec &entry, int64_t call, llvm::ArrayRef<Array> fetches,
                        llvm::raw_ostream &out) {
  out << R"({"entry": )" << llvm::json::Value(entry.name) << R"(, "call": )" << call
      << R"(, "fetches": {)";
  llvm::ListSeparator separator;
  llvm::StringSet<> printed;
  for (auto [spec, array] : llvm::zip_equal(entry.fetches, fetches))
    if (printed.insert(spec.name).second)
      printJson(array.view(), out << separator << llvm::json::Value(spec.name) << ": ");
  out << "}}\n";
}

llvm::Error writeFetches(const EntrySpec &entry, llvm::ArrayRef<Array> fetches,
                         llvm::StringRef folder) {
  for (auto [spec, array] : llvm::zip_equal(entry.fetches, fetches)) {
    llvm::SmallString<128> path(folder);
    llvm::sys::path::append(path, percentEncode(spec.name) + ".npy");
    llvm::Expected<std::unique_ptr<llvm::raw_fd_ostream>> file = createFile(path);
    if (!file)
      return file.takeError();
    writeNpy(array.view(), **file);
    if (llvm::Error error = finishWriting(**file, path))
      return error;
  }
  return llvm::Error::success();
}

} // namespace ingot::driver
