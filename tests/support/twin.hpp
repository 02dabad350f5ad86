// The twin: a slow and obvious reference for each query. It visits every zone in the builder's lists, and keeps whole
// stacks.
#pragma once

#include "client/analysis/calls/callers.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

using Names = std::vector<std::string>;

/// Time, bytes and samples, in that order.
using Values = std::array<int64_t, 3>;
inline const std::array<std::string, 3> kMetricNames{"time", "bytes", "samples"};

struct TrueScope {
  Range range;
  std::vector<uint32_t> threads;
  std::optional<size_t> call;  // an index among the zones of the scope's one thread
  std::optional<std::string> function;
};

class Twin {
 public:
  Twin(const StreamBuilder& truth, TrueScope scope);

  struct Row {
    NameRow lengths;  // without times
    Values self{};
    Values inclusive{};
    bool operator==(const Row&) const = default;
  };
  /// With `has_threads`, here and below, a key starts with the thread's name.
  [[nodiscard]] std::map<Names, Row> flat(bool has_threads) const;

  /// Count, total and self.
  using Tree = std::map<Names, std::array<int64_t, 3>>;
  [[nodiscard]] Tree tree(bool is_bottom_up, bool has_threads, size_t metric) const;

  /// Calls and attributed values by name.
  using CallerRows = std::map<std::string, std::pair<uint64_t, Values>>;
  [[nodiscard]] std::pair<CallerRows, CallerRows> callers_and_callees(const std::string& function) const;

  struct Calls {
    std::vector<Nanos> lengths;  // in order
    NameRow periods;
  };
  [[nodiscard]] Calls calls(const std::string& function) const;

 private:
  void add_thread(uint32_t thread);

  const StreamBuilder& truth_;
  TrueScope scope_;
  std::map<Names, Row> stacks_;  // a thread's name, then its zones' from the outside in
  std::vector<std::pair<uint32_t, const TrueZone*>> zones_;
};

}  // namespace kymo::test
