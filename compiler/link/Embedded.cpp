// Finds the files of embedded/Files.s.
#include "compiler/link/Embedded.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;

/// One use of the `embed` macro.
struct EmbeddedFile {
  const char *name;
  const char *data;
  uint64_t size;
};

extern "C" const EmbeddedFile ingot_embedded_api_header;
/// Ends with a null name.
extern "C" const EmbeddedFile ingot_embedded_link_inputs[];

namespace ingot {

std::vector<MemoryBufferRef> embeddedLinkInputs() {
  std::vector<MemoryBufferRef> inputs;
  for (const EmbeddedFile *file = ingot_embedded_link_inputs; file->name; ++file)
    inputs.emplace_back(StringRef(file->data, file->size), file->name);
  return inputs;
}

std::vector<StringRef> embeddedSymbols(StringRef prefix) {
  std::vector<StringRef> names;
  for (MemoryBufferRef input : embeddedLinkInputs()) {
    // The helpers' names start with an underscore, as no prefix does.
    if (identify_magic(input.getBuffer()) == file_magic::archive)
      continue;
    auto object = cantFail(object::ObjectFile::createELFObjectFile(input));
    for (object::SymbolRef symbol : object->symbols()) {
      StringRef name = cantFail(symbol.getName());
      if (name.starts_with(prefix) && (cantFail(symbol.getFlags()) & object::SymbolRef::SF_Global))
        names.push_back(name);
    }
  }
  return names;
}

StringRef embeddedApiHeader() {
  return {ingot_embedded_api_header.data, ingot_embedded_api_header.size};
}

} // namespace ingot
