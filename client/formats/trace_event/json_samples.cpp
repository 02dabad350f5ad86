#include "client/formats/trace_event/json_samples.hpp"

#include "client/formats/streams/decimal.hpp"

namespace kymo::formats {

void JsonSamples::take_sample(const TraceEvent& sample) {
  const std::optional<Nanos> time = time_of(sample.time);
  if (!time || !sample.frame) return builder_.report("a sample without a time or a frame was skipped");
  if (frames_.is_past_limit()) return;
  const std::optional<Billionths> weight = sample.weight ? read_weight(sample.weight.plain(), builder_) : kBillion;
  const std::optional<int64_t> count = sample.count ? read_whole(sample.count.plain()) : 1;
  if (!weight || !count || *count < 0 || *count > UINT32_MAX)
    return builder_.report("a sample whose weight or count is no number or out of range was skipped");
  samples_.add(sample.name.plain(), sample.unit.plain(),
               {.weight = *weight,
                .time = *time,
                .length = time_of(sample.duration).value_or(0),
                .thread = sample.thread(builder_),
                .stack = frames_.index_of(id_of(sample.frame)),
                .count = static_cast<uint32_t>(*count)});
}

void JsonSamples::take_frame(const std::string& id, const JsonValue& frame) {
  if (frames_.is_past_limit()) return;
  const uint32_t index = frames_.index_of(id_of({id, JsonValue::Kind::string}));
  // The category of a frame is its module.
  frames_.define(index, builder_.function({.name = frame["name"].plain(), .module = frame["category"].plain()}));
  if (const JsonValue parent = frame["parent"]) frames_.adopt(index, frames_.index_of(id_of(parent)));
}

Status JsonSamples::finish() {
  if (frames_.is_past_limit()) return FrameTree::limit_error();
  return samples_.finish([&](uint32_t frame) { return frames_.stack_of(frame, builder_); });
}

}  // namespace kymo::formats
