#include "client/formats/perfetto/track_events.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/capture/model/attributes.hpp"
#include "client/formats/perfetto/annotations.hpp"
#include "client/formats/trace_event/words.hpp"

namespace kymo::formats::perfetto {

void TrackEvents::read_field(const ProtobufField& field, Sequence& sequence, Event& event) {
  const auto add_category = [&](std::string_view text) {
    if (event.category.size() < kMaxTextBytes) event.category.append(event.category.empty() ? "" : ",").append(text);
  };
  const Message inner(field.bytes);
  switch (field.id) {
    case event::kType: event.type = field.number; break;
    case event::kTrack: event.track = field.number; break;
    case event::kName: event.name = field.bytes; break;
    case event::kNameIid: event.name = sequence.text(interned::kEventNames, field.number); break;
    case event::kCategories: add_category(field.bytes); break;
    case event::kCategoryIids:
      for_numbers(field, [&](uint64_t iid) { add_category(sequence.text(interned::kCategories, iid)); });
      break;
    case event::kTimeDelta:
      event.time = clocks_.convert(kMonotonicClock, (sequence.last_microseconds += field.number) * kMicrosecond);
      break;
    case event::kAbsoluteTime: event.time = clocks_.convert(kMonotonicClock, field.number * kMicrosecond); break;
    case event::kValue: event.value = static_cast<int64_t>(field.number); break;
    case event::kRealValue: event.real_value = std::bit_cast<double>(field.number); break;
    case event::kExtraValues:
    case event::kExtraRealValues: event.has_extra_values = true; break;
    case event::kFlows:
    case event::kOldFlows: Message::add_numbers(field, field.id == event::kFlows, event.flows); break;
    case event::kEndingFlows:
    case event::kOldEndingFlows:
      Message::add_numbers(field, field.id == event::kEndingFlows, event.ending_flows);
      break;
    case event::kLegacy:
      event.legacy = inner;
      if (inner.has(legacy::kNameIid))
        event.name = sequence.text(interned::kEventNames, inner.number(legacy::kNameIid));
      break;
    case event::kAnnotations: add_annotation(inner, sequence, builder_, event.details); break;
    case event::kSourceLocation: add_source_location(inner, "", event.details); break;
    case event::kSourceLocationIid:
      add_source_location(sequence.find(interned::kSourceLocations, field.number), "", event.details);
      break;
    case event::kTaskExecution:
      add_source_location(sequence.find(interned::kSourceLocations, inner.number(kIid)), "posted_from.", event.details);
      break;
    case event::kLogMessage:
      if (event.details.size() <= kMaxTextBytes)
        append_attribute(event.details,
                         {"message", AttributeValue::of_text(sequence.text(interned::kLogBodies, inner.number(2)))});
      add_source_location(sequence.find(interned::kSourceLocations, inner.number(kIid)), "", event.details);
      break;
    case event::kExtraTracks:
    case event::kExtraRealTracks: break;
    default: builder_.remark("an event's argument that has a type of its own was left out");
  }
}

Builder::Name TrackEvents::name_of(const Event& event) {
  const bool is_own = event.category == kGpuCategory || event.category == kDeviceCategory;
  return event.name.empty() ? Builder::Name::none
                            : builder_.name_in(is_own ? "" : std::string_view(event.category), event.name);
}

void TrackEvents::add_value(uint64_t track, Nanos time, int64_t value, std::optional<double> real_value,
                            Sequence& sequence) {
  const Place& place = tracks_[track];
  if (place.is_of_thread_clock)
    return builder_.remark("a thread's CPU time or count of instructions at an event was left out");
  const Builder::Name name = builder_.counter_name(place.name.empty() ? "counter" : place.name, place.unit);
  int64_t scaled = 0;
  if (!real_value && !place.is_incremental && !__builtin_mul_overflow(value, place.multiplier, &scaled))
    return builder_.counter(place.thread, name, time, scaled);
  const double real = real_value.value_or(static_cast<double>(value)) * static_cast<double>(place.multiplier);
  builder_.counter(place.thread, name, time, place.is_incremental ? sequence.state.totals[track] += real : real);
}

void TrackEvents::add_extra_values(const Message& message, Nanos time, Sequence& sequence) {
  for (const bool is_real : {false, true}) {
    const uint32_t field = is_real ? event::kExtraRealTracks : event::kExtraTracks;
    const std::vector<uint64_t> values =
        message.numbers(is_real ? event::kExtraRealValues : event::kExtraValues, is_real);
    if (values.empty()) continue;
    const std::vector<uint64_t> tracks =
        (message.has(field) ? message : sequence.defaults()[defaults::kTrackEvent]).numbers(field);
    if (values.size() > tracks.size()) builder_.report("a counter's value without a track was skipped");
    for (size_t index = 0; index < std::min(values.size(), tracks.size()); ++index)
      add_value(tracks[index], time, static_cast<int64_t>(values[index]),
                is_real ? std::optional(std::bit_cast<double>(values[index])) : std::nullopt, sequence);
  }
}

bool TrackEvents::take_own(const Event& event, const Place& place, Nanos time) {
  if (event.category == kFrameCategory) {
    builder_.frame(place.thread, builder_.name(event.name), time);
  } else if (event.category == kBookmarkCategory) {
    builder_.bookmark(time, event.name);
  } else if (event.category == kStateCategory && event.type == event::kBegin) {
    builder_.state(place.thread, builder_.name(place.name), time, builder_.name(event.name));
  } else if (event.category == kUnfinishedCategory && place.is_row) {
    builder_.cut(place.thread, time);
  } else if (event.category == kStateCategory || event.category == kEndCategory ||
             event.category == kUnfinishedCategory) {
    builder_.reach(time);
  } else {
    return event.category == kFlowCategory;
  }
  return true;
}

void TrackEvents::take_slice(const Event& event, const Place& place, uint64_t track, Nanos time) {
  if (event.category == kGpuCategory || event.category == kDeviceCategory)
    builder_.mark_as_device(place.thread, event.category == kGpuCategory);
  const Builder::Name name = event.type == event::kEnd ? Builder::Name::none : name_of(event);
  if (event.type == event::kBegin) {
    place.is_row ? builder_.begin(place.thread, name, time, event.details)
                 : builder_.begin_span(place.thread, track, name, time, event.details);
  } else if (event.type == event::kEnd) {
    place.is_row ? builder_.end(place.thread, name, time, event.details)
                 : builder_.end_span(place.thread, track, name, time, event.details);
  } else if (place.is_of_spans) {
    builder_.span(place.thread, name, time, time, event.details);
  } else {
    builder_.instant(place.thread, time, event.name, event.details);
  }
}

void TrackEvents::take_legacy(const Event& event, Builder::Thread thread, Nanos time) {
  const Message& old = event.legacy;
  const Builder::Name name = name_of(event);
  const auto phase = static_cast<char>(old.number(legacy::kPhase));
  const auto key = [&](std::string_view kind) {
    return std::hash<std::string>()(fmt::format("{} {} {} {} {} {}", old.number(legacy::kId),
                                                old.number(legacy::kLocalId), old.number(legacy::kGlobalId),
                                                event.category, old.text(legacy::kScope), kind));
  };
  switch (phase) {
    case 'B': builder_.begin(thread, name, time, event.details); break;
    case 'E': builder_.end(thread, name, time, event.details); break;
    case 'X': {
      const auto end = static_cast<Nanos>(static_cast<uint64_t>(time) + old.number(legacy::kDuration) * kMicrosecond);
      builder_.zone(thread, name, time, old.integer(legacy::kDuration) < 0 ? kEndOfTime : end, event.details);
      break;
    }
    case 'i':
    case 'I': builder_.instant(thread, time, event.name, event.details); break;
    case 'R': builder_.bookmark(time, event.name); break;
    case 'b':
    case 'S': builder_.begin_span(thread, key(phase == 'S' ? "old" : ""), name, time, event.details); break;
    case 'e':
    case 'F': builder_.end_span(thread, key(phase == 'F' ? "old" : ""), name, time, event.details); break;
    case 'n':
    case 'T':
    case 'p': builder_.span(thread, name, time, time, event.details); break;
    case 's': builder_.flow(thread, key(event.name), name, Phase::begin, time); break;
    case 't': builder_.flow(thread, key(event.name), name, Phase::step, time); break;
    case 'f':
      builder_.flow(thread, key(event.name), name, Phase::end, time, old.number(legacy::kBindsToEnclosing) == 0);
      break;
    case 'C':
      for (std::string_view list = event.details; const std::optional<Attribute> value = take_attribute(list);) {
        if (value->value.type == AttributeType::text) {
          builder_.report("a counter's value that is no number was skipped");
        } else {
          builder_.counter(thread,
                           builder_.name(value->key == "value" ? std::string(event.name)
                                                               : fmt::format("{} {}", event.name, value->key)),
                           time, value->value.real());
        }
      }
      break;
    default: builder_.remark("an event of a type that Kymo does not show, such as an object's snapshot, was skipped");
  }
}

void TrackEvents::take_profile_piece(const Message& message, const Event& event, Builder::Thread thread,
                                     const Sequence& sequence) {
  if (!is_time(*event.time)) return builder_.report("an event whose time is out of range was skipped");
  JsonValue data;
  message.for_each(event::kAnnotations, [&](const Message& annotation) {
    if (const std::string_view text = json_of(annotation, "data", sequence); text.starts_with('{'))
      data = {text, JsonValue::Kind::object};
  });
  const Message& old = event.legacy;
  const std::string key = fmt::format("{} {} {} {}", tracks_.pid_of(thread), old.number(legacy::kId),
                                      old.number(legacy::kLocalId), old.number(legacy::kGlobalId));
  // The times inside a profile are on the monotonic clock, which need not be the trace's.
  const Nanos offset = clocks_.offset_at(kMonotonicClock, *event.time);
  v8_profiles_.take_piece(key, thread, *event.time, data, is_time(offset) ? offset : 0);
}

void TrackEvents::take(const Message& message, std::optional<Nanos> time, Sequence& sequence) {
  Event event{.time = time};
  if (!message.is_whole()) return builder_.report("a damaged event was skipped");
  message.for_all([&](const ProtobufField& field) { read_field(field, sequence, event); });
  if (!event.time) return builder_.report("an event without a time, or whose clock is not described, was skipped");
  if (!event.track) {
    if (const std::optional<ProtobufField> usual = sequence.defaults()[defaults::kTrackEvent].find(event::kTrack))
      event.track = usual->number;
  }
  if (event.has_extra_values) add_extra_values(message, *event.time, sequence);
  if (event.type == event::kCounter)
    return add_value(event.track.value_or(0), *event.time, event.value, event.real_value, sequence);

  std::optional<Place> other;
  if (event.legacy.has(legacy::kTid)) {
    other = {tracks_.thread(event.legacy.integer(legacy::kPid), event.legacy.integer(legacy::kTid)), true};
  } else if (!event.track && sequence.thread) {
    other = {*sequence.thread, true};
  }
  const Place& place = other ? *other : tracks_[event.track.value_or(0)];
  if (event.legacy.number(legacy::kPhase) == 'P') return take_profile_piece(message, event, place.thread, sequence);
  if (event.type < event::kBegin || event.type > event::kInstant) {
    take_legacy(event, place.thread, *event.time);
  } else if (!take_own(event, place, *event.time)) {
    take_slice(event, place, event.track.value_or(0), *event.time);
  }

  constexpr uint64_t kFlowsIn = 1;
  if (const uint64_t direction = event.legacy.number(legacy::kFlowDirection); direction != 0)
    (direction == kFlowsIn ? event.ending_flows : event.flows).push_back(event.legacy.number(legacy::kBindId));
  if (event.flows.empty() && event.ending_flows.empty()) return;
  // A span has no row that an arrow could point at, so its writer's thread stands in for it.
  const Builder::Thread thread = place.is_row ? place.thread : sequence.thread.value_or(place.thread);
  const Builder::Name name = builder_.name(event.name);
  for (const uint64_t flow : event.flows) builder_.join_flow(thread, flow, name, *event.time);
  for (const uint64_t flow : event.ending_flows) builder_.flow(thread, flow, name, Phase::end, *event.time);
}

}  // namespace kymo::formats::perfetto
