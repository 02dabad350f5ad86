#include "client/formats/builder/assembler.hpp"

namespace kymo::formats {
namespace {

constexpr const char* kTooManyRows =
    "a span, counter or sample past the limit of 131,072 rows in a process was skipped";

/// Adds a name that the assembler itself needs, bypassing the limit on names.
uint32_t add_own_name(Catalog& catalog, std::string_view text) {
  catalog.names.push_back({.text = text});
  return static_cast<uint32_t>(catalog.names.size() - 1);
}

}  // namespace

Assembler::Assembler(ImportStreams& streams, const SpillFile& end_texts)
    : streams_(streams),
      catalog_(streams.catalog),
      end_texts_(end_texts, 4 << 10U),
      point_tracks_(catalog_.processes.size()),
      samples_(catalog_.sample_tracks.size()),
      sample_details_(samples_.size()),
      samples_name_(add_own_name(catalog_, kSamplesMetric)),
      weight_name_(add_own_name(catalog_, kWeightMetric)) {
  for (Catalog::Event& event : catalog_.events) {
    std::sort(event.distances.begin(), event.distances.end());
    usual_lengths_.push_back(event.distances.empty() ? kMillisecond : event.distances[event.distances.size() / 2]);
  }
}

void Assembler::take(const ImportEvent& item, std::string_view text) {
  constexpr size_t kMostWaitingBytes = size_t{24} << 20U;
  if ((waiting_bytes_ += sizeof item + 2 * text.size()) > kMostWaitingBytes) {
    streams_.flush();
    waiting_bytes_ = 0;
  }
  switch (item.kind) {
    case ImportEvent::Kind::zone: return add_zone(item, text);
    case ImportEvent::Kind::span: return add_span(item, text);
    case ImportEvent::Kind::flow: return add_flow(item);
    case ImportEvent::Kind::integer: return add_point(item, EventKind::counter_integer);
    case ImportEvent::Kind::real: return add_point(item, EventKind::counter_real);
    case ImportEvent::Kind::frame: return add_point(item, EventKind::frame);
    case ImportEvent::Kind::state: return add_state(item);
    case ImportEvent::Kind::sample: return add_sample(item, text);
    case ImportEvent::Kind::gpu_wait: return add_gpu_wait(item);
    default: {
      const size_t size = std::min(static_cast<size_t>(item.value), text.size());
      return add_message(item, text.substr(0, size), text.substr(size));
    }
  }
}

Assembler::NameInProcess Assembler::name_in_process(const ImportEvent& item) const {
  return {catalog_.threads[item.thread].process, catalog_.names[item.name].plain};
}

std::string_view Assembler::end_text_of(const ImportEvent& item) {
  if (item.key == 0) return {};
  const auto size = load<uint16_t>(as_bytes(end_texts_.read(item.key - 1, sizeof(uint16_t))).data());
  waiting_bytes_ += 2 * size_t{size};
  return end_texts_.read(item.key - 1 + sizeof size, size);
}

void Assembler::add_details(const ImportEvent& item, uint32_t track, std::string_view text) {
  streams_.add_details(item.thread, track, text);
  streams_.add_details(item.thread, track, end_text_of(item));
}

void Assembler::add_message(const ImportEvent& item, std::string_view text, std::string_view details) {
  nesting_.catch_up(item.thread, item.time);
  streams_.add_message_details(item.thread, item.time, details);
  streams_.part_of(item.thread)
      .writer.add(streams_.track_of(item.thread), make_symbol(EventKind::message), item.time, 0, text);
}

/// Some sampling profilers mark a moment with a zone of length 0. Queries prefer zones to samples, so as zones these
/// would hide the profile behind a table of zeros.
void Assembler::add_marker(const ImportEvent& zone, std::string_view text) {
  catalog_.report("no zone beside the samples has a length, so each became a message", zone.position, false);
  const std::string details = std::string(text).append(end_text_of(zone));
  add_message(zone, catalog_.names[zone.name].text, details);
}

void Assembler::add_zone(const ImportEvent& zone, std::string_view text) {
  if (!catalog_.has_zone_with_length && !catalog_.sample_tracks.empty()) {
    add_marker(zone, text);
  } else if (const uint32_t track = nesting_.add_zone(zone)) {
    add_details(zone, track, text);
    if (catalog_.threads[zone.thread].device == kGpuUnit && zone.value != kEndOfTime) {
      const auto [entry, is_new] = device_tracks_.try_emplace(zone.thread);
      if (is_new) entry->second = index_of(zone.thread);
      wait_links_.link_until(zone.time);
      wait_links_.add_work(entry->second, zone.value);
    }
  }
  if (unbound_arrows_.empty()) return;
  const auto [first, last] = unbound_arrows_.equal_range(zone.thread);
  for (auto each = first; each != last; ++each) link({each->second.from, zone});
  unbound_arrows_.erase(first, last);
}

void Assembler::add_span(const ImportEvent& span, std::string_view text) {
  auto& [rows, busy] = spans_[name_in_process(span)];
  for (; !busy.empty() && busy.top().first <= span.time; busy.pop()) rows.give_back(busy.top().second);
  const std::optional<uint32_t> row =
      rows.claim(streams_.part_of(span.thread).context, TrackKind::spans, catalog_.names[span.name].text, span.time);
  if (!row) return catalog_.report(kTooManyRows, span.position);
  busy.emplace(span.value, *row);
  const uint32_t track = rows[*row].track;
  TrackWriter& writer = streams_.part_of(span.thread).writer;
  writer.begin(track, streams_.site_of(span.thread, span.name), span.time);
  add_details(span, track, text);
  if (span.value != kEndOfTime) writer.leave(track, 0, span.value);
}

void Assembler::add_point(const ImportEvent& point, EventKind kind) {
  uint32_t& track = point_tracks_[catalog_.threads[point.thread].process];
  if (track == 0) track = streams_.add_track(point.thread, {.kind = TrackKind::points, .start = point.time});
  if (track == 0) return catalog_.report(kTooManyRows, point.position);
  const Symbol symbol = make_symbol(kind, streams_.site_of(point.thread, point.name));
  streams_.part_of(point.thread).writer.add(track, symbol, point.time, point.value);
}

void Assembler::add_state(const ImportEvent& state) {
  const std::string variable(catalog_.names[state.name].text);
  states_.try_emplace(name_in_process(state), streams_.part_of(state.thread).context, variable, "state", state.time)
      .first->second.set(catalog_.names[static_cast<size_t>(state.value)].text, false,
                         streams_.site_of(state.thread, state.name), state.time);
}

void Assembler::add_flow(const ImportEvent& step) {
  // The thread keeps the step, as a recorded one does, so that a merge can connect it to another capture's.
  nesting_.catch_up(step.thread, step.time);
  const auto phase = static_cast<char>(step.value);
  streams_.part_of(step.thread)
      .writer.add(streams_.track_of(step.thread),
                  make_symbol(EventKind::flow, streams_.site_of(step.thread, step.name)), step.time,
                  static_cast<int64_t>(step.key), {&phase, 1});
  const std::optional<ImportEvent> previous = flows_.add(step);
  if (!previous) return;
  if ((step.flags & ImportEvent::kBindsToNext) != 0 && unbound_arrows_.size() < ImportFlows::kMostOpen) {
    unbound_arrows_.emplace(step.thread, Arrow{*previous, step});
  } else {
    link({*previous, step});
  }
}

TrackIndex Assembler::index_of(uint32_t thread) {
  return streams_.part_of(thread).writer.index_of(streams_.track_of(thread));
}

void Assembler::add_gpu_wait(const ImportEvent& wait) {
  wait_links_.add_wait(wait.value, {&streams_.part_of(wait.thread).context, index_of(wait.thread), wait.time,
                                    std::string(catalog_.names[wait.name].text)});
}

void Assembler::link(const Arrow& arrow) {
  streams_.part_of(arrow.to.thread)
      .context.link({.from = index_of(arrow.from.thread),
                     .from_time = arrow.from.time,
                     .to = index_of(arrow.to.thread),
                     .to_time = std::max(arrow.from.time, arrow.to.time),
                     .name = std::string(catalog_.names[arrow.from.name].text)});
}

void Assembler::add_sample(const ImportEvent& sample, std::string_view text) {
  SampleZones& zones = samples_[sample.name];
  const uint32_t event = catalog_.sample_tracks[sample.name].event;
  if (zones.id == 0) zones.id = streams_.add_sample_track(sample.thread, catalog_.events[event], sample.time);
  if (zones.id == 0) return catalog_.report(kTooManyRows, sample.position);
  TrackWriter& writer = streams_.part_of(sample.thread).writer;
  if (zones.has_expired(sample.time)) zones.end_stack(writer);
  // Samples share their outermost frame only if they have the same details.
  const std::string_view details = text.substr(std::min(sizeof(Nanos), text.size()));
  std::string& open_details = sample_details_[sample.name];
  if (details != open_details && zones.depth() != 0) zones.set_stack(writer, {}, sample.time);
  open_details = details;

  stack_.clear();
  auto stack = static_cast<uint32_t>(sample.key);
  for (; stack != 0 && stack_.size() < Builder::kDeepestStack; stack = catalog_.stacks[stack].callers)
    stack_.push_back(catalog_.stacks[stack].name);
  if (stack != 0) catalog_.report("a stack was cut to its innermost 4,096 frames", sample.position);
  std::reverse(stack_.begin(), stack_.end());
  for (uint32_t& frame : stack_) frame = streams_.site_of(sample.thread, frame);
  if (!details.empty() && zones.set_root(writer, stack_[0], sample.time))
    streams_.add_details(sample.thread, zones.id, details);
  waiting_bytes_ += sizeof sample * (stack_.size() - zones.set_stack(writer, stack_, sample.time));
  zones.add_amounts(writer,
                    {streams_.site_of(sample.thread, samples_name_), streams_.site_of(sample.thread, weight_name_)},
                    sample.time, static_cast<int64_t>(sample.key >> 32U), sample.value);
  const Nanos length = text.empty() ? 0 : load<Nanos>(as_bytes(text).data());
  zones.length = length != 0 ? length : usual_lengths_[event];
  zones.until = std::min(sample.time + zones.length, kLatestTime);
}

void Assembler::finish() {
  nesting_.finish();
  for (const auto& [thread, arrow] : unbound_arrows_) link(arrow);
  flows_.finish();
  wait_links_.link_until(kEndOfTime);
  for (size_t index = 0; index < samples_.size(); ++index) {
    if (samples_[index].id != 0)
      samples_[index].end_stack(streams_.part_of(catalog_.sample_tracks[index].thread).writer);
  }
}

}  // namespace kymo::formats
