// The part of Indexer that copies points, such as counter values, frames and messages, from blocks to their series.
//
// Each series has an index tree of its own, because one counter may be set from many threads, and drawing a chart
// should not have to decode zones.
#include <algorithm>

#include "client/capture/index/indexer.hpp"
#include "common/format/image.hpp"

namespace kymo::capture {
namespace {

struct Destination {
  SeriesKind kind;
  Signal signal = Signal::none;
};

std::optional<Destination> destination_of(EventKind kind, TrackKind track_kind) {
  switch (kind) {
    case EventKind::counter_integer:
    case EventKind::counter_real:
      if (track_kind == TrackKind::charts) return {{SeriesKind::chart}};
      if (track_kind == TrackKind::process) return {{SeriesKind::load}};
      return {{SeriesKind::counter, track_kind == TrackKind::pools ? Signal::memory : Signal::none}};
    case EventKind::digital: return {{SeriesKind::counter, Signal::digital}};
    case EventKind::analog: return {{SeriesKind::counter, Signal::analog}};
    case EventKind::packet: return {{SeriesKind::messages, Signal::packets}};
    case EventKind::migration: return {{SeriesKind::migrations}};
    case EventKind::interrupt: return {{SeriesKind::interrupts}};
    case EventKind::frame: return {{SeriesKind::frames}};
    case EventKind::message: return {{SeriesKind::messages}};
    case EventKind::overhead: return {{SeriesKind::overhead}};
    case EventKind::problem: return {{SeriesKind::problems}};
    default: return std::nullopt;
  }
}

}  // namespace

void Indexer::read_points(uint32_t stream, TrackIndex track_index) {
  constexpr SeriesIndex kElsewhere(kNoSeries - 1);
  const TrackKind track_kind = tracks_[track_index].state().kind;
  // The messages of a track of traces are its thread's call stacks.
  const TrackIndex subject = track_kind == TrackKind::traces ? track_at(track_index).subject : kNoTrack;
  std::vector<SeriesIndex> series_indices;
  for (size_t index = 0; index < block_.palette.size(); ++index) {
    const EventKind kind = kind_of(block_.palette[index]);
    const std::optional<Destination> to = destination_of(kind, track_kind);
    const bool is_link_or_repair =
        track_kind == TrackKind::pools && (kind == EventKind::link || kind == EventKind::repair);
    if (!to && !is_link_or_repair && kind != EventKind::extension) continue;
    series_indices.resize(block_.palette.size(), kNoSeries);
    series_indices[index] =
        to ? series_for(to->kind, stream, track_index, site_of(block_.palette[index]), to->signal) : kElsewhere;
  }
  if (series_indices.empty()) return;

  const Payload* next_payload = block_.payloads.data();
  for (size_t event = 0; event < block_.symbols.size(); ++event) {
    const Symbol symbol = block_.palette[block_.symbols[event]];
    const Payload payload = has_payload(symbol) ? *next_payload++ : Payload{};
    const SeriesIndex series_index = series_indices[block_.symbols[event]];
    if (series_index == kNoSeries) continue;
    if (kind_of(symbol) == EventKind::extension) {
      if (payload.number == static_cast<int64_t>(Extension::message_attribute))
        read_message_attribute(stream, track_index, site_of(symbol), payload.text);
      continue;
    }
    read_point(series_index, symbol,
               {block_.times[event], payload.number, subject != kNoTrack ? subject : track_index,
                kind_of(symbol) == EventKind::counter_real, std::string(payload.text)});
  }
}

void Indexer::read_point(SeriesIndex series_index, Symbol symbol, Point&& point) {
  const TrackIndexer& thread = tracks_[point.track];
  switch (kind_of(symbol)) {
    case EventKind::link: return read_link(point);
    case EventKind::repair: return read_repair(point);
    case EventKind::problem: read_problem(site_of(symbol), point); break;
    case EventKind::frame:
      if (series_[series_index].last_time() <= thread.state().resumed_at) point.number = kUnknownLength;
      break;
    case EventKind::overhead:
    case EventKind::interrupt:
      point.number = std::clamp<Nanos>(point.number, 0, point.time - kEarliestTime);
      point.time -= point.number;
      break;
    case EventKind::digital:
    case EventKind::analog:
      read_own_time(thread.state().stream, point);
      point.text.resize(sizeof(double));
      point.number = pack_real(load<double>(as_bytes(point.text).data()));
      point.is_real = true;
      point.text.clear();
      break;
    case EventKind::message:
      if (auto waiting = message_attributes_.extract(point.track)) {
        point.text += suffix_for(waiting.mapped());
        point.attribute_list = std::make_shared<const std::string>(std::move(waiting.mapped()));
      }
      break;
    case EventKind::packet: read_own_time(thread.state().stream, point); break;
    default: break;
  }
  add_point(series_index, std::move(point));
}

void Indexer::read_message_attribute(uint32_t stream, TrackIndex track_index, uint32_t site, std::string_view text) {
  constexpr size_t kMostWaitingThreads = 1024;
  if (message_attributes_.size() == kMostWaitingThreads && !message_attributes_.contains(track_index))
    return count(Problem::detail_without_zone);
  std::string& list = message_attributes_[track_index];
  if (list.size() >= kMaxTextBytes) return count(Problem::text_shortened);
  const NameId key = dictionary_.site_of_label(dictionary_.label_of(stream, site)).name;
  append_attribute(list, {dictionary_.text(key), AttributeRecord::read(text).value});
}

void Indexer::read_problem(uint32_t site, const Point& point) {
  // A program cannot report the problems that only a client detects.
  const bool is_servers = (point.number >= 0 && point.number <= static_cast<int64_t>(Problem::no_room)) ||
                          point.number == static_cast<int64_t>(Problem::leaked_zones);
  const auto problem = is_servers ? static_cast<Problem>(point.number) : Problem::unknown;
  if (problem == Problem::resumed) tracks_[point.track].note_resume(point.time);
  if (site == 0) return count(problem);
  const Label& zone = dictionary_.label(dictionary_.label_of(track_at(point.track).stream, site));
  count_past_limit(problem, problem == Problem::leaked_zones ? "leaked zone" : "nested zone",
                   dictionary_.text(zone.name));
}

void Indexer::read_own_time(uint32_t stream, Point& point) {
  const Nanos own = std::exchange(point.number, 0);
  if (const std::optional<Nanos> time =
          time_of_signal(own > 0 ? dictionary_.clocks.map(stream, own) : own, point.time)) {
    point.time = *time;
    streams_[stream].begin = std::min(streams_[stream].begin, point.time);
    return;
  }
  count(Problem::bad_own_time);
  add_point(series_for(SeriesKind::problems, stream, point.track),
            {point.time, static_cast<int64_t>(Problem::bad_own_time), point.track});
}

void Indexer::read_link(const Point& point) {
  const std::optional<CausalLink> link = CausalLink::read(point.text, tracks_.size());
  if (!link) return count(Problem::damaged_chunk);
  add_point(series_for(SeriesKind::departures, track_at(link->from).stream, link->from),
            {link->from_time, 0, link->from, false, point.text});
  add_point(series_for(SeriesKind::arrivals, track_at(link->to).stream, link->to),
            {link->to_time, 0, link->to, false, point.text});
}

void Indexer::read_repair(const Point& point) {
  ByteReader in(as_bytes(point.text));
  const TrackIndex track_index{in.get_uint32(static_cast<uint32_t>(tracks_.size() - 1))};
  const Nanos time = in.get_time();
  if (!in.ok()) return count(Problem::damaged_chunk);
  count(static_cast<Problem>(point.number));
  add_point(series_for(SeriesKind::problems, track_at(track_index).stream, track_index),
            {time, point.number, track_index});
}

void Indexer::read_last_values(uint32_t stream, ByteReader& in) {
  while (!in.done()) {
    const LastValueRecord record = LastValueRecord::read(in);
    const EventKind kind = kind_of(record.symbol);
    const std::optional<Destination> to = destination_of(kind, TrackKind::zones);
    if (in.ok() && to && to->kind == SeriesKind::counter) {
      add_point(series_for(SeriesKind::counter, stream, kNoTrack, site_of(record.symbol), to->signal),
                {dictionary_.clocks.map(stream, record.time),
                 record.number,
                 kNoTrack,
                 kind != EventKind::counter_integer,
                 {}});
    }
  }
}

void Indexer::add_point(SeriesIndex series_index, Point&& point) {
  if (series_index == kNoSeries) return;
  series_[series_index].add(std::move(point));
  ++points_since_sealing_;
}

SeriesIndex Indexer::series_for(SeriesKind kind, uint32_t stream, TrackIndex track_index, uint32_t site,
                                Signal signal) {
  Series series;
  series.kind = kind;
  series.signal = signal;
  series.stream = stream;
  series.process = kind == SeriesKind::counter ? streams_[stream].process : tracks_[track_index].state().process;
  if (belongs_to_thread(kind) || kind == SeriesKind::load) {
    series.track = track_index;
  } else if (kind != SeriesKind::messages || signal == Signal::packets) {
    const Label& label = dictionary_.label(dictionary_.label_of(stream, site));
    series.name = label.name;
    const Site& recorded_site = dictionary_.site(label.site);
    series.unit = recorded_site.unit;
    if (signal == Signal::packets && dictionary_.text(series.unit) == kImageUnit)
      std::tie(series.kind, series.signal) = std::pair(SeriesKind::images, Signal::none);
    if (kind == SeriesKind::chart) series.family = recorded_site.function;
    if (kind == SeriesKind::chart && recorded_site.core) series.core = *recorded_site.core;
  }
  return add_series(std::move(series));
}

/// Adds the series unless one with the same key exists, and returns its index. Returns kNoSeries past kMaxSeries.
SeriesIndex Indexer::add_series(Series series) {
  const SeriesKey key{series.kind, series.signal, series.stream,
                      belongs_to_thread(series.kind) || series.kind == SeriesKind::load ? series.track : series.name};
  if (series_.size() == kMaxSeries && !series_indices_.contains(key)) {
    count_past_limit(Problem::too_many_series, "series",
                     belongs_to_thread(series.kind) ? track_at(series.track).name : dictionary_.text(series.name));
    return kNoSeries;
  }
  const auto [entry, added] = series_indices_.try_emplace(key, SeriesIndex(series_.size()));
  if (added) {
    stream_tracks_[series.stream].series.push_back(entry->second);
    if (series.kind == SeriesKind::migrations) tracks_[series.track].edit().migrations = entry->second;
    if (series.kind == SeriesKind::arrivals) tracks_[series.track].edit().arrivals = entry->second;
    if (series.kind == SeriesKind::departures) tracks_[series.track].edit().departures = entry->second;
    series_.emplace_back(store_, std::move(series));
  } else if (series.unit != 0 && series_[entry->second].state().unit == 0) {
    series_[entry->second].set_unit(series.unit);
  }
  return entry->second;
}

}  // namespace kymo::capture
