// Exports a scope's events as text in aligned columns.

// With only <fmt/core.h>, Clang cannot link formatted_size against a libfmt that GCC has built.
#include <fmt/format.h>

#include "client/capture/model/text.hpp"
#include "client/formats/walk/event_exporters.hpp"
#include "client/formats/walk/event_walk.hpp"

namespace kymo::formats {
namespace {

std::string in_seconds(Nanos time) {
  return fmt::format("{}.{:09}", time / kSecond, time % kSecond);
}

std::string label_of(const ExportTrack& track) {
  if (track.traits().has_call_stacks) return fmt::format("{} ({})", printable(track.name), track.tid);
  return printable(track.process);
}

std::string describe(const EventWalk& walk, Spellings& names, const ExportStep& step) {
  constexpr uint32_t kDeepestIndent = 40;
  const ExportTrack& track = *step.track;
  const auto with_unit = [&](const std::string& value, NameId unit) {
    return unit != 0 ? value + " " + names[unit] : value;
  };
  std::string text;
  const auto add_details = [&] {
    for (const ZoneDetail& detail : step.details)
      text += fmt::format("  {0}{1}{0}", detail.type == AttributeType::text ? "\"" : "", printable(detail.spelling()));
  };
  switch (step.kind) {
    case ExportStep::Kind::begin:
      if (track.kind == TrackKind::state) return printable(track.name) + " = " + names[step.name];
      text.assign(2 * std::min(step.depth, kDeepestIndent), ' ');
      if (step.depth > kDeepestIndent) text += fmt::format("[depth {}] ", step.depth);
      text += names[step.name];
      add_details();
      return step.is_unfinished ? text + "  (unfinished)" : text;
    case ExportStep::Kind::sample:
      for (const NameId name : walk.names_in(step.stack)) (text += text.empty() ? "" : " > ") += names[name];
      add_details();
      return fmt::format("{}  ({}: {}{})", text, names[track.event], with_unit(std::to_string(step.weight), track.unit),
                         step.count != 1 ? fmt::format(" in {} samples", step.count) : "");
    case ExportStep::Kind::counter: return names[step.name] + " = " + with_unit(digits_of(*step.point), step.unit);
    case ExportStep::Kind::frame: return names[step.name];
    case ExportStep::Kind::flow: return printable(step.text) + " -> " + label_of(*step.target);
    default: return printable(step.text);
  }
}

}  // namespace

Status export_text(const ExportJob& job, Output& output) {
  constexpr size_t kWidestLabel = 48;
  EventWalk walk(job, output);
  Spellings names(walk.dictionary(), printable);
  std::vector<std::string> labels;
  size_t label_width = std::string_view("Thread").size();
  for (const ExportTrack& track : walk.tracks()) {
    labels.push_back(label_of(track));
    // Measure the label in terminal columns, of which some characters take two.
    size_t width = label_width;
    while (width < kWidestLabel && fmt::formatted_size("{:{}}", labels.back(), width + 1) == labels.back().size())
      ++width;
    label_width = width;
  }
  const size_t time_width = std::max<size_t>(in_seconds(walk.range().to).size(), 12);
  const auto write_row = [&](std::string_view time, std::string_view length, std::string_view label,
                             std::string_view kind, std::string_view text) {
    output.write(fmt::format("{:>{}}  {:>{}}  {:{}}  {:8}  {}\n", time, time_width, length, time_width, label,
                             label_width, kind, text));
  };

  output.write(printable(job.title));
  if (walk.unix_origin() != 0) output.write(", started " + iso_date(walk.unix_origin()));
  output.write("\n\n");
  write_row("Start (s)", "Duration (s)", "Thread", "Kind", "Event");
  const Status status = walk.run({}, [&](const ExportStep& step) {
    using enum ExportStep::Kind;
    if (step.kind == end) return;
    const bool has_length = step.kind != counter && step.kind != message && step.kind != bookmark && step.length >= 0;
    write_row(in_seconds(step.time), has_length ? in_seconds(step.length) : "",
              step.kind != bookmark ? std::string_view(labels[step.track->index]) : "", noun_for(step),
              describe(walk, names, step));
  });
  return status.ok() ? walk.finish() : status;
}

}  // namespace kymo::formats
