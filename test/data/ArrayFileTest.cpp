// The files of constants: .npy, .npz and safetensors.
#include "compiler/data/ArrayFile.h"
#include "test/data/Samples.h"

#include <zlib.h>

namespace ingot::test {
namespace {

std::string read(const std::string &content, std::optional<llvm::StringRef> key) {
  return show(readArrayFile(TemporaryFile(content).path(), key));
}

std::string u16(size_t value) { return bytesOf({static_cast<uint16_t>(value)}); }
std::string u32(size_t value) { return bytesOf({static_cast<uint32_t>(value)}); }
std::string u64(size_t value) { return bytesOf<uint64_t>({value}); }
std::string zeros(size_t count) { return std::string(count, '\0'); }

const std::string weights = npy("<i2", "(2,)", bytesOf<int16_t>({5, 6}));
const std::string bias = npy("<f4", "()", bytesOf({0.5F}));

/// An archive of `weights` and `bias`.
std::string npz(bool deflated, bool zip64) {
  auto narrow = [&](size_t value) { return u32(zip64 ? UINT32_MAX : value); };
  std::string file;
  std::string directory;
  for (const auto &[name, content] :
       {std::pair<std::string, std::string>{"weights.npy", weights}, {"bias.npy", bias}}) {
    std::string data = deflated ? deflateRaw(content) : content;
    std::string extra;
    if (zip64)
      extra = u16(1) + u16(24) + u64(content.size()) + u64(data.size()) + u64(file.size());
    uLong crc = crc32(0, reinterpret_cast<const Bytef *>(content.data()), content.size());
    std::string facts = u16(45) + u16(0) + u16(deflated ? 8 : 0) + zeros(4) + u32(crc) +
                        narrow(data.size()) + narrow(content.size()) + u16(name.size()) +
                        u16(extra.size());
    std::string tail = name + extra;
    directory.append("PK\1\2" + u16(45)).append(facts).append(zeros(10) + narrow(file.size()));
    directory.append(tail);
    file.append("PK\3\4").append(facts).append(tail).append(data);
  }
  std::string end;
  if (zip64)
    end = "PK\6\6" + u64(44) + zeros(12) + u64(2) + u64(2) + u64(directory.size()) +
          u64(file.size()) + "PK\6\7" + zeros(4) + u64(file.size() + directory.size()) + u32(1);
  end += "PK\5\6" + zeros(4) + u16(2) + u16(2) + narrow(directory.size()) + narrow(file.size());
  return file + directory + end + u16(7) + "comment";
}

std::string safetensors(const std::string &tensor, const std::string &data) {
  std::string header = R"({"__metadata__": {"format": "np"}, "w": )" + tensor + "}  ";
  return u64(header.size()) + header + data;
}

TEST(ArrayFile, ANpyFileTakesNoKey) {
  EXPECT_EQ(read(weights, std::nullopt), "int16 [2]: 5 6");
  EXPECT_PRED2(isErrorWith, read(weights, "w"), "takes no 'key'");
  EXPECT_PRED2(isErrorWith, read("1,2", std::nullopt), "this is text");
}

TEST(Npz, ReadsStoredAndDeflatedMembersAndZip64) {
  for (bool deflated : {false, true}) {
    for (bool zip64 : {false, true}) {
      EXPECT_EQ(read(npz(deflated, zip64), "weights"), "int16 [2]: 5 6");
      EXPECT_EQ(read(npz(deflated, zip64), "bias"), "float32 []: 0.5");
    }
  }
}

TEST(Npz, HelpsWithAWrongKey) {
  std::string file = npz(false, false);
  EXPECT_PRED2(isErrorWith, read(file, "wieghts"), "did you mean 'weights'?");
  EXPECT_PRED2(isErrorWith, read(file, "kernel"), "the keys are 'weights' and 'bias'");
  EXPECT_PRED2(isErrorWith, read(file, std::nullopt), "a 'key' is needed");
}

TEST(Npz, NoDamagedByteChangesTheArray) {
  for (bool deflated : {false, true}) {
    const std::string intact = npz(deflated, /*zip64=*/true);
    for (size_t index = 0; index < intact.size(); ++index) {
      std::string file = intact;
      file[index] ^= '\x84';
      std::string result = read(file, "weights");
      EXPECT_TRUE(result == "int16 [2]: 5 6" || isErrorWith(result, "")) << index << result;
    }
    EXPECT_PRED2(isErrorWith, read(intact.substr(0, 200), "weights"), "truncated");
  }
}

TEST(Safetensors, ReadsATensorByName) {
  std::string file =
      safetensors(R"({"dtype": "BF16", "shape": [1], "data_offsets": [1, 3]})", "?\xC0\x3F?");
  EXPECT_EQ(read(file, "w"), "bfloat16 [1]: 1.5");
  EXPECT_PRED2(isErrorWith, read(file, "kernel"), "there is only 'w'");
}

TEST(Safetensors, RefusesADamagedFile) {
  auto readTensor = [](const std::string &tensor) { return read(safetensors(tensor, "12"), "w"); };
  EXPECT_PRED2(isErrorWith, readTensor(R"({"dtype": "I32", "shape": [], "data_offsets": [0, 4]})"),
               "truncated");
  EXPECT_PRED2(isErrorWith, readTensor(R"({"dtype": "I32", "shape": [], "data_offsets": [0, 2]})"),
               "it gives 2 bytes to 'w', which is int32 []");
  EXPECT_PRED2(isErrorWith, readTensor(R"({"dtype": "I8", "shape": [], "data_offsets": [2, 1]})"),
               "lacks a valid");
  EXPECT_PRED2(isErrorWith, readTensor(R"({"dtype": "F4", "shape": [2], "data_offsets": [0, 1]})"),
               "'F4' is not supported");
  EXPECT_PRED2(isErrorWith, readTensor("{"), "the header is damaged");
  EXPECT_PRED2(isErrorWith, read(u64(90'000'000) + "{}", "w"), "truncated");
}

} // namespace
} // namespace ingot::test
