// A zip archive ends in a record that leads to its directory, which leads to the members.
#include "compiler/data/Zip.h"

#include "compiler/data/Error.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"

using llvm::StringRef;
using llvm::support::ulittle16_t;
using llvm::support::ulittle32_t;
using llvm::support::ulittle64_t;

namespace ingot {
namespace {

struct EndRecord {
  static constexpr llvm::StringLiteral magic = "PK\5\6";
  char signature[4];
  ulittle16_t disk, directoryDisk, countOnDisk, count;
  ulittle32_t directorySize, directoryOffset;
  ulittle16_t commentSize;
};

struct Zip64Locator {
  static constexpr llvm::StringLiteral magic = "PK\6\7";
  char signature[4];
  ulittle32_t disk;
  ulittle64_t endRecordOffset;
  ulittle32_t diskCount;
};

struct Zip64EndRecord {
  static constexpr llvm::StringLiteral magic = "PK\6\6";
  char signature[4];
  ulittle64_t recordSize;
  ulittle16_t madeBy, versionNeeded;
  ulittle32_t disk, directoryDisk;
  ulittle64_t countOnDisk, count, directorySize, directoryOffset;
};

struct DirectoryEntry {
  static constexpr llvm::StringLiteral magic = "PK\1\2";
  char signature[4];
  ulittle16_t madeBy, versionNeeded, flags, method, time, date;
  ulittle32_t crc, compressedSize, size;
  ulittle16_t nameSize, extraSize, commentSize, disk, internalAttributes;
  ulittle32_t externalAttributes, headerOffset;
};

struct MemberHeader {
  static constexpr llvm::StringLiteral magic = "PK\3\4";
  char signature[4];
  ulittle16_t versionNeeded, flags, method, time, date;
  ulittle32_t crc, compressedSize, size;
  ulittle16_t nameSize, extraSize;
};

constexpr uint16_t encryptedFlag = 1;
constexpr uint16_t storedMethod = 0;
constexpr uint16_t deflatedMethod = 8;
constexpr uint16_t zip64FieldTag = 1;

llvm::Error damaged(StringRef part) {
  return makeError("the zip archive is truncated or damaged: {0} cannot be read", part);
}

/// The record with which `bytes` start, if they do.
template <typename Record>
std::optional<Record> parseRecord(StringRef bytes) {
  if (bytes.size() < sizeof(Record) || !bytes.starts_with(Record::magic))
    return std::nullopt;
  Record record;
  std::memcpy(&record, bytes.bytes_begin(), sizeof record);
  return record;
}

llvm::Expected<std::string> readRange(StringRef path, ByteRange range, StringRef part) {
  llvm::Expected<Input> input = Input::open(path, range);
  if (!input)
    return input.takeError();
  llvm::Expected<Bytes> bytes = input->take(range.size, part);
  if (!bytes) {
    llvm::consumeError(bytes.takeError());
    return damaged(part);
  }
  return std::string(bytes->begin(), bytes->end());
}

template <typename Record>
llvm::Expected<Record> readRecord(StringRef path, uint64_t offset, StringRef part) {
  llvm::Expected<std::string> bytes = readRange(path, {offset, sizeof(Record)}, part);
  if (!bytes)
    return bytes.takeError();
  if (std::optional<Record> record = parseRecord<Record>(*bytes))
    return *record;
  return damaged(part);
}

llvm::Expected<ByteRange> findDirectory(StringRef path) {
  uint64_t fileSize = 0;
  if (std::error_code error = llvm::sys::fs::file_size(path, fileSize))
    return llvm::errorCodeToError(error);
  // A comment of up to 64 KiB may follow the end record.
  uint64_t tailSize = std::min(fileSize, sizeof(Zip64Locator) + sizeof(EndRecord) + UINT16_MAX);
  std::string tailBytes;
  if (llvm::Error error =
          readRange(path, {fileSize - tailSize, tailSize}, "its end").moveInto(tailBytes))
    return error;

  StringRef tail = tailBytes;
  size_t endOffset = tail.rfind(EndRecord::magic);
  std::optional<EndRecord> end = parseRecord<EndRecord>(tail.substr(endOffset));
  if (!end)
    return damaged("its directory");
  std::optional<Zip64Locator> locator =
      parseRecord<Zip64Locator>(tail.take_front(endOffset).take_back(sizeof(Zip64Locator)));
  if (!locator)
    return ByteRange{end->directoryOffset, end->directorySize};
  auto end64 = readRecord<Zip64EndRecord>(path, locator->endRecordOffset, "its directory");
  if (!end64)
    return end64.takeError();
  return ByteRange{end64->directoryOffset, end64->directorySize};
}

/// The content of the zip64 field among an entry's extra fields, or nothing.
StringRef findZip64Field(StringRef fields) {
  while (fields.size() >= 4) {
    uint16_t tag = llvm::support::endian::read16le(fields.data());
    uint16_t size = llvm::support::endian::read16le(fields.data() + 2);
    if (tag == zip64FieldTag)
      return fields.substr(4, size);
    fields = fields.substr(4 + size);
  }
  return {};
}

/// A value of all ones stands for the next one in the zip64 field.
uint64_t widen(uint32_t value, StringRef &zip64Field) {
  if (value != UINT32_MAX || zip64Field.size() < sizeof(uint64_t))
    return value;
  uint64_t wide = llvm::support::endian::read64le(zip64Field.data());
  zip64Field = zip64Field.drop_front(sizeof wide);
  return wide;
}

std::optional<ZipMember> consumeEntry(StringRef &directory) {
  std::optional<DirectoryEntry> entry = parseRecord<DirectoryEntry>(directory);
  if (!entry)
    return std::nullopt;
  StringRef rest = directory.drop_front(sizeof *entry);
  size_t restSize = entry->nameSize + entry->extraSize + entry->commentSize;
  if (rest.size() < restSize)
    return std::nullopt;
  directory = rest.drop_front(restSize);

  ZipMember member{rest.take_front(entry->nameSize).str(), entry->flags, entry->method, entry->crc};
  StringRef zip64Field = findZip64Field(rest.substr(entry->nameSize, entry->extraSize));
  widen(entry->size, zip64Field);
  member.compressedSize = widen(entry->compressedSize, zip64Field);
  member.headerOffset = widen(entry->headerOffset, zip64Field);
  return member;
}

} // namespace

llvm::Expected<std::vector<ZipMember>> readZipDirectory(StringRef path) {
  llvm::Expected<ByteRange> range = findDirectory(path);
  if (!range)
    return range.takeError();
  llvm::Expected<std::string> directory = readRange(path, *range, "its directory");
  if (!directory)
    return directory.takeError();
  std::vector<ZipMember> members;
  for (StringRef rest = *directory; !rest.empty();) {
    std::optional<ZipMember> member = consumeEntry(rest);
    if (!member)
      return damaged("its directory");
    members.push_back(std::move(*member));
  }
  return members;
}

llvm::Expected<Input> openZipMember(StringRef path, const ZipMember &member) {
  if (member.flags & encryptedFlag)
    return makeError("it is encrypted");
  if (member.method != storedMethod && member.method != deflatedMethod)
    return makeError("zip compression method {0} is not supported; save it with numpy.savez or "
                     "numpy.savez_compressed",
                     member.method);
  auto header = readRecord<MemberHeader>(path, member.headerOffset, "this member's header");
  if (!header)
    return header.takeError();

  uint64_t offset = member.headerOffset + sizeof *header + header->nameSize + header->extraSize;
  std::unique_ptr<Source> source;
  if (llvm::Error error = openFile(path, ByteRange{offset, member.compressedSize}).moveInto(source))
    return error;
  if (member.method == deflatedMethod)
    source = inflateRaw(std::move(source));
  return Input(checkCrc(std::move(source), member.crc));
}

} // namespace ingot
