#pragma once

#include <map>

#include "client/derive/track_writer.hpp"
#include "common/format/observation.hpp"

namespace kymo::derive {

/// Turns the values of a stream's gauges into the system's charts.
class Charts {
 public:
  explicit Charts(TrackWriter& writer) : writer_(writer) {}

  void take(const Observation& observation);

 private:
  TrackWriter& writer_;
  uint32_t track_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> sites_;  // by gauge and core
};

}  // namespace kymo::derive
