// Files and text for the readers' tests.
#include "test/data/Samples.h"

#include "compiler/data/Number.h"

#include <zlib.h>

namespace ingot::test {
namespace {

std::string compress(std::string bytes, int windowBits) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, windowBits, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string compressed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef *>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef *>(compressed.data());
  stream.avail_out = compressed.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

} // namespace

std::string show(llvm::Expected<Array> array) {
  if (!array)
    return "error: " + llvm::toString(array.takeError());
  std::string text = formatType(array->type, array->shape) + ":";
  for (int64_t index = 0; index < array->elementCount(); ++index)
    text += " " + formatNumber(array->type, array->view().element(index));
  return text;
}

bool isErrorWith(const std::string &shown, const std::string &part) {
  return shown.starts_with("error: ") && llvm::StringRef(shown).contains(part);
}

std::string npy(const std::string &descriptor, const std::string &shape, const std::string &data) {
  return npyWithHeader(
      "{'descr': '" + descriptor + "', 'fortran_order': False, 'shape': " + shape + ", }\n", data);
}

std::string npyWithHeader(const std::string &header, const std::string &data, char version) {
  std::string length = bytesOf({static_cast<uint32_t>(header.size())});
  length.resize(version == 1 ? 2 : 4);
  return "\x93NUMPY" + bytesOf<char>({version, 0}) + length + header + data;
}

std::string gzip(const std::string &bytes) { return compress(bytes, MAX_WBITS + 16); }

std::string deflateRaw(const std::string &bytes) { return compress(bytes, -MAX_WBITS); }

TemporaryFile::TemporaryFile(llvm::StringRef content) {
  int descriptor = -1;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("ingot-test", "", descriptor, name));
  remover.setFile(name);
  llvm::raw_fd_ostream(descriptor, /*shouldClose=*/true) << content;
}

} // namespace ingot::test
