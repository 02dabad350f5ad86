// Exact statistics of zones by name, as each node of a zone index stores them.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "client/capture/model/dictionary.hpp"
#include "client/capture/model/totals.hpp"

namespace kymo::capture {

/// No node of an index has a longer table, by name or by path.
constexpr uint32_t kMaxTableRows = 8 * kMaxDepth;

/// The exact statistics of one name over a range of time. Times are clipped to the range; lengths are not.
struct NameRow {
  NameId name = 0;
  uint64_t finished = 0;
  uint64_t unfinished = 0;
  Nanos inclusive = 0;
  Nanos self = 0;
  // Of the finished zones' lengths.
  Nanos min = kEndOfTime;
  Nanos max = 0;
  /// Zones that have ended, but whose CPU time is partly unknown, and which so have no length. Only queries set it.
  uint64_t unmeasured = 0;
  __uint128_t sum = 0;
  __uint128_t squares = 0;

  [[nodiscard]] uint64_t count() const { return finished + unfinished + unmeasured; }

  void add_finished(Nanos length) {
    ++finished;
    if (length < min) [[unlikely]]
      min = length;
    if (length > max) [[unlikely]]
      max = length;
    sum += static_cast<uint64_t>(length);
    squares += static_cast<__uint128_t>(static_cast<uint64_t>(length)) * static_cast<uint64_t>(length);
  }

  void merge(const NameRow& other);
  /// Serialize all fields but the name and the self time. `read_numbers` needs a default-constructed row.
  void write_numbers(Buffer& out) const;
  void read_numbers(ByteReader& in);
  bool operator==(const NameRow&) const = default;
};

/// Rows that can be found by name.
class NameTable {
 public:
  /// The index of the name's row in `rows`. Adds the row if it is missing.
  uint32_t slot(NameId name);
  NameRow& operator[](NameId name) { return rows[slot(name)]; }

  void merge(const std::vector<NameRow>& others);

  std::vector<NameRow> rows;

 private:
  std::unordered_map<NameId, uint32_t> slots_;
};

}  // namespace kymo::capture
