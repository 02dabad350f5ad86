#include "client/weave/ledger.hpp"

namespace kymo {

void Ledger::add(Symbol symbol, Nanos time, int64_t number, Buffer& text) {
  // It may tell of another process, and must not make this one's stream any longer.
  time = std::clamp(time, std::min(writer.stream().begin, writer.stream().end), writer.stream().end);
  if (track_ == 0) track_ = writer.open({.role = Role::pools, .start = time});
  writer.add(track_, symbol, time, number, as_text(text.written()));
}

void Ledger::link(const Link& link) {
  constexpr size_t kLongestName = 200;
  Link brief = link;
  brief.name.resize(std::min(link.name.size(), kLongestName));
  brief.from_time = std::min(link.from_time, link.to_time);
  Buffer text;
  brief.write(text);
  add(make_symbol(EventKind::link), link.to_time, 0, text);
}

void Ledger::repair(Problem problem, uint32_t thread, Nanos time) {
  Buffer text;
  text.put_uint(thread);
  text.put_int(time);
  add(make_symbol(EventKind::repair), time, static_cast<int64_t>(problem), text);
}

uint32_t Ledger::open(TrackRecord record) {
  constexpr uint32_t kMostTracks = 1U << 17U;
  if (opened_ == kMostTracks || writer.tracks_in_capture() >= kMaxTracks - 1) {
    writer.count(Problem::too_many_at_once);
    return 0;
  }
  ++opened_;
  return writer.open(std::move(record));
}

}  // namespace kymo
