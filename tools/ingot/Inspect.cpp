// `ingot inspect`: the entries and variables of a program or a library, or a checkpoint's tensors.
#include "compiler/data/Error.h"
#include "compiler/data/Safetensors.h"
#include "compiler/text/Text.h"
#include "tools/ingot/Commands.h"
#include "tools/ingot/Failure.h"
#include "tools/ingot/Manifest.h"
#include "tools/ingot/Model.h"

#include "llvm/Support/MathExtras.h"

namespace ingot::driver {
namespace {

/// Indented lines of two columns.
class Listing {
public:
  void add(llvm::StringRef label, llvm::StringRef value) {
    rows.emplace_back(makePrintable(label), makePrintable(value));
  }

  void print(const llvm::Twine &heading) const {
    constexpr size_t widest = 60;
    size_t width = 0;
    for (const auto &[label, value] : rows)
      width = std::clamp(label.size(), width, widest);
    llvm::outs() << makePrintable(heading.str()) << '\n';
    for (const auto &[label, value] : rows)
      llvm::outs() << "  " << llvm::left_justify(label, width) << "  " << value << '\n';
  }

private:
  std::vector<std::pair<std::string, std::string>> rows;
};

struct Totals {
  uint64_t tensors = 0;
  uint64_t elements = 0;
  uint64_t bytes = 0;

  void add(llvm::ArrayRef<int64_t> shape, uint64_t size) {
    ++tensors;
    elements =
        llvm::SaturatingAdd<uint64_t>(elements, byteCount(ElementType::UInt8, shape).value_or(0));
    bytes = llvm::SaturatingAdd(bytes, size);
  }

  std::string describe(llvm::StringRef noun) const {
    return llvm::formatv("{0} ({1}, {2})", counted(tensors, noun), counted(elements, "element"),
                         counted(bytes, "byte"));
  }
};

void printEntry(const EntrySpec &entry) {
  Listing listing;
  for (const TensorSpec &feed : entry.feeds)
    listing.add("feed  " + feed.name, formatType(feed.type, feed.shape));
  for (const TensorSpec &fetch : entry.fetches)
    listing.add("fetch " + fetch.name, formatType(fetch.type, fetch.shape));
  listing.print("entry " + entry.name);
}

void printVariables(llvm::ArrayRef<TensorSpec> variables) {
  Listing listing;
  Totals totals;
  for (const TensorSpec &variable : variables) {
    listing.add(variable.name, formatType(variable.type, variable.shape));
    totals.add(variable.shape, byteCount(variable.type, variable.shape).value_or(0));
  }
  listing.print(totals.describe("variable"));
}

llvm::Error inspectLibrary(llvm::StringRef path, bool showsTarget) {
  llvm::Expected<Manifest> manifest = readManifest(path);
  if (!manifest)
    return manifest.takeError();
  if (showsTarget)
    llvm::outs() << "library for " << manifest->architecture << ", CPU "
                 << makePrintable(manifest->cpu) << '\n';
  for (const EntrySpec &entry : manifest->entries)
    printEntry(entry);
  printVariables(manifest->variables);
  return llvm::Error::success();
}

llvm::Error inspectCheckpoint(llvm::StringRef path) {
  llvm::Expected<SafetensorsHeader> header = readSafetensorsHeader(path);
  if (!header)
    return inFile(path, header.takeError());

  Listing tensors;
  Totals totals;
  for (const StoredTensor &tensor : header->tensors) {
    std::string type = tensor.type ? nameOf(*tensor.type).str() : tensor.typeName;
    tensors.add(tensor.name, type + " " + formatShape(tensor.shape));
    totals.add(tensor.shape, tensor.range.size);
  }
  tensors.print("checkpoint of " + totals.describe("tensor"));

  Listing metadata;
  for (const auto &[key, value] : header->metadata)
    metadata.add(key, value);
  if (!header->metadata.empty())
    metadata.print("metadata");
  return llvm::Error::success();
}

} // namespace

llvm::Error inspectCommand(const CompileOptions &options) {
  llvm::Expected<FileKind> kind = identifyFile(options.input);
  if (!kind)
    return kind.takeError();
  if (kind->format == Format::Safetensors)
    return inspectCheckpoint(options.input);
  return withLibrary(options, [&](llvm::StringRef path) {
    return inspectLibrary(path, /*showsTarget=*/kind->format == Format::Elf);
  });
}

} // namespace ingot::driver
