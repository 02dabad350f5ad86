// Answers "what is different about these?" for the slowest calls of a function, or for some chosen ones: ranks the
// attribute values, callees, waits and threads that set them apart from the function's other calls.
#pragma once

#include "client/analysis/scope_walk.hpp"

namespace kymo::analysis {

struct OutlierRequest {
  NameId function = 0;
  double slowest_share = 0.01;
  std::optional<ZoneQuery> chosen;  // the calls that match this, in place of the slowest
};

struct Distinction {
  enum class Kind : uint8_t { attribute, thread, callee, wait };

  Kind kind = Kind::attribute;
  std::string title;           // a condition, a thread's title or a name; not yet safe to print
  std::optional<NameId> name;  // of a callee
  /// For an attribute or a thread, the shares of the calls that have it. Otherwise its mean time in a call.
  double chosen = 0;
  double others = 0;
  /// From 0 to 1: the difference of the shares, or that of the times as a share of the longer mean call.
  double score = 0;

  [[nodiscard]] bool is_of_time() const { return kind == Kind::callee || kind == Kind::wait; }
};

struct Outliers {
  struct Side {
    uint64_t count = 0;
    double mean = 0;
  };

  Side chosen;
  Side others;
  std::optional<Nanos> shortest;          // of the slowest calls, if those were asked for
  std::vector<Distinction> distinctions;  // the greatest score first
  std::vector<std::string> wide_keys;     // keys with too many values to count each
};

/// Looks at the finished calls that lie in no other call of that name. A call has its own attributes, and those of the
/// zones around it and in it. Differences that chance explains are left out. The reader must be blocking. Returns
/// nullopt if cancelled.
std::optional<Outliers> find_outliers(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                      const OutlierRequest& request, const OnProgress& on_progress = {});

}  // namespace kymo::analysis
