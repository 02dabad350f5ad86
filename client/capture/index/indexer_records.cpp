// The part of Indexer that reads a stream's small records: sites, tracks, remarks and bookmarks.
#include <algorithm>

#include "client/capture/index/indexer.hpp"

namespace kymo::capture {
namespace {

/// When there are too many remarks, the least important is dropped.
int importance_of(const Remark& remark) {
  if (remark.topic == Remark::Topic::deadlock) return 3;
  if (remark.topic == Remark::Topic::limit) return 1;
  return remark.is_warning ? 2 : 0;
}

}  // namespace

std::string_view Indexer::bounded(std::string_view name) {
  if (name.size() > kMaxTextBytes) count(Problem::long_name);
  return name.substr(0, kMaxTextBytes);
}

void Indexer::read_sites(uint32_t stream, ByteReader& in) {
  while (!in.done()) {
    if (ByteReader ahead(in); ahead.get_uint() > kMaxSiteId) {
      ahead.get_uint();  // the line
      ahead.get_uint();  // the colour
      return count_past_limit(Problem::too_many_sites, "site", ahead.get_text());
    }
    SiteRecord record = SiteRecord::read(in);
    if (!in.ok()) return;
    for (std::string_view* text : {&record.name, &record.function, &record.file, &record.unit, &record.module})
      *text = bounded(*text);
    if (!dictionary_.add_site(stream, record)) count_past_limit(Problem::too_many_sites, "site", record.name);
    if (record.id >= kMaxSites && record.line <= kMaxCores && record.name == name_of_core(record.line - 1))
      streams_[stream].cores = std::max(streams_[stream].cores, record.line);
  }
}

bool Indexer::read_track(uint32_t stream, ByteReader& in) {
  TrackRecord record = TrackRecord::read(in);
  for (std::string* text : {&record.name, &record.event, &record.unit, &record.command, &record.title})
    text->resize(bounded(*text).size());
  if (!in.ok() || (record.id < kFirstTrackId) != (record.kind == TrackKind::zones)) return false;
  const std::map<uint32_t, TrackIndex>& known = stream_tracks_[stream].tracks;
  if (record.kind == TrackKind::zones) {
    const auto found =
        record.subject != 0 && record.subject <= kFirstTrackId ? known.find(record.subject - 1) : known.end();
    const TrackIndex owner =
        found != known.end() && track_at(found->second).parent == kNoTrack ? found->second : kNoTrack;
    if (known.contains(record.id)) return false;
    const TrackIndex track_index = track_for(stream, record.id, record.name);
    if (track_index == kNoTrack) return true;
    Track& declared = tracks_[track_index].edit();
    std::tie(declared.parent, declared.system_id, declared.name) = std::tie(owner, record.system_id, record.name);
    declared.start = declared.first_seen = record.start;
    registry_.link(tracks_, track_index);
    return true;
  }
  const bool is_new = !known.contains(record.id);
  const TrackIndex track_index = track_for(stream, record.id, record.name);
  if (track_index == kNoTrack) return true;
  Track& track = tracks_[track_index].edit();
  track.name = record.name;
  track.clock_error = record.clock_error;
  if (is_new) {
    const auto owner = known.find(record.process);
    const bool is_of_stream = traits_of(record.kind).has_stream_process;
    track.process = record.kind == TrackKind::process ? registry_.add_observed(streams_, stream, record)
                    : owner != known.end()            ? tracks_[owner->second].state().process
                    : is_of_stream                    ? track.process
                                                      : kNoProcess;
    track.kind = record.kind;
    track.precision = record.precision;
    track.system_id = record.system_id;
    track.start = track.first_seen = record.start;
    track.is_accounted = record.is_accounted && record.kind == TrackKind::samples;
    track.event = dictionary_.add_name(record.event);
    track.unit = dictionary_.add_name(record.unit);
    relate(track_index, record);
  } else if (track.kind == TrackKind::process) {
    registry_.rename(track.process, record.name);
  }
  if (track.kind == TrackKind::process) registry_.describe(track.process, record, is_new);
  registry_.link(tracks_, track_index);
  return true;
}

void Indexer::relate(TrackIndex track_index, const TrackRecord& record) {
  Track& track = tracks_[track_index].edit();
  if (record.kind == TrackKind::state) dictionary_.add_name(record.name);  // so that a scope can refer to the name
  const std::map<uint32_t, TrackIndex>& known = stream_tracks_[track.stream].tracks;
  if (const auto parent = known.find(record.parent); record.parent != 0 && parent != known.end()) {
    track.parent = parent->second;
    if (record.kind == TrackKind::task_states) tracks_[track.parent].edit().schedule = track_index;
  }
  if (const auto subject = known.find(record.subject - 1); record.subject != 0 && subject != known.end()) {
    track.subject = subject->second;
    track.name = tracks_[track.subject].state().name;
    track.system_id = tracks_[track.subject].state().system_id;
    tracks_by_subject_.emplace(track.subject, track_index);
  }
}

void Indexer::count_past_limit(Problem problem, std::string_view kind, std::string_view name) {
  constexpr size_t kLongestShown = 100;
  if (problems_[static_cast<size_t>(problem)]++ != 0) return;
  if (name.empty()) name = "(no name)";
  add_remark(Remark::of_limit("the first " + std::string(kind) + " that found no room is '" +
                              std::string(name.substr(0, kLongestShown)) + "'"));
}

void Indexer::read_remark(uint32_t stream, ByteReader& in) {
  Remark remark = Remark::read(in);
  streams_[stream].lost_records += remark.lost_records;
  add_remark(std::move(remark));
}

void Indexer::add_remark(Remark remark) {
  remark.text = remark.text.substr(0, kMaxTextBytes);
  const bool is_known =
      std::any_of(remarks_.begin(), remarks_.end(), [&](const Remark& each) { return each.text == remark.text; });
  if (remark.text.empty() || is_known) return;
  if (remarks_.size() == kMaxRemarks) {
    const auto least = std::ranges::min_element(remarks_.rbegin(), remarks_.rend(), {}, importance_of);
    if (importance_of(*least) >= importance_of(remark)) return;
    remarks_.erase(std::next(least).base());
  }
  remarks_.push_back(std::move(remark));
}

bool Indexer::read_source(uint32_t stream, ByteReader& in) {
  const SourceRecord source = SourceRecord::read(in);
  if (!in.ok() || stream_tracks_[stream].has_times || !stream_tracks_[stream].tracks.empty()) return false;
  streams_[stream].source = source;
  dictionary_.clocks.set_machine(stream, source.machine);
  return true;
}

void Indexer::read_bookmark(uint32_t stream, ByteReader& in) {
  constexpr size_t kMostBookmarks = 1000;
  constexpr uint32_t kAmber = 0xe8b454;
  Bookmark bookmark{read_time(stream, in), std::string(in.get_text().substr(0, kMaxTextBytes)), kAmber};
  const std::optional<Nanos> earliest = !in.done() ? std::optional(read_time(stream, in)) : std::nullopt;
  std::vector<Bookmark>& all = annotations_.bookmarks;
  if (!in.ok() || all.size() >= kMostBookmarks || (earliest && is_repeated(bookmark, *earliest))) return;
  const auto later =
      std::find_if(all.begin(), all.end(), [&](const Bookmark& each) { return each.time > bookmark.time; });
  all.insert(later, std::move(bookmark));
}

/// Each process reports a suspend, with the time when it noticed the suspend. Only the earliest of those bookmarks is
/// kept. Returns true if `bookmark` is to be dropped.
bool Indexer::is_repeated(const Bookmark& bookmark, Nanos earliest) {
  constexpr Nanos kDisagreement = kMillisecond;
  constexpr size_t kMostRemembered = 1000;
  for (auto& [known, known_earliest] : clock_changes_) {
    const bool may_be_same = std::max(earliest, known_earliest) <= std::min(bookmark.time, known.time) + kDisagreement;
    if (known.title != bookmark.title || !may_be_same) continue;
    known_earliest = std::max(known_earliest, earliest);
    if (known.time <= bookmark.time) return true;
    std::erase(annotations_.bookmarks, std::exchange(known, bookmark));
    return false;
  }
  if (clock_changes_.size() < kMostRemembered) clock_changes_.emplace_back(bookmark, earliest);
  return false;
}

}  // namespace kymo::capture
