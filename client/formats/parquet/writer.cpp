#include "client/formats/parquet/writer.hpp"

#include <fmt/core.h>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/scan/zone_scan.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/parquet/file.hpp"

namespace kymo::formats {
namespace {

/// The same for every export of a recording, whatever its file is called. Imported traces have no identity, so there
/// the name counts too.
std::string capture_id_of(const ExportJob& job) {
  std::string identity;
  for (const Stream& stream : job.run.snapshot->streams) {
    identity += fmt::format("{} {} {} {} {} {};", stream.host, stream.pid, stream.start, stream.unix_start,
                            stream.events, stream.is_imported ? job.title : "");
  }
  return fmt::format("{:016x}", stable_hash(identity));
}

class ZoneTableWriter {
 public:
  ZoneTableWriter(const ExportJob& job, Output& output) : job_(job), snapshot_(*job.run.snapshot), file_(output) {}

  void add(ScannedZone zone) {
    if (std::exchange(track_index_, zone.zones->track) != zone.zones->track) describe_track();
    const Dictionary& dictionary = job_.run.capture->dictionary;
    const FoundZone whole = zone.whole();
    const Label label = dictionary.label(whole.label);
    const Site& site = dictionary.site(label.site);
    name_.add(dictionary.text(label.name));
    start_.add(whole.begin - snapshot_.begin);
    whole.unfinished ? duration_.add_null() : duration_.add(whole.end - whole.begin);
    self_.add(zone.zones->self_time(zone.at));
    depth_.add(int64_t{whole.depth});
    id_.add(zone.id());
    zone.parent() ? parent_id_.add(zone.parent().id()) : parent_id_.add_null();
    add_attributes(zone);

    const Track& track = *snapshot_.tracks[track_index_];
    const Stream& stream = snapshot_.streams[track.stream];
    kind_.add(track.traits().key);
    track_.add(track_name_);
    add_if(tid_, ids_.tid.has_value(), int64_t{ids_.tid.value_or(0)});
    add_if(process_, track.process != kNoProcess,
           track.process != kNoProcess ? snapshot_.processes[track.process].name : stream.name);
    add_if(pid_, ids_.pid.has_value(), int64_t{ids_.pid.value_or(0)});
    add_if(host_, !stream.host.empty(), stream.host);
    add_if(machine_, !stream.host.empty(), snapshot_.machines[stream.machine].name);
    const uint32_t rank = track.process != kNoProcess ? snapshot_.processes[track.process].rank : kNoRank;
    add_if(rank_, rank != kNoRank, int64_t{rank});
    add_if(unix_start_, stream.unix_start > 0, stream.unix_start + (whole.begin - stream.start));
    add_if(source_file_, site.file != 0, dictionary.text(site.file));
    add_if(line_, site.line != 0, int64_t{site.line});
    capture_.add(job_.title);
    capture_id_.add(identity_);
    add_map(tags_, job_.tags);
    file_.end_row();
  }

  void finish() { file_.finish(); }

  bool has_repeated_keys = false;

 private:
  using MapColumns = std::pair<ParquetColumn&, ParquetColumn&>;

  static void add_if(ParquetColumn& column, bool is_known, const auto& value) {
    is_known ? column.add(value) : column.add_null();
  }

  static void add_map(const MapColumns& columns, const auto& entries) {
    if (entries.empty()) {
      columns.first.add_null();
      columns.second.add_null();
    }
    bool repeats = false;
    for (const auto& [key, value] : entries) {
      columns.first.add(key, repeats);
      columns.second.add(value, std::exchange(repeats, true));
    }
  }

  /// A map has each key once, so a further value gets a count after its key, as in "text 2".
  void add_attributes(ScannedZone zone) {
    attributes_.clear();
    counts_.clear();
    zone.visit_attributes([&](const Attribute& attribute) {
      const std::string key = valid_utf8(attribute.key);
      size_t& count = counts_[key];
      for (const std::string value = capture::spelling_of(attribute.value);;) {
        if (attributes_.try_emplace(++count == 1 ? key : fmt::format("{} {}", key, count), value).second) break;
      }
      has_repeated_keys |= count > 1 && key != kTextKey && key != kNumberKey;
    });
    add_map(args_, attributes_);
  }

