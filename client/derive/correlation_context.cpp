#include "client/derive/correlation_context.hpp"

#include <cassert>

#include <fmt/core.h>

namespace kymo::derive {
namespace {

constexpr uint32_t kMostTracks = 1U << 17U;

}  // namespace

void CorrelationContext::add(Symbol symbol, Nanos time, int64_t number, Buffer& text) {
  // The event may concern another process, and must not extend this stream's time range.
  time = std::clamp(time, std::min(writer.stream().begin, writer.stream().end), writer.stream().end);
  if (track_ == 0) track_ = writer.open({.kind = TrackKind::pools, .start = time});
  writer.add(track_, symbol, time, number, as_text(text.written()));
}

void CorrelationContext::link(const CausalLink& link) {
  CausalLink brief = link;
  brief.name.resize(std::min(link.name.size(), CausalLink::kLongestName));
  brief.from_time = std::min(link.from_time, link.to_time);
  Buffer text;
  brief.write(text);
  add(make_symbol(EventKind::link), link.to_time, 0, text);
}

void CorrelationContext::repair(Problem problem, TrackIndex thread, Nanos time) {
  Buffer text;
  text.put_uint(thread);
  text.put_int(time);
  add(make_symbol(EventKind::repair), time, static_cast<int64_t>(problem), text);
}

void CorrelationContext::note_limit(const char* what, std::string_view name) {
  constexpr size_t kMostNames = 4;
  constexpr size_t kLongestName = 200;
  name = name.substr(0, kLongestName);
  auto& names = noted_limits_[what];
  if (names.size() == kMostNames || names.contains(name)) return;
  names.emplace(name);
  writer.remark(Remark::of_limit(fmt::format(fmt::runtime(what), name)));
}

void CorrelationContext::keep_attribute(const Step& step, WaitingAttributes& waiting) {
  constexpr size_t kMostBytes = size_t{32} << 20U;
  if (waiting_attribute_bytes_ > kMostBytes)
    return note_limit("over 32 MiB of attributes wait for their spans and tasks, so '{}' is left out",
                      text(name_of(step)));
  waiting_attribute_bytes_ += sizeof waiting[0] + step.words().size();
  waiting.emplace_back(site_of(step.symbol), step.words());
}

void CorrelationContext::write_attributes(uint32_t track, const WaitingAttributes& waiting) {
  for (const auto& [site, record] : waiting) {
    if (track != 0) writer.add_attribute(track, site, AttributeRecord::read(record).value);
    waiting_attribute_bytes_ -= sizeof waiting[0] + record.size();
  }
}

uint32_t CorrelationContext::open(TrackRecord record) {
  if (opened_ == kMostTracks || writer.tracks_in_capture() >= kMaxTracks - 1) {
    note_limit("there is no track left for '{}': a process can have 131,072 at once, and a capture 1,048,576",
               !record.name.empty() ? record.name : "a thread's locks, tasks or memory");
    return 0;
  }
  ++opened_;
  return writer.open(std::move(record));
}

void CorrelationContext::close(uint32_t track, Nanos time) {
  assert(opened_ != 0);
  writer.close(track, time);
  --opened_;
}

bool CorrelationContext::has_spare_tracks() const {
  return opened_ < kMostTracks / 4 * 3 && writer.tracks_in_capture() < size_t{kMaxTracks} / 8 * 7;
}

}  // namespace kymo::derive
