// Exports a scope's events as CSV, one row for each event.

#include <fmt/core.h>

#include "client/formats/csv/field.hpp"
#include "client/formats/streams/escapes.hpp"
#include "client/formats/walk/event_exporters.hpp"
#include "client/formats/walk/event_walk.hpp"

namespace kymo::formats {
namespace {

constexpr std::string_view kHeader =
    "kind,name,start_ns,duration_ns,depth,unfinished,value,unit,count,text,process,pid,thread,tid,file,line,to_pid,"
    "to_tid,exact\n";

std::string cell_of(std::string_view text) {
  std::string cell;
  append_csv_text(cell, text);
  return cell;
}

/// The cells for the track's process, pid, thread and tid.
std::string cells_of(const ExportTrack& track) {
  const bool is_thread = track.traits().has_call_stacks;
  return fmt::format("{},{},{},{}", cell_of(track.process), track.pid, is_thread ? cell_of(track.name) : "",
                     is_thread ? std::to_string(track.tid) : "");
}

class CsvWriter {
 public:
  CsvWriter(const EventWalk& walk, Output& output)
      : walk_(walk),
        output_(output),
        cells_(walk.dictionary(), cell_of),
        frames_(walk.dictionary(), [](std::string_view name) { return escaped(name, ";"); }) {
    for (const ExportTrack& track : walk.tracks()) tracks_.push_back(cells_of(track));
  }

  void write(const ExportStep& step) {
    using enum ExportStep::Kind;
    if (step.kind == end) return;
    const ExportTrack& track = *step.track;
    const bool is_state = step.kind == begin && track.kind == TrackKind::state;
    const bool is_zone = step.kind == begin && track.traits().has_own_zones;
    row_ = noun_for(step);
    exact_.clear();

    if (is_state || step.kind == flow || step.kind == bookmark) {
      add(cell_of(is_state ? track.name : step.text));
    } else {
      add(cells_[step.kind == sample ? track.event : step.kind == message ? 0 : step.name]);
    }
    add_number("start_ns", std::to_string(step.time));
    const bool has_length = step.kind != counter && step.kind != message && step.kind != bookmark && step.length >= 0;
    add_number("duration_ns", has_length ? std::to_string(step.length) : "");
    add(is_zone ? std::to_string(step.depth) : "");
    add(step.kind != begin ? "" : step.is_unfinished ? "1" : "0");
    add_number("value", step.kind == counter  ? digits_of(*step.point)
                        : step.kind == sample ? std::to_string(step.weight)
                                              : "");
    add(cells_[step.kind == sample || (is_zone && track.traits().is_gpu) ? track.unit : step.unit]);
    add_number("count", step.kind == sample ? std::to_string(step.count) : "");

    row_ += ',';
    if (is_state) row_ += cells_[step.name];
    if (step.kind == message) append_csv_text(row_, step.text);
    if (step.kind == sample) add_stack(step.stack);
    if (!is_state && step.kind != sample && !step.details.empty()) append_csv_text(row_, lines_of(step.details));

    add(step.kind != bookmark ? std::string_view(tracks_[track.index]) : ",,,");
    const Site& site = walk_.dictionary().site(is_zone ? step.site : 0);
    add(cells_[site.file]);
    add(site.line != 0 ? std::to_string(site.line) : "");
    add(step.kind == flow ? fmt::format("{},{}", step.target->pid, step.target->tid) : ",");
    add(exact_);
    output_.write(row_ += '\n');
  }

 private:
  void add(std::string_view cell) { (row_ += ',') += cell; }

  /// A spreadsheet saves a number as it shows it, and Excel shows 11 characters. Text is left alone, so a long number
  /// is repeated as text in the `exact` column.
  void add_number(std::string_view column, const std::string& digits) {
    constexpr size_t kLongestKept = 11;
    add(digits);
    if (digits.size() > kLongestKept || digits.find('e') != std::string::npos)
      exact_ += fmt::format("{}{}:{}", exact_.empty() ? "" : " ", column, digits);
  }

  void add_stack(uint32_t stack) {
    std::string text;
    for (const NameId name : walk_.names_in(stack)) (text += frames_[name]) += ';';
    text.pop_back();
    append_csv_escaped(row_, text);
  }

  const EventWalk& walk_;
  Output& output_;
  Spellings cells_;
  Spellings frames_;
  std::vector<std::string> tracks_;
  std::string row_;
  std::string exact_;
};

}  // namespace

Status export_csv(const ExportJob& job, Output& output) {
  EventWalk walk(job, output);
  CsvWriter writer(walk, output);
  output.write(kHeader);
  bool has_labels = false;
  const Status status = walk.run({}, [&](const ExportStep& step) {
    has_labels |= step.kind == ExportStep::Kind::sample && !step.details.empty();
    writer.write(step);
  });
  if (has_labels) job.on_loss("the samples' labels are left out; .pprof, .json and .xml hold them");
  return status.ok() ? walk.finish() : status;
}

}  // namespace kymo::formats
