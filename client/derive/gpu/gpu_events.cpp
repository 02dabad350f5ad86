#include "client/derive/gpu/gpu_events.hpp"

#include <bit>

namespace kymo::derive {
namespace {

/// `fault` is a KYMO_FAULT_ constant. Results that were not read before the device closed are no problem.
std::optional<Problem> problem_of_fault(uint64_t fault) {
  constexpr uint64_t kUnread = 6;
  constexpr auto kFirst = static_cast<uint64_t>(Problem::gpu_no_timestamps);
  if (fault == kUnread) return std::nullopt;
  return fault < kUnread ? static_cast<Problem>(kFirst + fault) : Problem::gpu_not_timed;
}

}  // namespace

bool GpuEvents::is_own(const Step& step) {
  return step.kind() == EventKind::extension && step.number >= static_cast<int64_t>(Extension::gpu_clock) &&
         step.number <= static_cast<int64_t>(Extension::gpu_waited);
}

GpuTrack* GpuEvents::track_named(LabelId label, Nanos now) {
  constexpr size_t kMostGpuTracks = 1024;
  const Dictionary& dictionary = context_.writer.dictionary();
  const NameId name = dictionary.label(label).name;
  if (const auto found = tracks_.find(name); found != tracks_.end()) return &found->second;
  if (tracks_.size() == kMostGpuTracks) {
    context_.note_limit("a process can have 1,024 tracks with their own clock, so '{}' is left out",
                        context_.text(name));
    return nullptr;
  }
  const std::string& unit = context_.text(dictionary.site_of_label(label).unit);
  return &tracks_.try_emplace(name, context_, wait_links_, context_.text(name), unit, now).first->second;
}

Submission GpuEvents::submission_numbered(uint64_t number) const {
  const auto found = submissions_.find(number);
  return found != submissions_.end() ? found->second : Submission{number};
}

void GpuEvents::take_zone(const Step& step, ByteReader& in) {
  const uint32_t track_site = in.get_uint32(kMaxSites - 1);
  TickedZone ticks{in.get_uint(), in.get_uint(), std::nullopt, step.time};
  GpuZone zone{.site = site_of(step.symbol), .submission = submission_numbered(in.get_uint())};
  zone.level = in.get_uint32();
  zone.name = as_text(in.rest());
  if (zone.submission.from != kNoTrack) ticks.submitted = std::min(zone.submission.time, step.time);
  if (GpuTrack* track = in.ok() ? track_named(context_.writer.label_of(track_site), step.time) : nullptr)
    track->add(std::move(zone), ticks);
}

void GpuEvents::take_of_track(const Step& step, ByteReader& in, TrackIndex running) {
  constexpr size_t kMostSubmissions = 65536;
  constexpr double kShortestTick = 1e-6;
  constexpr double kLongestTick = 1e12;
  const auto get_time = [&] { return static_cast<Nanos>(std::min<uint64_t>(in.get_uint(), kLatestTime)); };
  GpuTrack* track = track_named(step.label, step.time);
  if (track == nullptr) return;

  if (step.is(Extension::gpu_clock)) {
    const auto tick = std::bit_cast<double>(in.get_uint());
    const uint64_t bits = in.get_uint();
    track->declare({tick >= kShortestTick && tick <= kLongestTick ? tick : 0,
                    bits != 0 && bits < 64 ? static_cast<uint32_t>(bits) : 64},
                   step.time);
    const uint64_t ticks = in.get_uint();
    if (const Nanos time = get_time(); time != 0)
      track->calibrate(ticks, context_.writer.mapped(time), get_time(), step.time);
  } else if (step.is(Extension::gpu_submit)) {
    const Submission submission{in.get_uint(), running, step.time};
    if (submission.number == 0) return;
    if (submissions_.size() == kMostSubmissions) submissions_.erase(submissions_.begin());
    submissions_.insert_or_assign(submissions_.end(), submission.number, submission);
    track->submit(submission);
  } else if (step.is(Extension::gpu_complete)) {
    track->complete(context_.writer.mapped(get_time()));
  } else {
    const std::optional<Problem> problem = problem_of_fault(in.get_uint());
    track->report(problem, submission_numbered(in.get_uint()), step.time);
  }
}

void GpuEvents::end_wait(const Step& step, TrackIndex running) {
  Thread& thread = threads_[step.thread];
  if (thread.depth == 0 || --thread.depth != 0) return;
  TrackWriter& writer = context_.writer;
  if (thread.track == 0)
    thread.track =
        context_.open({.kind = TrackKind::gpu_waits, .start = thread.since, .subject = context_.subject(step.thread)});
  if (thread.track == 0) return;
  uint32_t& site = wait_sites_[thread.presents ? 1 : 0];
  if (site == 0) site = writer.add_site({.name = thread.presents ? kWaitingToPresent : kWaitingForGpu});
  writer.add(thread.track, make_symbol(EventKind::begin, site), thread.since);
  writer.leave(thread.track, 0, step.time);
  wait_links_.add_wait(step.time, {&context_, running, thread.since, context_.text(context_.name_of(step))});
}

void GpuEvents::take(const Step& step, TrackIndex running) {
  ByteReader in(as_bytes(step.words()));
  if (step.is(Extension::gpu_zone)) return take_zone(step, in);
  if (step.is(Extension::gpu_waited)) return end_wait(step, running);
  if (!step.is(Extension::gpu_wait)) return take_of_track(step, in, running);
  Thread& thread = threads_[step.thread];
  if (thread.depth++ != 0) return;
  thread.since = step.time;
  thread.presents = in.get_uint() != 0;
}

void GpuEvents::forget(TrackIndex thread, Nanos time, bool has_ended) {
  const auto found = threads_.find(thread);
  if (found == threads_.end()) return;
  found->second.depth = 0;
  if (!has_ended) return;
  if (found->second.track != 0) context_.close(found->second.track, time);
  threads_.erase(found);
}

void GpuEvents::note_gap() {
  for (auto& [name, track] : tracks_) track.note_gap();
  for (auto& [index, thread] : threads_) thread.depth = 0;
}

void GpuEvents::catch_up(Nanos time) {
  // A track that has stalled does not hold up the links for longer than this.
  constexpr Nanos kLongestDelay = 5 * kSecond;
  Nanos complete = time;
  for (auto& [name, track] : tracks_) complete = std::min(complete, track.catch_up(time));
  wait_links_.link_until(std::max(complete, time - kLongestDelay));
}

void GpuEvents::end(Nanos time) {
  for (auto& [name, track] : tracks_) track.end(time);
  wait_links_.link_until(kEndOfTime);
}

}  // namespace kymo::derive
