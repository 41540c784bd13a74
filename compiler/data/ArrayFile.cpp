// Finds the array that a `Const` names.
#include "compiler/data/ArrayFile.h"

#include "compiler/data/Error.h"
#include "compiler/data/Format.h"
#include "compiler/data/Npy.h"
#include "compiler/data/Safetensors.h"
#include "compiler/data/Zip.h"
#include "compiler/text/Suggestions.h"
#include "compiler/text/Text.h"

#include "llvm/ADT/SmallVectorExtras.h"

using llvm::StringRef;

namespace ingot {
namespace {

llvm::Expected<size_t> findKey(llvm::ArrayRef<StringRef> keys, std::optional<StringRef> key) {
  if (!key)
    return makeError("this file holds arrays by name, so a 'key' is needed; {0}",
                     listNames("keys", keys));
  if (const StringRef *found = llvm::find(keys, *key); found != keys.end())
    return found - keys.begin();
  std::string hint = didYouMean(*key, keys);
  return makeError("there is no array with the key {0}{1}", quote(*key),
                   hint.empty() ? "; " + listNames("keys", keys) : hint);
}

llvm::Expected<Array> readFromNpz(StringRef path, std::optional<StringRef> key) {
  llvm::Expected<std::vector<ZipMember>> members = readZipDirectory(path);
  if (!members)
    return members.takeError();
  auto keyOf = [](const ZipMember &member) {
    StringRef name = member.name;
    name.consume_back(".npy");
    return name;
  };
  llvm::Expected<size_t> index = findKey(llvm::map_to_vector(*members, keyOf), key);
  if (!index)
    return index.takeError();
  llvm::Expected<Input> input = openZipMember(path, (*members)[*index]);
  llvm::Expected<Array> array = input ? readNpy(*input) : input.takeError();
  if (!array)
    return atPlace("key " + quote(*key), array.takeError());
  return array;
}

llvm::Expected<Array> readFromSafetensors(StringRef path, std::optional<StringRef> key) {
  llvm::Expected<SafetensorsHeader> header = readSafetensorsHeader(path);
  if (!header)
    return header.takeError();
  auto keyOf = [](const StoredTensor &tensor) { return StringRef(tensor.name); };
  llvm::Expected<size_t> index = findKey(llvm::map_to_vector(header->tensors, keyOf), key);
  if (!index)
    return index.takeError();
  llvm::Expected<Array> array = readStoredTensor(path, header->tensors[*index]);
  if (!array)
    return atPlace("key " + quote(*key), array.takeError());
  return array;
}

} // namespace

llvm::Expected<Array> readArrayFile(StringRef path, std::optional<StringRef> key) {
  llvm::Expected<Input> input = Input::open(path);
  if (!input)
    return input.takeError();
  llvm::Expected<FileKind> kind = identify(*input);
  if (!kind)
    return kind.takeError();
  switch (kind->format) {
  case Format::Npy:
    if (key)
      return makeError("a .npy file holds one array, so it takes no 'key'");
    return readNpy(*input);
  case Format::Zip:
    return readFromNpz(path, key);
  case Format::Safetensors:
    return readFromSafetensors(path, key);
  default:
    return makeError("this is {0}; a constant comes from a .npy, .npz or safetensors file",
                     kind->description);
  }
}

} // namespace ingot
