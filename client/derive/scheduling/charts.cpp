#include "client/derive/scheduling/charts.hpp"

#include <fmt/core.h>

namespace kymo::derive {
namespace {

struct GaugeStyle {
  std::string_view name;
  std::string_view unit;
};

constexpr GaugeStyle kGauges[] = {
    {"CPU load", "%"},     {kIdleName, "%"},           {kKernelName, "%"},      {"resident memory", "bytes"},
    {"page faults", "/s"}, {"context switches", "/s"}, {"I/O read", "bytes/s"}, {"I/O written", "bytes/s"},
    {"cycles", "/s"},      {"instructions", "/s"},     {"cache misses", "/s"},  {"branch misses", "/s"}};

}  // namespace

void Charts::take(const Observation& observation) {
  if (observation.code >= std::size(kGauges)) return;
  const GaugeStyle& style = kGauges[observation.code];
  const bool has_core = observation.core != kNoCore;
  if (track_ == 0) track_ = writer_.open({.kind = TrackKind::charts, .start = observation.time});
  uint32_t& site = sites_[{observation.code, observation.core}];
  if (site == 0) {
    site = writer_.add_site({0, has_core ? stored_reference(observation.core) : 0, 0,
                             has_core ? name_of_core_chart(style.name, observation.core) : std::string(style.name),
                             style.name, "", style.unit});
  }
  const bool is_share = style.unit == "%";
  writer_.add(track_, make_symbol(is_share ? EventKind::counter_real : EventKind::counter_integer, site),
              observation.time,
              is_share ? pack_real(static_cast<double>(observation.number) / 100) : observation.number);
}

}  // namespace kymo::derive
