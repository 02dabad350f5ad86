#pragma once

#include <algorithm>

#include "client/capture/dictionary.hpp"
#include "common/block_reader.hpp"

namespace kymo {

/// It is kept apart so that the loop over begins and ends has the registers to itself.
template <typename Visitor>
[[gnu::noinline]] void walk_rare_event(EventKind kind, LabelId label, Nanos time, const Payload*& payload,
                                       Dictionary& dictionary, Visitor& visitor) {
  if (kind == EventKind::cut) {
    visitor.cut(time);
  } else if (kind == EventKind::begin_named) {
    visitor.begin(visitor.opener(dictionary.with_name(label, payload->text)), time);
  } else if (kind == EventKind::zone_color) {
    LabelId& innermost = visitor.innermost_label();
    innermost = dictionary.with_color(innermost, static_cast<uint32_t>(payload->number));
  } else if (kind == EventKind::zone_number || kind == EventKind::zone_text) {
    visitor.detail(kind, *payload);
  } else if (kind == EventKind::zone_amount) {
    visitor.amount(dictionary.label(label).site, std::clamp<int64_t>(payload->number, 0, kMaxAmount), time);
  } else if constexpr (requires { visitor.position(0, 0, time); }) {
    if (kind == EventKind::position) visitor.position(dictionary.label(label).site, payload->number, time);
  }
  if (has_payload(make_symbol(kind))) ++payload;
}

/// Tells `visitor` of a block's zone events, in order. Both the indexer and the leaf reader see blocks through this.
///
///   Opener opener(LabelId)                 called once for each fixed site, and for each zone with a run-time name
///   void begin(const Opener&, Nanos)
///   void end(Nanos)
///   void cut(Nanos)
///   LabelId& innermost_label()
///   void detail(EventKind, const Payload&)
///   void amount(SiteId metric, int64_t value, Nanos)
///   void position(SiteId, int64_t depth, Nanos)   optional
///   size_t run(entries, symbols, end, times)      optional: takes as many of the next events as it likes
template <typename Visitor>
void walk_zones(const Block& block, uint32_t stream, Dictionary& dictionary, Visitor& visitor) {
  struct Entry {
    EventKind kind{};
    LabelId label = kNoLabel;
    decltype(visitor.opener(kNoLabel)) opener{};
  };
  std::vector<Entry> entries(block.palette.size());
  for (size_t index = 0; index < entries.size(); ++index) {
    Entry& entry = entries[index];
    entry.kind = kind_of(block.palette[index]);
    if (entry.kind != EventKind::begin && entry.kind != EventKind::begin_named &&
        entry.kind != EventKind::zone_amount && entry.kind != EventKind::position)
      continue;
    entry.label = dictionary.label_of(stream, site_of(block.palette[index]));
    if (entry.kind == EventKind::begin) entry.opener = visitor.opener(entry.label);
  }

  const Payload* payload = block.payloads.data();
  const Nanos* next_time = block.times.data();
  const Entry* const table = entries.data();
  const uint16_t* const end = block.symbols.data() + block.symbols.size();
  for (const uint16_t* next = block.symbols.data(); next != end; ++next, ++next_time) {
    if constexpr (requires { visitor.run(table, next, end, next_time); }) {
      const size_t taken = visitor.run(table, next, end, next_time);
      next_time += taken;
      if ((next += taken) == end) break;
    }
    const Entry& entry = table[*next];
    if (entry.kind == EventKind::begin) {
      visitor.begin(entry.opener, *next_time);
    } else if (entry.kind == EventKind::end) {
      visitor.end(*next_time);
    } else {
      walk_rare_event(entry.kind, entry.label, *next_time, payload, dictionary, visitor);
    }
  }
}

}  // namespace kymo
