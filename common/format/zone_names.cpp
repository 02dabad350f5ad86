// The part of Block that applies `zone_name` events, so that no other reader of blocks has to know them.
#include <unordered_map>

#include "common/format/block_reader.hpp"

namespace kymo {

void Block::apply_zone_names() {
  struct Event {
    Symbol symbol;
    Nanos time;
    Payload payload;
  };
  std::vector<Event> events;
  events.reserve(symbols.size());
  std::array<std::vector<size_t>, 2> open;  // the begins in this block: of the thread's zones, and of its task's
  const Payload* next_payload = payloads.data();
  for (size_t index = 0; index < symbols.size(); ++index) {
    Symbol symbol = palette[symbols[index]];
    const Payload payload = has_payload(symbol) ? *next_payload++ : Payload{};
    const EventKind kind = plain_kind_of(symbol);
    std::vector<size_t>& begins = open[(symbol & kInTask) != 0 ? 1 : 0];
    if (kind == EventKind::begin || kind == EventKind::begin_named) begins.push_back(events.size());
    if (kind == EventKind::end && !begins.empty()) begins.pop_back();
    if (kind == EventKind::cut) open[0].clear();
    if (kind == EventKind::cut || kind == EventKind::task) open[1].clear();
    if (kind == EventKind::zone_name && !begins.empty()) {
      Event& begin = events[begins.back()];
      begin = {begin.symbol | kHasText, begin.time, payload};
      continue;
    }
    if (kind == EventKind::zone_name) {
      symbol = make_symbol(EventKind::zone_text) | (symbol & kInTask);
      ++late_names;
    }
    events.push_back({symbol, times[index], payload});
  }

  std::unordered_map<Symbol, uint16_t> indices;
  palette.clear();
  symbols.clear();
  times.clear();
  payloads.clear();
  for (const Event& event : events) {
    const auto [entry, is_new] = indices.try_emplace(event.symbol, palette.size());
    if (is_new) palette.push_back(event.symbol);
    symbols.push_back(entry->second);
    times.push_back(event.time);
    if (has_payload(event.symbol)) payloads.push_back(event.payload);
  }
}

static_assert((make_symbol(EventKind::begin) | kHasText) == make_symbol(EventKind::begin_named));

}  // namespace kymo
