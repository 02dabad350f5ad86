#include "client/derive/samples/sample_zones.hpp"

namespace kymo::derive {

size_t SampleZones::set_stack(TrackWriter& writer, std::span<const uint32_t> sites, Nanos time) {
  const auto shared = static_cast<uint32_t>(std::ranges::mismatch(sites, stack_).in1 - sites.begin());
  writer.leave(id, shared, time);
  for (const uint32_t site : sites.subspan(shared)) writer.begin(id, site, time);
  stack_.assign(sites.begin(), sites.end());
  return shared;
}

void SampleZones::add_amounts(TrackWriter& writer, SampleMetrics metrics, Nanos time, int64_t samples,
                              int64_t weight) const {
  const auto add = [&](uint32_t site, int64_t amount) {
    writer.add(id, make_symbol(EventKind::zone_amount, site), time, amount);
  };
  add(metrics.samples, samples);
  writer.count_samples(id, samples);
  for (; weight > kMaxAmount; weight -= kMaxAmount) add(metrics.weight, kMaxAmount);
  add(metrics.weight, weight);
}

void SampleZones::end_stack(TrackWriter& writer, Nanos latest) {
  writer.leave(id, 0, std::min(until, latest));
  stack_.clear();
}

}  // namespace kymo::derive
