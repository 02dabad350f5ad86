// Walks the zone events of a decoded block for a visitor, and resolves their sites to labels.
#pragma once

#include <algorithm>

#include "client/capture/index/nodes/zone_node.hpp"
#include "client/capture/model/tracks.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::capture {

/// The zones that are open at the start of a checkpoint block.
inline std::vector<OpenZone> stack_of(const Block& block, uint32_t stream, Dictionary& dictionary) {
  std::vector<OpenZone> stack;
  stack.reserve(block.stack.size());
  for (const StackRecord& record : block.stack) stack.push_back({dictionary.label_of(stream, record), record.begin});
  return stack;
}

/// Caches the labels of one block's run-time names, keyed by the names' addresses. Most names repeat, and each look-up
/// in the dictionary takes a lock.
class NamedLabels {
 public:
  LabelId find(Dictionary& dictionary, LabelId base, std::string_view name) {
    if (known_.empty()) known_.resize(size_t{1} << kSlotBits);
    Known& known = known_[(reinterpret_cast<uintptr_t>(name.data()) + base) * 0x9E3779B97F4A7C15U >> (64 - kSlotBits)];
    if (known.base != base || known.name.data() != name.data()) known = {name, base, dictionary.with_name(base, name)};
    return known.label;
  }

 private:
  static constexpr unsigned kSlotBits = 10;

  struct Known {
    std::string_view name;
    LabelId base = UINT32_MAX;
    LabelId label = kNoLabel;
  };

  std::vector<Known> known_;
};

/// What the events of one symbol that `is_detail` have in common.
struct DetailKey {
  std::string_view text;  // in the dictionary, or a constant
  uint64_t bit = 0;       // NodeRef::key_bit
};

inline DetailKey detail_key_of(Symbol symbol, uint32_t stream, Dictionary& dictionary) {
  std::string_view key = kind_of(symbol) == EventKind::zone_text ? kTextKey : kNumberKey;
  if (is_attribute(kind_of(symbol)))
    key = dictionary.text(dictionary.site_of_label(dictionary.label_of(stream, site_of(symbol))).name);
  return {key, NodeRef::key_bit(key)};
}

/// Allocations and waits are amounts of the innermost zone, if there is one.
constexpr bool has_amounts(EventKind kind) {
  return kind == EventKind::allocate || kind == EventKind::waited || kind == EventKind::idled;
}

/// The metrics for the size and the count of an event that `has_amounts`. The second is 0 if the event has no count.
inline std::array<SiteId, 2> metrics_of(EventKind kind, LabelId label, Dictionary& dictionary) {
  if (kind == EventKind::idled) return {dictionary.metric(kIdleTimeMetric, "ns"), 0};
  if (kind == EventKind::waited) return {dictionary.metric(kWaitTimeMetric, "ns"), dictionary.metric(kWaitsMetric, "")};
  const std::string& pool = dictionary.text(dictionary.label(label).name);
  return {dictionary.metric(pool + std::string(kBytesMetric), "bytes"),
          dictionary.metric(pool + std::string(kBlocksMetric), "")};
}

template <typename Visitor>
[[gnu::noinline]] void walk_amounts(EventKind kind, std::array<SiteId, 2> metrics, Nanos time, const Payload& payload,
                                    Visitor& visitor) {
  if (visitor.depth() == 0) return;
  ByteReader in(as_bytes(payload.text));
  const auto next = [&] { return static_cast<int64_t>(std::min<uint64_t>(in.get_uint(), kMaxAmount)); };
  const bool is_wait = kind != EventKind::allocate;
  visitor.amount(metrics[0], is_wait ? std::clamp<int64_t>(payload.number, 0, kMaxAmount) : next(), time);
  if (metrics[1] != 0) visitor.amount(metrics[1], is_wait ? 1 : next(), time);
}

/// Not inlined, so that the loop over begins and ends has the registers to itself.
template <typename Visitor>
[[gnu::noinline]] void walk_rare_event(EventKind kind, LabelId label, Nanos time, const Payload*& payload,
                                       Dictionary& dictionary, NamedLabels& names, Visitor& visitor) {
  if (kind == EventKind::cut) {
    visitor.cut(time);
  } else if (kind == EventKind::begin_named) {
    visitor.begin(visitor.opener(names.find(dictionary, label, payload->text)), time);
  } else if (kind == EventKind::zone_color) {
    LabelId& innermost = visitor.innermost_label();
    innermost = dictionary.with_color(innermost, static_cast<uint32_t>(payload->number));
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
///   uint32_t depth()
///   LabelId& innermost_label()
///   void detail(const DetailKey&, EventKind, const Payload&)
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
  std::vector<std::array<SiteId, 2>> metrics;
  std::vector<DetailKey> keys;
  for (size_t index = 0; index < entries.size(); ++index) {
    Entry& entry = entries[index];
    entry.kind = kind_of(block.palette[index]);
    if (has_amounts(entry.kind)) {
      metrics.resize(entries.size());
      metrics[index] = metrics_of(entry.kind, dictionary.label_of(stream, site_of(block.palette[index])), dictionary);
    }
    if (is_detail(entry.kind)) {
      keys.resize(entries.size());
      keys[index] = detail_key_of(block.palette[index], stream, dictionary);
    }
    if (entry.kind != EventKind::begin && entry.kind != EventKind::begin_named &&
        entry.kind != EventKind::zone_amount && entry.kind != EventKind::position)
      continue;
    entry.label = dictionary.label_of(stream, site_of(block.palette[index]));
    if (entry.kind == EventKind::begin) entry.opener = visitor.opener(entry.label);
  }

  NamedLabels names;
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
    } else if (is_detail(entry.kind)) {
      visitor.detail(keys[*next], entry.kind, *payload++);
    } else if (has_amounts(entry.kind)) {
      walk_amounts(entry.kind, metrics[*next], *next_time, *payload++, visitor);
    } else {
      walk_rare_event(entry.kind, entry.label, *next_time, payload, dictionary, names, visitor);
    }
  }
}

}  // namespace kymo::capture
