#include "test/runtime/StandIn.h"

#include "runtime/session/Session.h"

#include <filesystem>

namespace ingot::runtime {

Array::Array(const IngotTensor &tensor)
    : type(tensor.type), shape(tensor.shape, tensor.shape + tensor.rank), bytes(byteCount(tensor)) {
  std::copy_n(static_cast<const char *>(tensor.data), bytes.size(), bytes.data());
}

Array::Array(const DLTensor &tensor)
    : Array(IngotTensor{
          tensor.data, tensor.shape, tensor.ndim, {tensor.dtype.code, tensor.dtype.bits}}) {}

IngotTensor Array::view() const {
  return {bytes.data(), shape.data(), static_cast<int32_t>(shape.size()), type};
}

DLTensor Array::dlpack() const {
  return {.data = const_cast<char *>(bytes.data()),
          .device = {kDLCPU, 0},
          .ndim = static_cast<int32_t>(shape.size()),
          .dtype = {type.code, type.bits, 1},
          .shape = const_cast<int64_t *>(shape.data())};
}

testing::AssertionResult failsWith(int32_t status, IngotStatus expected,
                                   const std::vector<std::string> &texts) {
  std::string message = status == IngotOk ? "" : api().last_error();
  if (status != expected)
    return testing::AssertionFailure() << "status " << status << ": " << message;
  for (const std::string &text : texts)
    if (message.find(text) == std::string::npos)
      return testing::AssertionFailure() << "'" << text << "' is not in: " << message;
  return testing::AssertionSuccess();
}

Toy::Toy(const char *options) {
  IngotSession *created = nullptr;
  EXPECT_EQ(api().create(options, &created), IngotOk) << api().last_error();
  session.reset(created);
}

Toy Toy::share() const {
  IngotSession *another = nullptr;
  EXPECT_EQ(api().share(get(), &another), IngotOk);
  return Toy(another);
}

int32_t Toy::run(Entry entry, const std::vector<DLTensor> &feeds) {
  bool hasFetch = entry == Affine || entry == Peek || entry == Fill || entry == Pair;
  return api().run(get(), entry, feeds.data(), static_cast<int32_t>(feeds.size()), &view,
                   hasFetch ? 1 : 0);
}

Array Toy::fetch(Entry entry, const std::vector<DLTensor> &feeds) {
  if (run(entry, feeds) != IngotOk)
    throw std::runtime_error(api().last_error());
  return Array(view);
}

static thread_local const std::function<IngotStatus(IngotCall *)> *script;

Scripted::Scripted(const std::string &members, const char *options,
                   const std::vector<IngotEntry> &functions)
    : entries(functions) {
  entries.insert(entries.begin(), [](IngotCall *call) { return (*script)(call); });
  std::string manifest = R"({"entries": [{"name": "script"}], )" + members + "}";
  IngotCode code = {.entries = entries.data(), .temporaryCount = 8, .scratchBytes = 0};
  session.reset(
      new IngotSession(std::make_shared<SharedState>(manifest, code, Options::parse(options))));
}

int32_t Scripted::run(const std::function<IngotStatus(IngotCall *)> &body) {
  script = &body;
  int32_t status = api().run(get(), 0, nullptr, 0, nullptr, 0);
  script = nullptr;
  return status;
}

int32_t Scripted::call(IngotRoutine routine, int32_t resource, const std::vector<Array> &inputs,
                       const std::vector<ResultType> &resultTypes) {
  return run([&](IngotCall *call) {
    std::vector<IngotTensor> views;
    std::ranges::transform(inputs, std::back_inserter(views), &Array::view);
    std::vector<Integers> shapes(resultTypes.size(), Integers(8));
    std::vector<IngotResult> places;
    places.reserve(resultTypes.size());
    for (size_t index = 0; index < resultTypes.size(); ++index)
      places.push_back({&call->temporaries[index], shapes[index].data(), resultTypes[index].rank,
                        resultTypes[index].type});

    results.clear();
    IngotStatus status = routine(call, resource, views.data(), static_cast<int32_t>(views.size()),
                                 places.data(), static_cast<int32_t>(places.size()));
    if (status == IngotOk)
      for (const IngotResult &place : places)
        results.emplace_back(IngotTensor{place.buffer->data, place.shape, place.rank, place.type});
    return status;
  });
}

TemporaryFolder::TemporaryFolder() : path(testing::TempDir() + "ingot-XXXXXX") {
  EXPECT_NE(mkdtemp(path.data()), nullptr);
}

TemporaryFolder::~TemporaryFolder() { std::filesystem::remove_all(path); }

int64_t TemporaryFolder::fileCount() const {
  return std::distance(std::filesystem::directory_iterator(path), {});
}

} // namespace ingot::runtime
