// A session, with one method for each function of the C ABI. The methods throw Error.
#pragma once

#include "runtime/Api.h"
#include "runtime/session/Call.h"
#include "runtime/session/Feeds.h"
#include "runtime/session/SharedState.h"

#include <memory>

namespace ingot::runtime {

class Session {
public:
  explicit Session(std::shared_ptr<SharedState> state);

  const std::shared_ptr<SharedState> &sharedState() const { return shared; }

  /// If the entry itself fails, this returns its status and sets `error`. That can be routine, as
  /// at the end of an iterator, and so costs no exception.
  IngotStatus run(int32_t entry, const DLTensor *feeds, int32_t feedCount, DLTensor *fetches,
                  int32_t fetchCount);
  const Message &error() const { return call.error; }

  void cancel() noexcept;
  void getVariable(std::string_view name, DLTensor &value);
  void setVariable(std::string_view name, const DLTensor &value);
  void save(const std::string &path);
  void restore(const std::string &path);
  const char *report();

private:
  size_t findVariable(std::string_view name) const;
  AccessLock::Holder lockVariables(Access access);

  std::shared_ptr<SharedState> shared;
  Feeds feedStore;
  Call call;
  std::string reportText;
};

} // namespace ingot::runtime

struct IngotSession final : ingot::runtime::Session {
  using Session::Session;
};
