#include "client/formats/export/capture/capture.hpp"

#include <set>

#include "client/formats/export/capture/transplant.hpp"

namespace kymo {
namespace {

/// Which tracks are about the scope's threads, or explain them, and have anything to do with its range.
std::vector<bool> tracks_for(const ExportJob& job) {
  const Snapshot& snapshot = *job.run.snapshot;
  const Range range = job.run.scope.range;
  std::set<std::pair<uint32_t, uint32_t>> threads;
  std::set<uint32_t> processes{kNowhere};
  for (const uint32_t place : job.run.scope.threads) {
    threads.emplace(snapshot.threads[place]->process, snapshot.threads[place]->system_id);
    processes.insert(snapshot.threads[place]->process);
  }
  std::vector<bool> kept(std::min(snapshot.threads.size(), snapshot.first_inspector));
  for (size_t place = 0; place < kept.size(); ++place) {
    const Thread& track = *snapshot.threads[place];
    const Stream& stream = snapshot.streams[track.stream];
    const bool is_thread = track.role <= Role::schedule;
    const bool is_of_others = track.role == Role::core || track.role == Role::task || track.role == Role::spans;
    const bool is_chosen = is_thread ? threads.contains({track.process, track.system_id})
                                     : !is_of_others && processes.contains(track.process);
    const auto has = [&](uint32_t other) { return other == kNowhere || (other < place && kept[other]); };
    kept[place] = (job.has_all_threads || job.run.scope.task || is_chosen) && stream.end >= range.from &&
                  has(track.parent) && has(track.subject) && (track.role > Role::process || track.start < range.to);
  }
  return kept;
}

/// What to add to the times of `other`.
Nanos shift_between(const Snapshot& first, const Snapshot& other) {
  if (first.streams.empty() || other.streams.empty()) return 0;
  const Stream& one = first.streams[0];
  const Stream& two = other.streams[0];
  if (one.unix_start == 0 || two.unix_start == 0 || !is_time(one.unix_start) || !is_time(two.unix_start)) return 0;
  const Nanos shift = (two.unix_start - two.start) - (one.unix_start - one.start);
  // Within one boot the two clocks drift apart by under a thousandth, and the raw one is the better.
  const bool is_same_boot = one.host == two.host && std::abs(shift) < kSecond + std::abs(two.start - one.start) / 1000;
  return is_same_boot || !is_time(other.begin + shift) || !is_time(other.end + shift) ? 0 : shift;
}

/// `fill` is given the first half of the progress.
Status assemble(Output& out, const OnProgress& on_progress, Annotations marks,
                const std::function<Status(Indexer&)>& fill) {
  Result<File> spool = File::create_spool();
  if (!spool.ok()) return spool.error();
  Capture made(std::move(*spool), Store::Access::append, 0);
  made.store.append(bytes_of(Preamble{.flags = kHasTracks | kIsAssembled}));
  std::stable_sort(marks.bookmarks.begin(), marks.bookmarks.end(),
                   [](const Bookmark& left, const Bookmark& right) { return left.time < right.time; });
  made.store.append(marks.chunk());
  Indexer indexer(made.store, made.dictionary, {.annotations = std::move(marks)});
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
  Annotations marks{.bookmarks = job.annotations.bookmarks, .inspectors = job.annotations.inspectors};
  std::erase_if(marks.bookmarks,
                [&](const Bookmark& each) { return each.time < scope.range.from || each.time >= scope.range.to; });
  if (scope.range == Range{} && job.has_all_threads) marks = job.annotations;
  return assemble(out, job.on_progress, std::move(marks), [&](Indexer& indexer) {
    return transplant({*job.run.capture, snapshot, kept, scope.range}, indexer, job.on_progress);
  });
}

Status merge_captures(const std::vector<Run>& runs, Output& out, const OnProgress& on_progress) {
  const OnProgress report = [&](double done) { return !on_progress || on_progress(done); };
  Annotations marks;
  for (const Run& run : runs) {
    for (Bookmark bookmark : run.snapshot->annotations.bookmarks) {
      bookmark.time =
          std::clamp(bookmark.time + shift_between(*runs[0].snapshot, *run.snapshot), kEarliestTime, kLatestTime);
      marks.bookmarks.push_back(std::move(bookmark));
    }
  }
  return assemble(out, report, std::move(marks), [&](Indexer& indexer) {
    for (size_t place = 0; place < runs.size(); ++place) {
      const Snapshot& snapshot = *runs[place].snapshot;
      const std::vector<bool> kept(std::min(snapshot.threads.size(), snapshot.first_inspector), true);
      Status status = transplant(
          {*runs[place].capture, snapshot, kept, {}, shift_between(*runs[0].snapshot, snapshot)}, indexer,
          [&](double done) { return report((static_cast<double>(place) + done) / static_cast<double>(runs.size())); });
      if (!status.ok()) return status;
    }
    return Status();
  });
}

}  // namespace kymo
