// Exports a scope's events as Trace Event JSON, for Perfetto and chrome://tracing.

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <set>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/trace_event/words.hpp"
#include "client/formats/walk/event_exporters.hpp"
#include "client/formats/walk/event_walk.hpp"

namespace kymo::formats {
namespace {

std::string json_text(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string result = "\"";
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view before = rest;
    const char32_t code = take_character(rest);
    if (code == '"' || code == '\\') result += '\\';
    if (is_control(code)) {
      result += code == '\n' ? "\\n" : fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    } else {
      result += before.substr(0, before.size() - rest.size());
    }
  }
  return result += '"';
}

void append_microseconds(std::string& out, Nanos time) {
  const auto rest = static_cast<int>(time % kMicrosecond);
  (out += std::to_string(time / kMicrosecond)) += '.';
  for (const int digit : {rest / 100, rest / 10 % 10, rest % 10}) out += static_cast<char>('0' + digit);
}

/// The members of an event's "args". A key that comes again gets a count, as in "text 2".
class Arguments {
 public:
  void add(const Attribute& attribute) {
    const auto& [key, value] = attribute;
    const size_t count = ++counts_[key];
    const bool is_word = value.type != AttributeType::text && std::isfinite(value.real());
    std::string spelling = spelling_of(value);
    if (is_word && value.type == AttributeType::real && spelling.find_first_of(".e") == std::string::npos)
      spelling += ".0";
    text += fmt::format("{}{}:{}", text.empty() ? "" : ",",
                        json_text(count == 1 ? std::string(key) : fmt::format("{} {}", key, count)),
                        is_word ? spelling : json_text(spelling));
  }

  std::string text;

 private:
  std::map<std::string_view, size_t> counts_;
};

std::string arguments_of(std::span<const ZoneDetail> details) {
  Arguments arguments;
  for (const ZoneDetail& detail : details) arguments.add({detail.key, detail.value()});
  return arguments.text;
}

std::string arguments_of(std::string_view list) {
  Arguments arguments;
  while (const std::optional<Attribute> attribute = take_attribute(list)) arguments.add(*attribute);
  return arguments.text;
}

/// The writer uses no X events: once a file has one, Perfetto puts ends before begins at equal times.
class TraceWriter {
 public:
  TraceWriter(const EventWalk& walk, Output& output)
      : walk_(walk), output_(output), names_(walk.dictionary(), json_text), is_named_(walk.tracks().size()) {
    for (const ExportTrack& track : walk.tracks())
      ids_.push_back(fmt::format(R"(,"pid":{},"tid":{})", track.pid, track.tid));
    // Samples come after the list of events, where their threads can no longer be named.
    for (const ExportTrack& track : walk.tracks()) {
      if (track.traits().has_call_stacks) name(track);
    }
  }

  void write(const ExportStep& step) {
    const ExportTrack& track = *step.track;
    switch (step.kind) {
      case ExportStep::Kind::begin:
      case ExportStep::Kind::end: return write_edge(step);
      case ExportStep::Kind::sample: has_samples = true; return;
      case ExportStep::Kind::counter:
        if (!std::isfinite(step.point->value())) {
          ++unwritable_values;
          return;
        }
        start('C', track, step.time, names_[step.name]);
        if (step.unit != 0) (line_ += R"(,"unit":)") += names_[step.unit];
        return finish(R"("value":)" + digits_of(*step.point));
      case ExportStep::Kind::frame:
        start('i', track, step.time, names_[step.name]);
        line_ += fmt::format(R"(,"cat":"{}","s":"p")", kFrameCategory);
        return finish();
      case ExportStep::Kind::message:
        start('i', track, step.time, json_text(without_suffix(step.text, step.point->attributes())));
        line_ += R"(,"s":"t")";
        return finish(arguments_of(step.point->attributes()));
      case ExportStep::Kind::flow:
        start('s', track, step.time, json_text(step.text));
        line_ += fmt::format(R"(,"cat":"flow","id":{})", ++last_id_);
        finish();
        start('f', *step.target, step.time + step.length, json_text(step.text));
        line_ += fmt::format(R"(,"cat":"flow","id":{},"bp":"e")", last_id_);
        return finish();
      case ExportStep::Kind::bookmark:
        start('R', track, step.time, json_text(step.text));
        line_ += R"(,"cat":"bookmark","s":"g")";
        return finish();
    }
  }

  /// A zone that never ends runs to the trace's last event, so this writes an event at the right time.
  void write_end() {
    if (!has_open_zones_) return;
    start('i', walk_.tracks()[0], walk_.range().to, json_text("end of capture"));
    line_ += fmt::format(R"(,"cat":"{}","s":"g")", kEndCategory);
    finish();
  }

  void write_sample(const ExportStep& step) {
    const ExportTrack& track = *step.track;
    line_ = std::exchange(separator, ",\n");
    append_microseconds(line_ += R"({"ts":)", step.time);
    append_microseconds(line_ += R"(,"dur":)", step.length);
    line_ += fmt::format(R"({},"name":{},"sf":{},"weight":{})", ids_[track.index], names_[track.event], step.stack,
                         step.weight);
    if (track.unit != 0) (line_ += R"(,"unit":)") += names_[track.unit];
    if (step.count != 1) line_ += fmt::format(R"(,"count":{})", step.count);
    finish(arguments_of(step.details));
  }

