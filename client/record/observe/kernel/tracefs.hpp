// Looks up the kernel's tracepoints.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::record {

/// Where tracefs is not mounted, root gets a private mount. Other users find no tracepoint.
class Tracefs {
 public:
  Tracefs();
  ~Tracefs();
  Tracefs(const Tracefs&) = delete;
  Tracefs& operator=(const Tracefs&) = delete;

  /// `name` is like "sched/sched_waking". Returns 0 if the tracepoint is not found.
  [[nodiscard]] uint64_t id_of(const char* name) const;
  /// Where a field is in the tracepoint's data.
  [[nodiscard]] std::optional<size_t> offset_of(const char* name, std::string_view field) const;

 private:
  int folder_;
};

}  // namespace kymo::record
