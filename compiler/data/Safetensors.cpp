// A safetensors file is the length of its header, the header as JSON, and the tensors' bytes.
#include "compiler/data/Safetensors.h"

#include "compiler/data/Error.h"
#include "compiler/text/Json.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"

using llvm::StringRef;

namespace ingot {
namespace {

constexpr size_t lengthSize = sizeof(uint64_t);
/// The format's own limit.
constexpr uint64_t longestHeader = 100'000'000;

std::optional<ElementType> parseTypeName(StringRef name) {
  return llvm::StringSwitch<std::optional<ElementType>>(name)
      .Case("BOOL", ElementType::Bool)
      .Case("I8", ElementType::Int8)
      .Case("I16", ElementType::Int16)
      .Case("I32", ElementType::Int32)
      .Case("I64", ElementType::Int64)
      .Case("U8", ElementType::UInt8)
      .Case("U16", ElementType::UInt16)
      .Case("U32", ElementType::UInt32)
      .Case("U64", ElementType::UInt64)
      .Case("F16", ElementType::Float16)
      .Case("BF16", ElementType::BFloat16)
      .Case("F32", ElementType::Float32)
      .Case("F64", ElementType::Float64)
      .Default(std::nullopt);
}

std::optional<Dimensions> parseSizes(const JsonValue *list) {
  if (!list || !list->isArray())
    return std::nullopt;
  Dimensions sizes;
  for (JsonValue element : list->elements()) {
    int64_t size = 0;
    if (!element.isNumber() || element.text().getAsInteger(10, size) || size < 0)
      return std::nullopt;
    sizes.push_back(size);
  }
  return sizes;
}

/// `data` is the part of the file after the header.
llvm::Expected<StoredTensor> parseTensor(const JsonMember &member, ByteRange data) {
  const JsonValue *typeName = member.value.find("dtype");
  std::optional<Dimensions> shape = parseSizes(member.value.find("shape"));
  std::optional<Dimensions> offsets = parseSizes(member.value.find("data_offsets"));
  if (!typeName || !typeName->isString() || !shape || !offsets || offsets->size() != 2 ||
      offsets->front() > offsets->back())
    return makeError("the header is damaged: {0} lacks a valid dtype, shape or data_offsets",
                     quote(member.key));

  uint64_t begin = offsets->front();
  uint64_t end = offsets->back();
  std::optional<ElementType> type = parseTypeName(typeName->text());
  if (type && byteCount(*type, *shape) != static_cast<int64_t>(end - begin))
    return makeError("the header is damaged: it gives {0} bytes to {1}, which is {2}", end - begin,
                     quote(member.key), formatType(*type, *shape));
  if (end > data.size)
    return makeError("the file is truncated: it lacks the last {0} bytes up to the end of {1}",
                     end - data.size, quote(member.key));
  return StoredTensor{
      member.key.str(), typeName->text().str(), type, *shape, {data.offset + begin, end - begin}};
}

llvm::Expected<SafetensorsHeader> parseHeader(StringRef bytes, ByteRange data) {
  llvm::Expected<std::string> text = decodeText(bytes);
  if (!text)
    return atPlace("the header is damaged", text.takeError());
  llvm::Expected<JsonDocument> document = JsonDocument::parse(*text);
  if (!document)
    return atPlace("the header is damaged", document.takeError());

  SafetensorsHeader header;
  for (const JsonMember &member : document->root().members()) {
    if (member.key == "__metadata__") {
      for (const JsonMember &item : member.value.members())
        header.metadata.emplace_back(item.key, item.value.text());
    } else if (llvm::Error error =
                   parseTensor(member, data).moveInto(header.tensors.emplace_back())) {
      return error;
    }
  }
  return header;
}

} // namespace

bool isSafetensors(StringRef start) {
  return start.size() > lengthSize && start[lengthSize] == '{' &&
         llvm::support::endian::read64le(start.data()) <= longestHeader;
}

llvm::Expected<SafetensorsHeader> readSafetensorsHeader(StringRef path) {
  llvm::Expected<Input> input = Input::open(path);
  if (!input)
    return input.takeError();
  llvm::Expected<Bytes> length = input->take(lengthSize, "the length of the header");
  if (!length)
    return length.takeError();
  llvm::Expected<Bytes> text =
      input->take(llvm::support::endian::read64le(length->data()), "the header");
  if (!text)
    return text.takeError();

  uint64_t fileSize = 0;
  if (std::error_code error = llvm::sys::fs::file_size(path, fileSize))
    return llvm::errorCodeToError(error);
  uint64_t dataOffset = lengthSize + text->size();
  return parseHeader({text->data(), text->size()}, {dataOffset, fileSize - dataOffset});
}

llvm::Expected<Array> readStoredTensor(StringRef path, const StoredTensor &tensor) {
  if (!tensor.type)
    return makeError("the dtype {0} is not supported", quote(tensor.typeName));
  llvm::Expected<Input> input = Input::open(path, tensor.range);
  if (!input)
    return input.takeError();
  return input->takeArray(*tensor.type, tensor.shape, llvm::endianness::little);
}

} // namespace ingot
