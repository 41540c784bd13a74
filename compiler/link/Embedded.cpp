// Finds the files of embedded/Files.s.in.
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
/// Named as in "x86_64/runtime.o". Ends with a null name.
extern "C" const EmbeddedFile ingot_embedded_link_inputs[];

namespace ingot {

std::vector<MemoryBufferRef> embeddedLinkInputs(const Triple &triple) {
  std::vector<MemoryBufferRef> inputs;
  for (const EmbeddedFile *file = ingot_embedded_link_inputs; file->name; ++file) {
    auto [architecture, name] = StringRef(file->name).split('/');
    if (Triple(architecture).getArch() == triple.getArch())
      inputs.emplace_back(StringRef(file->data, file->size), name);
  }
  return inputs;
}

std::vector<StringRef> embeddedSymbols(const Triple &triple, StringRef prefix) {
  std::vector<StringRef> names;
  for (MemoryBufferRef input : embeddedLinkInputs(triple)) {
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
