#include "client/formats/kymo/writer.hpp"

#include <deque>
#include <set>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/inspectors/inspection.hpp"
#include "client/formats/kymo/stripping.hpp"
#include "client/formats/kymo/track_copier.hpp"

namespace kymo::formats {
namespace {

/// Chooses the tracks to keep: those that belong to the scope's threads or explain them, and that concern its range.
std::vector<bool> tracks_for(const ExportJob& job) {
  const Snapshot& snapshot = *job.run.snapshot;
  const Range range = job.run.scope.range;
  std::set<std::pair<ProcessIndex, uint32_t>> threads;
  std::set<ProcessIndex> processes{kNoProcess};
  std::set<TrackIndex> gpu_tracks;
  for (const TrackIndex track_index : job.run.scope.tracks) {
    if (job.run.scope.is_gpu) gpu_tracks.insert(track_index);
    threads.emplace(snapshot.tracks[track_index]->process, snapshot.tracks[track_index]->system_id);
    processes.insert(snapshot.tracks[track_index]->process);
  }
  std::vector<bool> kept(std::min(snapshot.tracks.size(), snapshot.first_inspector));
  for (TrackIndex track_index{0}; track_index < kept.size(); ++track_index) {
    const Track& track = *snapshot.tracks[track_index];
    const Stream& stream = snapshot.streams[track.stream];
    const bool is_thread = track.traits().is_thread;
    const bool is_of_others = track.kind == TrackKind::core || track.traits().has_overlap_rows;
    const bool is_chosen = is_thread               ? threads.contains({track.process, track.system_id})
                           : track.traits().is_gpu ? gpu_tracks.contains(track_index)
                                                   : !is_of_others && processes.contains(track.process);
    const auto has = [&](TrackIndex other) { return other == kNoTrack || (other < track_index && kept[other]); };
    // A core's track has the threads of all processes.
    const bool has_process = track.process != kNoProcess
                                 ? job.run.scope.has_process(track.process)
                                 : job.run.scope.has_machine(stream.machine) &&
                                       (track.kind != TrackKind::core || has_whole_machines(snapshot, job.run.scope));
    kept[track_index] = has_process && (job.has_all_threads || job.run.scope.task || is_chosen) &&
                        stream.end >= range.from && has(track.parent) && has(track.subject) &&
                        (!track.traits().is_system_object || track.start < range.to);
  }
  return kept;
}

void add_arrows(const MergePlan& plan, std::deque<TrackCopier>& copiers) {
  const FlowJoins& joins = plan.joins;
  if (joins.arrows.empty()) return;
  std::vector<CausalLink> links;
  for (const auto& [name, from, to] : joins.arrows) {
    const CausalLink link{.from = copiers[from.capture].new_index(from.track),
                          .from_time = from.time,
                          .to = copiers[to.capture].new_index(to.track),
                          .to_time = to.time,
                          .name = name};
    if (link.from != kNoTrack && link.to != kNoTrack) links.push_back(link);
  }
  std::ranges::stable_sort(links, {}, &CausalLink::to_time);
  copiers[joins.arrows[0].to.capture].add(links);
}

/// Copies the captures' source files and code. Where two have different files of one name, neither is kept, since it
/// would be shown for both.
void copy_attachments(std::span<const Run> runs, Indexer& indexer) {
  std::map<std::pair<std::string, uint64_t>, std::pair<const Attachment*, std::optional<std::vector<uint8_t>>>> all;
  for (const Run& run : runs) {
    for (const Attachment& each : run.snapshot->attachments) {
      const std::optional<std::vector<uint8_t>> contents = each.contents(run.capture->store);
      const auto [entry, is_new] = all.try_emplace({each.name, each.address}, &each, contents);
      if (each.kind == Attachment::Kind::source && entry->second.second != contents) entry->second.second.reset();
    }
  }
  for (const auto& [key, entry] : all) {
    Buffer chunk;
    if (entry.second) entry.first->write(*entry.second, chunk);
    indexer.attach(chunk.written());
  }
}

/// Builds a capture in a working file, with `fill` adding the streams, and then copies it to `out`.
Status assemble(Output& out, const OnProgress& on_progress, Annotations annotations,
                const std::function<Status(Indexer&)>& fill) {
  Result<File> spool = File::create_spool();
  if (!spool.ok()) return spool.error();
  Capture made(std::move(*spool), Store::Access::append, 0);
  made.store.append(bytes_of(Preamble{.flags = kHasTracks | kIsAssembled}));
  std::stable_sort(annotations.bookmarks.begin(), annotations.bookmarks.end(),
                   [](const Bookmark& left, const Bookmark& right) { return left.time < right.time; });
  made.store.append(annotations.chunk());
  Indexer indexer(made.store, made.dictionary, {.annotations = std::move(annotations)});
  if (Status status = fill(indexer); !status.ok()) return status;
  indexer.write_manifest();
  if (!made.store.status().ok()) return made.store.status();

  std::vector<uint8_t> window;
  for (uint64_t offset = 0; offset < made.store.size() && out.ok(); offset += window.size()) {
    window.resize(std::min<uint64_t>(size_t{1} << 20U, made.store.size() - offset));
    if (!made.store.read(offset, window)) return Error{"cannot read the working file"};
    if (!on_progress(1)) return cancelled();
    out.write(as_text(window));
  }
  return {};
}

}  // namespace

Status export_capture(const ExportJob& job, Output& out) {
  const Scope& scope = job.run.scope;
  if (scope.has_gates() || scope.function || scope.call)
    job.on_loss("a capture can be cut only by time and by threads, so it has more than the scope");
  const Snapshot& snapshot = *job.run.snapshot;
  const std::vector<bool> kept = tracks_for(job);
  if (std::find(kept.begin(), kept.end(), true) == kept.end() || scope.range.from > snapshot.end)
    return Error{"that part of the capture has nothing in it"};
  Annotations annotations{.bookmarks = job.annotations.bookmarks,
                          .inspectors = job.annotations.inspectors,
                          .queries = job.annotations.queries};
  std::erase_if(annotations.bookmarks,
                [&](const Bookmark& each) { return each.time < scope.range.from || each.time >= scope.range.to; });
  if (scope.range == window_of(snapshot) && job.has_all_threads) annotations = job.annotations;
  if (job.strips) annotations = stripped(annotations);
  if (scope.range.from != kStartOfTime) {
    auto starts = inspector_starts(*job.run.capture, annotations.inspectors, scope.range.from,
                                   [&] { return job.on_progress(0); });
    if (!starts) return cancelled();
    annotations.inspector_starts = std::move(*starts);
  }
  return assemble(out, job.on_progress, std::move(annotations), [&](Indexer& indexer) {
    TrackCopier copier({*job.run.capture, snapshot, kept, scope.range, nullptr, nullptr, job.strips}, indexer);
    Status status = copier.copy(job.on_progress);
    if (status.ok()) copier.finish();
    if (status.ok() && !job.strips && job.has_source.value_or(true)) copy_attachments({&job.run, 1}, indexer);
    return status;
  });
}

Status merge_captures(const MergePlan& plan, Output& out, const OnProgress& on_progress) {
  const OnProgress report = part_of(on_progress, 0, 1);
  std::vector<Run> runs;
  runs.reserve(plan.captures.size());
  Annotations annotations;
  for (const MergedCapture& capture : plan.captures) {
    runs.push_back(capture.run);
    for (Bookmark bookmark : capture.run.snapshot->annotations.bookmarks) {
      bookmark.time = capture.move(bookmark.time);
      annotations.bookmarks.push_back(std::move(bookmark));
    }
  }
  return assemble(out, report, std::move(annotations), [&](Indexer& indexer) {
    for (const ClockRecord& record : plan.clocks)
      indexer.append_own(0, ChunkKind::clock, [&](Buffer& body) { record.write(body); });
    const double share = 1 / static_cast<double>(runs.size());
    std::deque<TrackCopier> copiers;
    for (size_t index = 0; index < runs.size(); ++index) {
      const Snapshot& snapshot = *runs[index].snapshot;
      const std::vector<bool> kept(std::min(snapshot.tracks.size(), snapshot.first_inspector), true);
      copiers.emplace_back(
          CutOptions{*runs[index].capture, snapshot, kept, {}, &plan.captures[index], &plan.joins.outdated[index]},
          indexer);
      const double done = share * static_cast<double>(index);
      if (Status status = copiers.back().copy(part_of(report, done, done + share)); !status.ok()) return status;
    }
    add_arrows(plan, copiers);
    for (const std::string& warning : plan.warnings)
      indexer.append_own(0, ChunkKind::remark, [&](Buffer& body) { Remark{warning, true}.write(body); });
    for (TrackCopier& copier : copiers) copier.finish();
    copy_attachments(runs, indexer);
    return Status();
  });
}

}  // namespace kymo::formats
