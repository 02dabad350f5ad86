// The table of sites: the source locations and names that events refer to by id.
#pragma once

#include "common/format/records.hpp"
#include "server/platform/mutex.hpp"
#include "server/record/arena.hpp"

namespace kymo::server {

/// Gives sites their ids and keeps copies of them for good.
class Sites {
 public:
  Sites(Arena& arena, Bytes inherited);

  /// The site's id << 8. Once the table is full, new sites share one that says so.
  uint32_t id_of(kymo_site& site) {
    const uint32_t id = __atomic_load_n(&site.id, __ATOMIC_ACQUIRE);
    return id != 0 ? id : add(site);
  }

  /// The id << 8 of a new site. The record's own id is ignored.
  uint32_t add(const SiteRecord& record);

  /// Whole records from byte `position` on, about `most_bytes` of them.
  [[nodiscard]] Bytes records(size_t position, size_t most_bytes) const;

  /// The site's name, or empty for an unknown id.
  [[nodiscard]] std::string_view name(uint32_t site);

  /// A forked child's sites still have the parent's ids. Hold `mutex()` over the fork, and give the child these.
  [[nodiscard]] Bytes all_records() const { return records(0, SIZE_MAX); }
  Mutex& mutex() { return mutex_; }

 private:
  uint32_t add(kymo_site& site);
  uint32_t add_locked(SiteRecord record);

  Arena& arena_;
  Mutex mutex_;
  bool full_ = false;
  List<uint32_t> offsets_;  // of the records, as far as `name` has needed them
  uint32_t indexed_bytes_ = 0;
};

}  // namespace kymo::server
