// The signatures of the formats that are read, and of those that users often bring instead.
#include "compiler/data/Format.h"

#include "compiler/data/Error.h"
#include "compiler/data/Idx.h"
#include "compiler/data/Npy.h"
#include "compiler/data/Safetensors.h"
#include "compiler/text/Text.h"

using llvm::StringLiteral;
using llvm::StringRef;

namespace ingot {
namespace {

struct Signature {
  StringLiteral magic;
  FileKind kind;
};

constexpr Signature signatures[] = {
    {npyMagic, {Format::Npy, "a .npy file"}},
    {"\x1F\x8B", {Format::Gzip, "a gzipped file"}},
    {"PK\3\4", {Format::Zip, "a zip archive, such as a .npz file or a spreadsheet"}},
    {"PK\5\6", {Format::Zip, "an empty zip archive"}},
    {"\177ELF", {Format::Elf, "a library or an executable"}},
    {StringLiteral::withInnerNUL("\xFF\xFE\0\0"), {Format::Other, "UTF-32 text"}},
    {StringLiteral::withInnerNUL("\0\0\xFE\xFF"), {Format::Other, "UTF-32 text"}},
    {"\xFF\xFE", {Format::Text, "UTF-16 text"}},
    {"\xFE\xFF", {Format::Text, "UTF-16 text"}},
    {"BZh9", {Format::Other, "compressed with bzip2"}},
    {"\3757zXZ", {Format::Other, "compressed with xz"}},
    {"\x28\xB5\x2F\xFD", {Format::Other, "compressed with Zstandard"}},
    {"\x89PNG", {Format::Other, "a PNG image"}},
    {"\xFF\xD8\xFF", {Format::Other, "a JPEG image"}},
    {"\x89HDF", {Format::Other, "an HDF5 file"}},
    {"PAR1\x15", {Format::Other, "a Parquet file"}},
    {"\xD0\xCF\x11\xE0", {Format::Other, "an Excel workbook or another Office file"}},
    {"\x80\2", {Format::Other, "a Python pickle"}},
    {"\x80\3", {Format::Other, "a Python pickle"}},
    {"\x80\4", {Format::Other, "a Python pickle"}},
    {"\x80\5", {Format::Other, "a Python pickle"}},
};

/// Text in ASCII's range has a zero in every other byte.
bool isUnmarkedUtf16(StringRef start) {
  if (start.size() < 4)
    return false;
  return (start[0] != 0 && start[1] == 0 && start[2] != 0 && start[3] == 0) ||
         (start[0] == 0 && start[1] != 0 && start[2] == 0 && start[3] != 0);
}

FileKind classify(StringRef start) {
  // First, because it starts with a length, which can look like any signature.
  if (isSafetensors(start))
    return {Format::Safetensors, "a safetensors file"};
  for (const Signature &signature : signatures)
    if (start.starts_with(signature.magic))
      return signature.kind;
  if (isIdx(start))
    return {Format::Idx, "an IDX file"};
  if (!start.contains('\0'))
    return {Format::Text, "text"};
  if (isUnmarkedUtf16(start))
    return {Format::Other, "binary data, or UTF-16 text without a byte order mark"};
  return {Format::Other, "binary data of an unknown format"};
}

} // namespace

llvm::Expected<FileKind> identify(Input &input) {
  llvm::Expected<StringRef> start = input.peek(4096);
  if (!start)
    return start.takeError();
  if (start->empty())
    return makeError("the file is empty");
  if (isGitLfsPointer(*start))
    return llvm::createStringError(gitLfsPointerMessage);
  return classify(*start);
}

} // namespace ingot
