// Exports a scope's events as BTF, the Best Trace Format.

#include <fmt/core.h>

#include <map>
#include <set>

#include "client/formats/streams/escapes.hpp"
#include "client/formats/walk/event_exporters.hpp"
#include "client/formats/walk/event_walk.hpp"

namespace kymo::formats {
namespace {

/// BTF has no quoting, and readers trim spaces and quotes off a field.
std::string field_of(std::string_view text) {
  std::string field = escaped(text, ",\"");
  if (field.ends_with(' ')) field.replace(field.size() - 1, 1, escape_of(' '));
  if (field.starts_with(' ')) field.replace(0, 1, escape_of(' '));
  return field;
}

/// A name may be of one type only, so a runnable's must not start as those of other entities do.
std::string runnable_of(std::string_view name) {
  std::string field = field_of(name.empty() ? "[no name]" : name);
  for (const std::string_view prefix : {"TASK_", "Core_", "SIG_", "STI_"}) {
    if (field.starts_with(prefix)) field.replace(0, 1, escape_of(field[0]));
  }
  return field;
}

/// Each track is a task that runs without a break, on a core of its own. A comment before an entity's first event says
/// what it was in the capture.
class BtfWriter {
 public:
  BtfWriter(const EventWalk& walk, Output& output)
      : walk_(walk), output_(output), runnables_(walk.dictionary(), runnable_of), tasks_(walk.tracks().size()) {}

  void write(const ExportStep& step) {
    const ExportTrack& track = *step.track;
    time_ = step.time;
    switch (step.kind) {
      case ExportStep::Kind::begin:
      case ExportStep::Kind::end:
        if (track.kind != TrackKind::state) return write_runnable(step);
        if (step.kind == ExportStep::Kind::begin) write_signal(step, track.name, field_of(walk_.text(step.name)));
        return;
      case ExportStep::Kind::counter: return write_signal(step, walk_.text(step.name), digits_of(*step.point));
      case ExportStep::Kind::frame: return write_stimulus(step, walk_.text(step.name));
      case ExportStep::Kind::message: return write_stimulus(step, track.name);
      case ExportStep::Kind::bookmark: return write_stimulus(step, "bookmark");
      default: has_flows = true;
    }
  }

  void finish() {
    time_ = std::max(time_, walk_.range().to);
    for (const Task& task : tasks_) {
      if (!task.name.empty()) put(task.core, 0, "T", task.name, 0, task.has_unfinished ? "preempt" : "terminate");
    }
  }

  bool has_flows = false;
  bool has_details = false;

 private:
  struct Task {
    std::string name;
    std::string core;
    std::vector<uint64_t> open;  // the instances of its open runnables
    bool has_unfinished = false;
  };
  struct Entity {
    std::string name;
    uint64_t instances = 0;
  };

  void put(const std::string& source, uint64_t source_instance, std::string_view type, const std::string& target,
           uint64_t instance, std::string_view event, std::string_view note = {}) {
    line_ = std::to_string(time_);
    const auto add = [&](std::string_view field) { (line_ += ',') += field; };
    add(source);
    add(std::to_string(source_instance));
    add(type);
    add(target);
    add(std::to_string(instance));
    add(event);
    if (!note.empty()) add(note);
    output_.write(line_ += '\n');
  }

  std::string declare(const std::string& preferred, std::string_view kind, const ExportTrack& track,
                      std::string_view name, NameId unit = 0) {
    const std::string base = field_of(preferred);
    std::string entity = base;
    for (uint64_t& number = repeats_[base]; !taken_.insert(entity).second;)
      entity = fmt::format("{}_{}", base, ++number + 1);
    output_.write(fmt::format("# entity {},{},{},{},{},{},{}\n", entity, kind, track.pid, track.tid,
                              field_of(track.process), field_of(name), field_of(walk_.text(unit))));
    return entity;
  }

  Task& task_of(const ExportTrack& track) {
    Task& task = tasks_[track.index];
    if (!task.name.empty()) return task;
    const char* kind = track.traits().is_exported_as_spans ? "span" : "zone";
    task.name = declare("TASK_" + track.name, kind, track, track.name);
    task.core = fmt::format("Core_{}", cores_++);
    const std::string stimulus = "STI_" + task.name;
    put(stimulus, 0, "STI", stimulus, 0, "trigger");
    put(stimulus, 0, "T", task.name, 0, "activate");
    put(task.core, 0, "T", task.name, 0, "start");
    return task;
  }

  void write_runnable(const ExportStep& step) {
    Task& task = task_of(*step.track);
    if (step.kind == ExportStep::Kind::begin) {
      has_details |= !step.details.empty();
      task.open.push_back(starts_[step.name]++);
      return put(task.name, 0, "R", runnables_[step.name], task.open.back(), "start");
    }
    task.has_unfinished |= step.is_unfinished;
    put(task.name, 0, "R", runnables_[step.name], task.open.back(), step.is_unfinished ? "suspend" : "terminate",
        step.is_unfinished ? "unfinished" : "");
    task.open.pop_back();
  }

  void write_signal(const ExportStep& step, const std::string& name, const std::string& value) {
    const Task& task = task_of(*step.track);
    Entity& signal = entities_[{step.source, 0}];
    if (signal.name.empty()) signal.name = declare("SIG_" + name, noun_for(step), *step.track, name, step.unit);
    put(task.name, 0, "SIG", signal.name, 0, "write", value);
  }

  void write_stimulus(const ExportStep& step, const std::string& name) {
    Entity& stimulus = entities_[{step.source, step.track->index}];
    const std::string_view kind = noun_for(step);
    if (stimulus.name.empty()) {
      stimulus.name =
          declare(step.kind == ExportStep::Kind::bookmark ? "STI_bookmark" : fmt::format("STI_{}_{}", kind, name), kind,
                  *step.track, name);
    }
    const uint64_t instance = stimulus.instances++;
    put(stimulus.name, instance, "STI", stimulus.name, instance, "trigger", field_of(step.text));
  }

  const EventWalk& walk_;
  Output& output_;
  Spellings runnables_;
  std::vector<Task> tasks_;
  std::map<std::pair<uint32_t, uint32_t>, Entity> entities_;  // by source and track
  std::unordered_map<NameId, uint64_t> starts_;
  std::set<std::string> taken_;
  std::map<std::string, uint64_t> repeats_;
  uint32_t cores_ = 0;
  Nanos time_ = 0;
  std::string line_;
};

}  // namespace

Status export_btf(const ExportJob& job, Output& output) {
  EventWalk walk(job, output);
  output.write("#version 2.2.0\n#creator Kymo " KYMO_VERSION "\n");
  if (walk.unix_origin() != 0) output.write("#creationDate " + iso_date(walk.unix_origin()) + "\n");
  output.write("#timeScale ns\n");
  BtfWriter writer(walk, output);
  Status status = walk.run({.has_samples = false}, [&](const ExportStep& step) { writer.write(step); });
  if (!status.ok()) return status;
  writer.finish();
  if (writer.has_flows) job.on_loss("BTF has no flows, so they are left out");
  if (writer.has_details) job.on_loss("BTF has no place for the texts and numbers of zones, so they are left out");
  if (job.run.scope.event != 0) job.on_loss("BTF has no samples, so their stacks are written as runnables");
  return walk.finish();
}

}  // namespace kymo::formats