  void describe_track() {
    const Track& track = *snapshot_.tracks[track_index_];
    ids_ = ids_of(snapshot_, track);
    track_name_ = name_of(track);
  }

  const ExportJob& job_;
  const Snapshot& snapshot_;
  const std::string identity_ = capture_id_of(job_);
  TrackIndex track_index_ = kNoTrack;
  ThreadIds ids_;
  std::string track_name_;
  std::map<std::string, std::string> attributes_;
  std::map<std::string, size_t> counts_;

  // The columns, in their order in the file.
  ParquetFile file_;
  ParquetColumn& name_ = file_.add_texts("name");
  ParquetColumn& start_ = file_.add_integers("start_ns");
  ParquetColumn& duration_ = file_.add_integers("duration_ns");
  ParquetColumn& self_ = file_.add_integers("self_ns");
  ParquetColumn& depth_ = file_.add_integers("depth");
  ParquetColumn& id_ = file_.add_integers("id");
  ParquetColumn& parent_id_ = file_.add_integers("parent_id");
  MapColumns args_ = file_.add_map("args");
  ParquetColumn& kind_ = file_.add_texts("kind");
  ParquetColumn& track_ = file_.add_texts("track");
  ParquetColumn& tid_ = file_.add_integers("tid");
  ParquetColumn& process_ = file_.add_texts("process");
  ParquetColumn& pid_ = file_.add_integers("pid");
  ParquetColumn& host_ = file_.add_texts("host");
  ParquetColumn& machine_ = file_.add_texts("machine");
  ParquetColumn& rank_ = file_.add_integers("rank");
  ParquetColumn& unix_start_ = file_.add_integers("unix_start_ns");
  ParquetColumn& source_file_ = file_.add_texts("file");
  ParquetColumn& line_ = file_.add_integers("line");
  ParquetColumn& capture_ = file_.add_texts("capture");
  ParquetColumn& capture_id_ = file_.add_texts("capture_id");
  MapColumns tags_ = file_.add_map("tags");
};

}  // namespace

Status export_parquet(const ExportJob& job, Output& output) {
  const Snapshot& snapshot = *job.run.snapshot;
  Scope scope = zones_beside(snapshot, job.run.scope);
  if (job.run.scope.is_gpu) scope = job.run.scope;
  if (job.has_spans) scope = scope_for(TrackKind::spans, snapshot, scope);
  if (std::ranges::all_of(scope.tracks, [&](TrackIndex each) { return snapshot.tracks[each]->zones == 0; }))
    return Error{std::string("there are no ") + (job.has_spans ? "spans" : "zones") + " to write as Parquet" +
                 (job.run.scope.event != 0 ? "; `kymo sql --csv` can write samples" : "")};
  ScanContext context(*job.run.capture, snapshot, scope,
                      [&](double done) { return output.ok() && job.on_progress(done); });
  ZoneTableWriter writer(job, output);
  ZoneScan scan(context);
  for (scan.start({scope.tracks}); scan.next();) writer.add(scan.zone);
  if (context.is_cancelled()) return output.ok() ? cancelled() : output.flush();
  writer.finish();

  if (!job.has_spans && !names_of(snapshot, TrackKind::spans).empty())
    job.on_loss("spans are left out; --spans writes them in place of zones");
  if (!scope.is_gpu && !Scope::on_gpu(snapshot).tracks.empty())
    job.on_loss("GPU zones are left out; --gpu writes them in place of the others");
  if (writer.has_repeated_keys)
    job.on_loss("a zone's further values of one key have a count after the key, as in 'id 2'");
  if (context.has_cut_details()) job.on_loss(std::string(kCutDetailsWarning));
  if (job.run.capture->has_unreadable_parts) job.on_loss("parts of the capture are damaged, and are left out");
  return {};
}

}  // namespace kymo::formats
