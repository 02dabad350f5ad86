// What Tracy's contexts for Vulkan and OpenGL have in common: a ring of queries, in which each zone has two in a row.
#ifndef KYMO_COMPAT_GPU_CONTEXT_HPP
#define KYMO_COMPAT_GPU_CONTEXT_HPP

#include <atomic>

#include "../tracy/Tracy.hpp"

// NOLINTBEGIN: some names are Tracy's.

namespace kymo_detail {

class TracyGpuContextBase {
 public:
  enum : uint32_t { kQueries = 65536, kNoQuery = UINT32_MAX };

  TracyGpuContextBase() = default;
  ~TracyGpuContextBase() { free(gpu_); }
  TracyGpuContextBase(const TracyGpuContextBase&) = delete;
  TracyGpuContextBase& operator=(const TracyGpuContextBase&) = delete;

  void Name(const char* name, size_t size) { kymo_tracy_name_gpu_(gpu_, name, static_cast<uint16_t>(size)); }

  /// Returns the first of the zone's queries, or kNoQuery.
  uint32_t begin_zone(kymo_site* site) {
    if (gpu_ == nullptr) return kNoQuery;
    // A query is reset some time after it has been read, so only half of the ring is in use at once.
    uint64_t next = next_.load();
    do {
      if (next - oldest_.load() >= kQueries / 2) {
        kymo_track_fault(kymo_tracy_track_(gpu_), KYMO_FAULT_FULL, 0);
        return kNoQuery;
      }
    } while (!next_.compare_exchange_weak(next, next + 2));
    kymo_tracy_gpu_begin_(gpu_, static_cast<uint16_t>(next), site);
    return static_cast<uint16_t>(next);
  }
  void end_zone(uint32_t first) { kymo_tracy_gpu_end_(gpu_, static_cast<uint16_t>(first + 1)); }

 protected:
  void open(const char* kind, double tick, uint32_t bits) {
    static std::atomic<unsigned> count(0);
    gpu_ = kymo_tracy_new_gpu_(kind, count++, tick, bits);
  }
  void calibrate(uint64_t ticks, int64_t before) {
    calibrated_at_ = kymo_now();
    kymo_tracy_calibrate_(gpu_, ticks, before, calibrated_at_);
  }
  bool is_calibration_older_than(int64_t age) const { return kymo_now() - calibrated_at_ > age; }
  uint32_t oldest_query() const { return static_cast<uint32_t>(oldest_.load() % kQueries); }
  /// How many queries have been given to zones from `first` on, up to the end of the ring.
  uint32_t queries_from(uint32_t first) const {
    return std::min(static_cast<uint32_t>((next_.load() - first) % kQueries), kQueries - first);
  }

  /// Records the finished zones, oldest first and up to the end of the ring, and returns how many queries that has
  /// freed. `read(first, ticks)` gives a zone's two timestamps, or returns false if they are not there yet.
  template <typename Read>
  uint32_t collect(Read read) {
    const int64_t kLongestWait = 2000000000;
    const uint32_t start = oldest_query();
    uint32_t first = start;
    for (; first != kQueries && oldest_.load() != next_.load(); first += 2, oldest_ += 2) {
      uint64_t ticks[2] = {0, 0};
      if (read(first, ticks)) {
        for (uint32_t edge = 0; edge < 2; ++edge)
          kymo_tracy_gpu_time_(gpu_, static_cast<uint16_t>(first + edge), ticks[edge]);
        waits_since_ = 0;
        continue;
      }
      // Commands that are never submitted must not hold up the zones after them.
      if (waits_since_ == 0) waits_since_ = kymo_now();
      if (kymo_now() - waits_since_ < kLongestWait ||
          !read(static_cast<uint32_t>((oldest_.load() + next_.load()) / 4 * 2 % kQueries), ticks))
        break;
      kymo_track_fault(kymo_tracy_track_(gpu_), KYMO_FAULT_NOT_TIMED, 0);
    }
    return first - start;
  }

 private:
  kymo_tracy_gpu_* gpu_ = nullptr;
  std::atomic<uint64_t> next_{0};
  std::atomic<uint64_t> oldest_{0};
  int64_t waits_since_ = 0;
  int64_t calibrated_at_ = 0;
};

}  // namespace kymo_detail

// NOLINTEND

#endif
