// Translates Tracy's GPU zones. Each has two queries, whose timestamps come later.
//
// Timestamps are put on the program's clock as Tracy puts them, so both show the same times. The track's ticks are then
// nanoseconds of that clock.
#pragma once

#include "client/record/tracy/context.hpp"

namespace kymo::record::tracy {

class GpuItems {
 public:
  explicit GpuItems(Context& context) : context_(context) {}

  void take(const Layout& layout, Fields in);
  /// Counts the zones that never ended, or never got their timestamps.
  void finish();

 private:
  struct Zone {
    uint32_t site = 0;
    std::string name;
    uint64_t submission = 0;
    Nanos submitted = 0;
    size_t level = 0;
    std::optional<Nanos> begin;
    std::optional<Nanos> end;
  };
  struct PendingQuery {
    std::shared_ptr<Zone> zone;
    bool is_end = false;
  };
  struct Device {
    std::string name;
    uint32_t site = 0;  // of its track; 0 until the first zone
    bool is_of_one_thread = false;
    bool is_calibrated = false;
    double period = 1;
    // The latest moment at which both clocks were read, and the rate from there on.
    Nanos gpu_time = 0;
    Nanos time = 0;
    double rate = 1;
    // A counter of few bits wraps around.
    uint64_t last_ticks = 0;
    uint64_t range = 0;
    uint64_t wrapped = 0;
    std::unordered_map<uint32_t, std::vector<std::shared_ptr<Zone>>> stacks;  // by thread
    std::unordered_map<uint16_t, PendingQuery> queries;
  };

  Device* device_with(uint8_t id);
  static Nanos nanoseconds_of(const Device& device, int64_t ticks);
  void add_clock(const Device& device);
  void add_query(Device& device, uint16_t id, PendingQuery query);
  void take_context(Fields in);
  void take_calibration(Item item, Fields in);
  void take_edge(const Layout& layout, Fields in);
  void take_time(Fields in);

  Context& context_;
  std::unordered_map<uint8_t, Device> devices_;
  RunningTicks ticks_;
  uint64_t submissions_ = 0;
  size_t pending_ = 0;  // open zones and queries
};

}  // namespace kymo::record::tracy
