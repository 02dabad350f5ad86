// Exports a scope's events as XML. docs/kymo.xsd is the schema.
#include <fmt/core.h>

#include <cmath>

#include "client/formats/streams/entities.hpp"
#include "client/formats/streams/escapes.hpp"
#include "client/formats/walk/event_exporters.hpp"
#include "client/formats/walk/event_walk.hpp"

namespace kymo::formats {
namespace {

/// XML cannot hold most control characters even as references, so they become escapes.
std::string xml_text(std::string_view text) {
  return escape_markup(escaped(text));
}

std::string xml_number(const Point& point) {
  if (std::isnan(point.value())) return "NaN";
  if (std::isinf(point.value())) return point.value() > 0 ? "INF" : "-INF";
  return digits_of(point);
}

std::string_view kind_of_track(const ExportTrack& track) {
  if (track.traits().is_gpu) return "gpu";
  if (track.traits().has_call_stacks) return track.traits().has_own_zones ? "thread" : "samples";
  return track.traits().is_exported_as_spans ? "spans" : track.traits().has_values ? "state" : "process";
}

/// Zones are not nested as elements, since parsers refuse deep documents.
class XmlWriter {
 public:
  XmlWriter(const EventWalk& walk, Output& output)
      : walk_(walk), output_(output), names_(walk.dictionary(), xml_text) {}

  void write(const ExportTrack& track) {
    line_ = "    <track";
    add("id", track.index);
    add("kind", kind_of_track(track));
    add("name", xml_text(track.name));
    add("process", xml_text(track.process));
    add("pid", track.pid);
    if (track.traits().has_call_stacks) add("tid", track.tid);
    add_name("event", track.event);
    add_name("unit", track.unit);
    output_.write(line_ += "/>\n");
  }

  void write(const ExportStep& step) {
    using enum ExportStep::Kind;
    if (step.kind == end) return;
    const std::string_view noun = noun_for(step);
    (line_ = "    <") += noun;
    if (step.kind != bookmark) add("track", step.track->index);
    add("start_ns", step.time);
    if (step.kind == begin || step.kind == sample || step.kind == flow || (step.kind == frame && step.length >= 0))
      add("duration_ns", step.length);
    std::string inside;
    switch (step.kind) {
      case begin:
        add(step.track->kind == TrackKind::state ? "value" : "name", names_[step.name]);
        if (step.is_unfinished) add("unfinished", "true");
        if (step.track->traits().has_own_zones) add_depth_and_source(step);
        break;
      case sample:
        add("count", step.count);
        add("weight", step.weight);
        for (const NameId name : walk_.names_in(step.stack))
          ((inside += "<function>") += names_[name]) += "</function>";
        break;
      case counter:
        add("name", names_[step.name]);
        add("value", xml_number(*step.point));
        add_name("unit", step.unit);
        break;
      case frame: add("name", names_[step.name]); break;
      case flow:
        add("name", xml_text(step.text));
        add("to", step.target->index);
        break;
      default: inside = xml_text(step.text);
    }
    for (const ZoneDetail& detail :
         step.kind == begin || step.kind == sample ? step.details : std::span<const ZoneDetail>()) {
      const std::string value = xml_text(spelling_of(detail.value()));
      inside += detail.is_plain() ? fmt::format("<{0}>{1}</{0}>", detail.key, value)
                                  : fmt::format(R"(<attribute key="{}" type="{}">{}</attribute>)", xml_text(detail.key),
                                                name_of_type(detail.type), value);
    }
    output_.write(line_ += inside.empty() ? "/>\n" : fmt::format(">{}</{}>\n", inside, noun));
  }

 private:
  void add(std::string_view attribute, std::string_view value) {
    ((((line_ += ' ') += attribute) += "=\"") += value) += '"';
  }
  void add(std::string_view attribute, int64_t value) { add(attribute, std::to_string(value)); }
  void add_name(std::string_view attribute, NameId name) {
    if (name != 0) add(attribute, names_[name]);
  }

  void add_depth_and_source(const ExportStep& step) {
    const Site& site = walk_.dictionary().site(step.site);
    add("depth", step.depth);
    add_name("file", site.file);
    if (site.line != 0) add("line", site.line);
  }

  const EventWalk& walk_;
  Output& output_;
  Spellings names_;
  std::string line_;
};

}  // namespace

Status export_xml(const ExportJob& job, Output& output) {
  EventWalk walk(job, output);
  XmlWriter writer(walk, output);
  output.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
  output.write(fmt::format(R"(<capture version="1" creator="Kymo {}" title="{}"{} from_ns="{}" to_ns="{}">)",
                           KYMO_VERSION, xml_text(job.title),
                           walk.unix_origin() != 0 ? " started=\"" + iso_date(walk.unix_origin()) + "\"" : "",
                           walk.range().from, walk.range().to));
  output.write("\n  <tracks>\n");
  for (const ExportTrack& track : walk.tracks()) writer.write(track);
  output.write("  </tracks>\n  <events>\n");
  Status status = walk.run({}, [&](const ExportStep& step) { writer.write(step); });
  if (!status.ok()) return status;
  output.write("  </events>\n</capture>\n");
  return walk.finish();
}

}  // namespace kymo::formats