  void write_stacks() {
    const auto& frames = walk_.stacks().frames;
    for (size_t index = 1; index < frames.size(); ++index) {
      const uint32_t callers = frames[index].callers;
      output_.write(fmt::format(R"({}"{}":{{"name":{}{}}})", index == 1 ? "\n" : ",\n", index,
                                names_[frames[index].name],
                                callers != 0 ? fmt::format(R"(,"parent":{})", callers) : ""));
    }
  }

  const char* separator = "\n";
  bool has_samples = false;
  uint64_t unwritable_values = 0;

 private:
  void write_edge(const ExportStep& step) {
    const ExportTrack& track = *step.track;
    const bool begins = step.kind == ExportStep::Kind::begin;
    if (!begins && step.is_open_at_end) {
      has_open_zones_ = true;
      return;
    }
    if (track.traits().has_own_zones) {
      start(begins ? 'B' : 'E', track, step.time, names_[step.name]);
      if (track.traits().is_gpu)
        line_ += fmt::format(R"(,"cat":"{}")", walk_.text(track.unit) == kGpuUnit ? kGpuCategory : kDeviceCategory);
      const NameId category = category_of(walk_.dictionary().site(step.site));
      if (category != 0 && !track.traits().is_gpu) (line_ += R"(,"cat":)") += names_[category];
    } else {
      const bool is_state = track.kind == TrackKind::state;
      start(begins ? 'b' : 'e', track, step.time, is_state ? json_text(track.name) : names_[step.name]);
      // A track's spans follow one another, so they can share its number.
      line_ += fmt::format(R"(,"cat":"{}","id2":{{"local":"{:#x}"}})", is_state ? kStateCategory : "span", track.index);
      if (is_state) return finish(begins ? R"("value":)" + names_[step.name] : "");
    }
    if (!begins && step.is_unfinished) (line_ += R"(,"args":)") += kUnfinishedArguments;
    finish(arguments_of(step.details));
  }

  void name(const ExportTrack& track) {
    is_named_[track.index] = true;
    const auto write_name = [&](const char* what, const std::string& text, const std::string& key = "name") {
      line_ = fmt::format(R"({}{{"ph":"M"{},"name":"{}")", std::exchange(separator, ",\n"), ids_[track.index], what);
      finish(json_text(key) + ":" + json_text(text));
    };
    if (named_ids_.emplace(track.pid, 0).second && !track.process.empty()) {
      write_name("process_name", track.process);
      if (!track.command_line.empty()) write_name("process_labels", track.command_line, "labels");
    }
    const bool is_thread = track.traits().has_call_stacks;
    if (is_thread && named_ids_.emplace(track.pid, track.tid).second) write_name("thread_name", track.name);
  }

  void start(char phase, const ExportTrack& track, Nanos time, const std::string& text) {
    if (!is_named_[track.index]) name(track);
    line_ = std::exchange(separator, ",\n");
    ((line_ += R"({"ph":")") += phase) += R"(","ts":)";
    append_microseconds(line_, time);
    ((line_ += ids_[track.index]) += R"(,"name":)") += text;
  }

  void finish(const std::string& arguments = {}) {
    if (!arguments.empty()) ((line_ += R"(,"args":{)") += arguments) += '}';
    output_.write(line_ += '}');
  }

  const EventWalk& walk_;
  Output& output_;
  Spellings names_;
  std::vector<std::string> ids_;
  std::vector<bool> is_named_;
  std::set<std::pair<uint32_t, uint32_t>> named_ids_;
  std::string line_;
  uint64_t last_id_ = 0;
  bool has_open_zones_ = false;
};

}  // namespace

Status export_trace_events(const ExportJob& job, Output& output) {
  EventWalk walk(job, output);
  const bool is_sampled = std::any_of(walk.tracks().begin(), walk.tracks().end(),
                                      [](const ExportTrack& track) { return track.kind == TrackKind::samples; });
  const double half = is_sampled ? 0.5 : 1;
  output.write(R"({"traceEvents":[)");
  TraceWriter writer(walk, output);
  Status status = walk.run({.is_by_time = false, .to = half}, [&](const ExportStep& step) { writer.write(step); });
  if (!status.ok()) return status;
  writer.write_end();
  output.write("\n]");

  if (writer.has_samples) {
    output.write(",\n\"stackFrames\":{");
    writer.write_stacks();
    output.write("\n},\n\"samples\":[");
    writer.separator = "\n";
    status = walk.run({.is_by_time = false, .part = EventWalk::Part::samples, .from = half},
                      [&](const ExportStep& step) { writer.write_sample(step); });
    if (!status.ok()) return status;
    output.write("\n]");
    job.on_loss("Perfetto does not show the samples of a JSON trace; .pprof and .folded suit them better");
  }
  if (!is_complete(*job.run.capture, *job.run.snapshot)) output.write(fmt::format(",\n\"{}\":true", kIncompleteMember));
  output.write(fmt::format(",\n\"displayTimeUnit\":\"ns\",\"metadata\":{{\"creator\":\"Kymo " KYMO_VERSION
                           "\",\"capture\":{}}}}}\n",
                           json_text(job.title)));
  if (writer.unwritable_values != 0) {
    job.on_loss("JSON has no infinity or NaN, so counters lack " + count_of(writer.unwritable_values, "value"));
  }
  return walk.finish();
}

}  // namespace kymo::formats
