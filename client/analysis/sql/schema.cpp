#include "client/analysis/sql/schema.hpp"

#include <set>

namespace kymo::analysis {
namespace {

auto thread_key_of(const Snapshot& snapshot, const Track& track) {
  const Track& subject = subject_of(snapshot, track);
  return std::tuple(subject.process, subject.system_id, subject.schedule);
}

}  // namespace

SqlSource::SqlSource(Capture& capture, const Snapshot& snapshot, const Scope& scope, bool has_all_threads)
    : context(capture, snapshot, scope) {
  using ThreadKey = decltype(thread_key_of(snapshot, Track()));
  std::map<ThreadKey, TrackIndex> threads;
  // A thread's own zones stand for it, if it has any.
  for (const bool wants_zones : {true, false}) {
    for (const TrackIndex index : snapshot.tracks.indices()) {
      const Track& track = *snapshot.tracks[index];
      if (track.traits().is_thread && (track.kind == TrackKind::zones) == wants_zones)
        threads.try_emplace(thread_key_of(snapshot, track), index);
    }
  }
  for (const auto& track : snapshot.tracks)
    thread_ids_.push_back(subject_of(snapshot, *track).traits().is_thread ? threads[thread_key_of(snapshot, *track)]
                                                                          : kNoTrack);
  std::set<TrackIndex> chosen;
  for (const TrackIndex index : scope.tracks)
    chosen.insert(thread_ids_[index] != kNoTrack ? thread_ids_[index] : index);
  for (const TrackIndex index : snapshot.tracks.indices())
    is_chosen_.push_back(scope.has_owner_of(snapshot, *snapshot.tracks[index]) &&
                         (has_all_threads || chosen.contains(index) || chosen.contains(thread_ids_[index])));
}

Cell SqlSource::thread_id(TrackIndex index) const {
  return index < thread_ids_.size() ? cell_of_index(thread_ids_[index]) : Cell();
}

bool SqlSource::fits(TrackIndex index, const Constraints& constraints) const {
  return constraints.track.value_or(index) == int64_t{index} &&
         (!constraints.thread || thread_id(index) == Cell(*constraints.thread));
}

std::vector<TrackIndex> SqlSource::tracks_where(bool (*accepts)(const Track&, TrackIndex)) const {
  std::vector<TrackIndex> tracks;
  for (const TrackIndex index : context.snapshot.tracks.indices()) {
    if (is_chosen_[index] && accepts(context.track(index), index)) tracks.push_back(index);
  }
  return tracks;
}

Nanos SqlSource::moment(int64_t bound) const {
  return static_cast<Nanos>(
      std::clamp<__int128_t>(__int128_t{bound} + context.snapshot.begin, kStartOfTime, kEndOfTime));
}

Cell SqlSource::text(NameId name) const {
  return name != 0 ? Cell(std::string_view(context.dictionary().text(name))) : Cell();
}

Cell cell_of(const AttributeValue& value) {
  if (value.type == AttributeType::text) return value.text;
  return value.type == AttributeType::real ? Cell(value.real()) : Cell(value.number);
}

Cell type_of(const AttributeValue& value) {
  return name_of_type(value.type);
}

std::string SqlTable::signature() const {
  std::string arguments;
  for (const SqlColumn& column : columns) {
    if (column.role == SqlColumn::Role::argument) arguments.append(arguments.empty() ? "(" : ", ").append(column.name);
  }
  return name + arguments + (arguments.empty() ? "" : ")");
}

std::span<const SqlTable> sql_tables() {
  static const std::vector<SqlTable> kTables = [] {
    std::vector<SqlTable> tables;
    for (const auto add : {add_zone_tables, add_sample_tables, add_point_tables, add_track_tables}) add(tables);
    std::stable_partition(tables.begin(), tables.end(),
                          [](const SqlTable& table) { return table.signature() == table.name; });
    return tables;
  }();
  return kTables;
}

std::span<const SqlFunction> sql_functions() {
  static constexpr SqlFunction kFunctions[] = {
      {"arg(zone_id, key)", "The last value that the zone or span got for the key"},
      {"inherited_arg(zone_id, key)", "The same, or else that of the nearest zone around it"},
      {"overlap_ns(start, end, start, end)", "How long two intervals overlap"},
      {"percentile(value, percent)", "An aggregate: the least value that this share of all does not exceed"},
      {"text REGEXP pattern", "Whether the regular expression has a match in the text"}};
  return kFunctions;
}

std::span<const SqlExample> sql_examples() {
  static constexpr SqlExample kExamples[] = {
      {"The slowest zones", "SELECT id, name, start_ns, duration_ns\nFROM zones\nORDER BY duration_ns DESC LIMIT 20"},
      {"p99 by name",
       "SELECT name, count(*) AS count, percentile(duration_ns, 99) AS p99_ns\nFROM zones\nGROUP BY name ORDER BY "
       "p99_ns DESC"},
      {"Which attributes there are",
       "SELECT key, count(*) AS zones, count(DISTINCT value) AS different_values\nFROM args\nGROUP BY key ORDER BY "
       "zones DESC"},
      {"p99 by endpoint",
       "SELECT arg(id, 'endpoint') AS endpoint, count(*) AS count,\n       percentile(duration_ns, 99) AS p99_ns\nFROM "
       "zones\n"
       "WHERE endpoint IS NOT NULL\nGROUP BY endpoint ORDER BY p99_ns DESC"},
      {"Inside the slowest zone",
       "SELECT name, count(*) AS count, sum(self_ns) AS self_ns\nFROM descendants((SELECT id FROM zones ORDER BY "
       "duration_ns DESC LIMIT 1))\n"
       "GROUP BY name ORDER BY self_ns DESC"},
      {"Zones that waited for a core",
       "SELECT z.name, sum(overlap_ns(z.start_ns, z.end_ns, s.start_ns, s.end_ns)) AS waited_ns\nFROM scheduling s\n"
       "JOIN zones z ON z.thread_id = s.thread_id\n  AND z.start_ns < s.end_ns AND z.end_ns > s.start_ns\n"
       "WHERE s.state = 'preempted'\nGROUP BY z.name ORDER BY waited_ns DESC"},
      {"The hottest functions",
       "SELECT function, sum(count) AS samples\nFROM samples\nGROUP BY function ORDER BY samples DESC LIMIT 20"},
      {"The longest waits for locks",
       "SELECT lock, thread_id, start_ns, duration_ns\nFROM locks\nWHERE state = 'waiting'\nORDER BY duration_ns DESC "
       "LIMIT 20"}};
  return kExamples;
}

}  // namespace kymo::analysis
