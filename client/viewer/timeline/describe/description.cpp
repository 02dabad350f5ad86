#include "client/viewer/timeline/describe/description.hpp"

#include <fmt/core.h>

#include "client/analysis/gpu/frame_verdict.hpp"
#include "client/analysis/gpu/gpu_tracks.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/carried_zones.hpp"
#include "client/analysis/waits/queue_time.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/analysis/zones/zone_stack.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/capture/model/totals.hpp"
#include "client/symbols/native/module.hpp"
#include "client/viewer/timeline/describe/machine_description.hpp"
#include "client/viewer/timeline/describe/packet_text.hpp"
#include "client/viewer/timeline/describe/schedule_description.hpp"
#include "client/viewer/timeline/display/arrows.hpp"
#include "client/viewer/timeline/display/palette.hpp"

namespace kymo::viewer {
namespace {

std::string moment(const Snapshot& snapshot, Nanos time) {
  return format_moment(time - snapshot.begin, 1);
}

std::string owner_title(const Snapshot& snapshot, TrackIndex track_index) {
  return track_index < snapshot.tracks.size()
             ? one_line(with_process_detail(name_of(*snapshot.tracks[track_index]), snapshot,
                                            snapshot.tracks[track_index]->process) +
                        on_machine(snapshot, machine_of(snapshot, *snapshot.tracks[track_index])))
             : "unknown";
}

void add_attachments(const ZoneFacts& facts, bool has_id, Detail detail, Description& result) {
  constexpr size_t kBriefCount = 4;
  constexpr size_t kShortText = 20;
  const size_t count = std::min(facts.details.size(), detail == Detail::brief ? kBriefCount : SIZE_MAX);
  for (const ZoneDetail& each : std::span(facts.details).first(count)) {
    if (!each.is_plain()) {
      const std::string value = spelling_of(each.value());
      if (value.size() <= kShortText) {
        result.facts.push_back({one_line(std::string(each.key)), printable(value)});
      } else {
        const std::string line = std::string(each.key) + ": " + value;
        result.notes.push_back(detail == Detail::full ? printable(line) : one_line(line));
      }
    } else if (each.type != AttributeType::text) {
      result.facts.push_back({has_id && &each == facts.details.data() ? "Id" : "Number", std::to_string(each.number)});
    } else if (each.text.size() <= kShortText) {
      result.facts.push_back({"Text", printable(each.text)});
    } else {
      result.notes.push_back(detail == Detail::full ? printable(each.text) : one_line(each.text));
    }
  }
  if (facts.has_more_details || count != facts.details.size()) result.notes.emplace_back("…");
}

/// None if that would take more leaves than the cache holds, as it may for a recursive call or a long-lived task.
std::optional<Nanos> cheap_self_time(Reader& reader, const Snapshot& snapshot, const Track& track,
                                     const FoundZone& zone) {
  const Range span{zone.begin, zone.end};
  const NameRow row = statistics_of(reader, track, reader.dictionary().label(zone.label).name, span);
  if (row.count() != 1) return std::nullopt;
  const Track* states = task_states_of(snapshot, track);
  if (states == nullptr || queue_time_in(reader, *states, span) == 0) return row.self;
  if (!has_few_leaves(reader, track, span) || !has_few_leaves(reader, *states, span)) return std::nullopt;
  return row.self - own_queue_time(reader, track, *states, zone);
}

void add_gpu_facts(const Snapshot& snapshot, const Track& track, std::string_view name, Detail detail,
                   Description& result) {
  if (name == kUntimedName) result.notes.emplace_back("Work may have run here whose times are not known.");
  const std::optional<Nanos> error = clock_error_of(first_row_of(snapshot, track));
  if (detail == Detail::full)
    result.facts.push_back({"Clock error", error ? "at most " + format_time(*error) : "unknown"});
}

std::optional<Description> describe_zone(Reader& reader, const Snapshot& snapshot, const TimelineItem& item,
                                         Detail detail) {
  const TrackIndex track_index = item.track.track_index();
  const Track& track = *snapshot.tracks[track_index];
  if (const std::optional<Call> in_task = task_call_of(reader, snapshot, {track_index, *item.zone})) {
    TimelineItem real = item;
    real.track = {DisplayKind::zones, in_task->track};
    real.zone = in_task->zone;
    return describe_zone(reader, snapshot, real, detail);
  }
  const std::optional<ZoneFacts> facts = zone_facts(reader, track, *item.zone);
  if (!facts) return std::nullopt;
  const FoundZone& zone = facts->zone;
  const Dictionary& dictionary = reader.dictionary();
  const Label& label = dictionary.label(zone.label);
  const Site& site = dictionary.site(label.site);

  Description result{
      one_line(dictionary.text(label.name)), color_of(dictionary, zone.label), {zone.begin, zone.end}, label.name};
  const bool is_open = snapshot.streams[track.stream].ending == Ending::none && zone.end >= track.time;
  const bool is_value = track.traits().has_values;
  const char* state = !zone.unfinished ? "" : is_open ? " so far" : is_value ? ", to the end" : ", unfinished";
  const bool is_sampled = track.kind == TrackKind::samples;
  if (!track.traits().has_own_zones) result.name.reset();
  result.facts.push_back(
      {is_sampled ? "On the sampled stack" : "Duration", format_time(zone.end - zone.begin) + state});
  if (detail == Detail::full) {
    const bool nests = is_sampled || track.traits().has_own_zones;
    if (const std::optional<Nanos> self = nests ? cheap_self_time(reader, snapshot, track, zone) : std::nullopt)
      result.facts.push_back({"Self time", format_time(*self)});
    result.function = one_line(dictionary.text(site.function));
    if (!track.traits().is_gpu) add_scheduling(reader, snapshot, track_index, result.span, result);
  } else if (track.schedule != kNoTrack && item.time != 0) {
    const Nanos time = std::clamp(item.time, zone.begin, std::max(zone.end - 1, zone.begin));
    if (const std::optional<std::string> here = words_for_state_at(reader, snapshot, track_index, time, item.blur))
      result.facts.push_back({"Here", *here});
  }
  if (site.module != 0) result.facts.push_back({"Module", one_line(name_of_module(dictionary.text(site.module)))});
  result.facts.push_back({"Start", moment(snapshot, zone.begin)});
  if (const char* word = track.traits().track_noun)
    result.facts.push_back(
        {word, owner_title(snapshot, track.kind == TrackKind::state_value ? track.parent : track_index)});
  if (track.traits().is_gpu) add_gpu_facts(snapshot, track, dictionary.text(label.name), detail, result);
  if (track.kind == TrackKind::task) add_threads_of_task(reader, snapshot, track_index, result.span, result);
  if (track.kind == TrackKind::lock_user) result.facts.back().value += fmt::format(" (tid {})", track.system_id);
  if (detail == Detail::full || track.kind == TrackKind::lock_user)
    add_arrow_targets(reader, snapshot, {track_index, zone}, result);
  if (const Stream& stream = snapshot.streams[track.stream];
      zone.unfinished && !is_sampled && is_abrupt(stream.ending) && zone.end >= stream.end)
    result.notes.push_back("It was open when the program " + describe(stream.ending, stream.end_code) + ".");
  if (site.line != 0) result.location = fmt::format("{}:{}", one_line(dictionary.text(site.file)), site.line);

  // A run's number only says where its task is, and this capture lacks the task.
  if (track.kind == TrackKind::carrier) return result;
  add_attachments(*facts, track.kind == TrackKind::spans || (track.kind == TrackKind::task && zone.depth == 0), detail,
                  result);
  if (detail == Detail::full && track.kind == TrackKind::zones) {
    std::string stack;
    for (const std::string& frame : call_stack_of(reader, snapshot, track_index, zone)) stack += "\n" + one_line(frame);
    if (!stack.empty()) result.notes.push_back("Call stack:" + stack);
  }
  return result;
}

Description describe_bin(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range bin) {
  const bool has_zones = snapshot.tracks[track_index]->kind != TrackKind::schedule;
  const std::vector<NameRow> rows =
      has_zones ? zone_totals(reader, *snapshot.tracks[track_index], bin) : std::vector<NameRow>();
  Nanos busy = 0;
  for (const NameRow& row : rows) add_to(busy, row.self);
  const double share = 100 * static_cast<double>(busy) / static_cast<double>(bin.to - bin.from);
  Description result{owner_title(snapshot, track_index), 0, bin};
  add_scheduling(reader, snapshot, track_index, bin, result);
  if (snapshot.tracks[track_index]->kind == TrackKind::carrier)
    result.facts.push_back({"In tasks", fmt::format("{:.1f} %", share)});
  if (snapshot.tracks[track_index]->kind == TrackKind::zones)
    result.facts.push_back({"In zones", fmt::format("{:.1f} %", share)});
  result.facts.insert(result.facts.end(),
                      {{"Bin", format_time(bin.to - bin.from)}, {"Start", moment(snapshot, bin.from)}});
  const auto most = std::max_element(rows.begin(), rows.end(),
                                     [](const NameRow& left, const NameRow& right) { return left.self < right.self; });
  if (most != rows.end()) result.facts.push_back({"Mostly", one_line(reader.dictionary().text(most->name))});
  return result;
}

std::optional<Description> describe_frame(Reader& reader, const Snapshot& snapshot, const Series& series, Nanos time) {
  const std::optional<Frame> frame = frame_at(reader, series, time);
  if (!frame) return std::nullopt;
  const Nanos end = frame->end.value_or(snapshot.streams[series.stream].end);
  Description result{
      fmt::format("{} #{}", one_line(reader.dictionary().text(series.name)), format_count(frame->number)),
      0,
      {frame->begin, end}};
  result.facts.push_back({"Duration", frame->is_interrupted
                                          ? "unknown"
                                          : format_time(end - frame->begin) + (frame->end ? "" : ", unfinished")});
  if (frame->is_interrupted) {
    result.notes.emplace_back("Events were lost here, or recording was paused, so this may be many frames.");
  } else if (frame->end) {
    result.facts.push_back({"Rate", format_value(kSecond / static_cast<double>(end - frame->begin), "frames/s")});
  }
  result.facts.push_back({"Start", moment(snapshot, frame->begin)});
  result.image = image_of_frame(reader, snapshot, series, *frame);
  if (frame->end && !frame->is_interrupted && has_gpu_work(snapshot, reader.dictionary(), series)) {
    const FrameTimes times = times_of_frames(reader, snapshot, series, {&result.span, 1})[0];
    std::ranges::move(facts_of(times), std::back_inserter(result.facts));
    result.notes.push_back(sentence_of(times));
  }
  return result;
}

std::optional<Description> describe_messages(Reader& reader, const Snapshot& snapshot, const TimelineItem& item,
                                             Detail detail) {
  const Series& series = *snapshot.series[item.series];
  const Range range{item.time - item.blur, item.time + item.blur + 1};
  const std::vector<Point> points = points_in(reader, series, range, detail == Detail::brief ? 8 : 200);
  if (points.empty()) return std::nullopt;
  const uint64_t count = count_points(reader, series, range);
  const Point& first = points[0];
  const bool has_packets = series.signal == Signal::packets;
  Description result{count != 1    ? count_of(count, has_packets ? "packet" : "message")
                     : has_packets ? one_line(reader.dictionary().text(series.name))
                                   : "Message",
                     count == 1 ? static_cast<uint32_t>(first.number) & 0xffffffU : 0,
                     {first.time, points.back().time}};
  result.facts.push_back({"Time", moment(snapshot, first.time)});
  if (count == 1) result.facts.push_back({"Thread", owner_title(snapshot, first.track)});
  if (count == 1 && has_packets) result.facts.push_back({"Size", count_of(first.text.size(), "byte")});
  const auto words_of = has_packets ? (detail == Detail::full && count == 1 ? whole_packet : brief_packet)
                                    : (detail == Detail::full ? printable : one_line);
  for (const Point& point : points) result.notes.push_back(words_of(point.text));
  if (count > points.size()) result.notes.emplace_back("… zoom in for the rest");
  return result;
}

std::optional<Description> describe_point(Reader& reader, const Snapshot& snapshot, const Series& series, Nanos time) {
  const std::optional<Point> point = point_at(reader, series, time);
  if (!point) return std::nullopt;
  const Dictionary& dictionary = reader.dictionary();
  Description result{{}, 0, {point->time, point->time}};
  const bool holds = !belongs_to_thread(series.kind);
  if (holds) {
    result.title = one_line(dictionary.text(series.name));
    result.color = color_of(dictionary, series);
    result.facts.push_back({"Value", format_value(*point, dictionary.text(series.unit))});
    const std::optional<Point> next = point_after(reader, series, time);
    result.span.to = next ? next->time : snapshot.streams[series.stream].end;
  } else if (series.kind == SeriesKind::migrations) {
    result = {
        "Migration", kMigrationColor, result.span, std::nullopt, {{"From", fmt::format("core {}", point->number)}}};
    if (const std::optional<StateAt> after = state_at(reader, *snapshot.tracks[series.track], point->time, 0))
      result.facts.push_back({"To", after->words});
  } else if (series.kind == SeriesKind::interrupts) {
    result = {"Interrupt, " + one_line(point->text),
              kInterruptColor,
              {point->time, point->time + point->number},
              std::nullopt,
              {{"Duration", format_time(point->number)}}};
  } else if (series.kind == SeriesKind::problems) {
    result.title = static_cast<Problem>(point->number) == Problem::resumed ? "Recording resumed" : "Problem";
    result.notes.emplace_back(describe(static_cast<Problem>(point->number)));
  } else {
    const bool is_gap = series.kind == SeriesKind::gaps;
    result.title = is_gap ? "Lost events" : "Profiler overhead";
    result.span.to += std::clamp<Nanos>(point->number, 0, kEndOfTime - std::max<Nanos>(point->time, 0));
    result.facts.push_back({"Duration", format_time(point->number)});
    result.notes.emplace_back(is_gap ? "The client fell behind. With --lossless the program waits instead."
                                     : "The thread recorded faster than Kymo could send, and helped or waited.");
  }
  result.facts.push_back({holds ? "Since" : "Time", moment(snapshot, point->time)});
  if (series.kind != SeriesKind::chart && series.signal != Signal::memory && series.signal != Signal::plot)
    result.facts.push_back({series.process != kNoProcess ? "Thread" : "On", owner_title(snapshot, point->track)});
  return result;
}

}  // namespace

std::optional<Description> describe_item(Reader& reader, const Snapshot& snapshot, const TimelineItem& item,
                                         Detail detail) {
  if (item.zone) return describe_zone(reader, snapshot, item, detail);
  if (item.is_unobserved) return describe_unknown_time(snapshot, item);
  if (item.stretch) {
    std::optional<Description> result = describe_stretch(reader, snapshot, item);
    if (const std::optional<Call> call = call_of(snapshot, reader.dictionary(), item);
        result && call && detail == Detail::full)
      add_arrow_targets(reader, snapshot, *call, *result);
    return result;
  }
  if (item.track.kind == DisplayKind::legend || item.track.kind == DisplayKind::machine_legend)
    return describe_legend(snapshot, item.track.machine_index(), item.core);
  if (item.track.kind == DisplayKind::machine) return describe_machine(snapshot, item.track.machine_index());
  if (item.track.traits().is_header) return describe_load(reader, snapshot, item);
  if (item.bin) return describe_bin(reader, snapshot, item.track.track_index(), *item.bin);
  const Series& series = *snapshot.series[item.series];
  if (series.kind == SeriesKind::messages) return describe_messages(reader, snapshot, item, detail);
  return series.kind == SeriesKind::frames ? describe_frame(reader, snapshot, series, item.time)
                                           : describe_point(reader, snapshot, series, item.time);
}

}  // namespace kymo::viewer
