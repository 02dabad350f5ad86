// Exports a scope's events and samples as a Perfetto trace, which is one sequence of packets.
#include <protozero/pbf_writer.hpp>
#include <set>

#include "client/capture/model/text.hpp"
#include "client/formats/perfetto/fields.hpp"
#include "client/formats/trace_event/words.hpp"
#include "client/formats/walk/event_exporters.hpp"
#include "client/formats/walk/event_walk.hpp"

namespace kymo::formats {
namespace perfetto {
namespace {

using protozero::pbf_writer;

void put_annotation(pbf_writer& event, const Attribute& attribute) {
  pbf_writer out(event, event::kAnnotations);
  out.add_string(annotation::kName, valid_utf8(attribute.key));
  const AttributeValue& value = attribute.value;
  if (value.type == AttributeType::integer) out.add_int64(annotation::kInteger, value.number);
  if (value.type == AttributeType::real) out.add_double(annotation::kReal, value.real());
  if (value.type == AttributeType::boolean) out.add_bool(annotation::kBool, value.number != 0);
  if (value.type == AttributeType::text) out.add_string(annotation::kString, valid_utf8(value.text));
}

class PacketWriter {
 public:
  PacketWriter(const EventWalk& walk, Output& output) : walk_(walk), output_(output), uuids_(walk.tracks().size()) {
    write_packet([&](pbf_writer& out) {
      out.add_uint32(packet::kSequenceFlags, packet::kClearsState);
      out.add_bool(packet::kFirstOnSequence, true);
      pbf_writer clocks(out, packet::kClockSnapshot);
      for (const uint32_t id : {kBootClock, kRealTimeClock}) {
        if (id == kRealTimeClock && walk.unix_origin() <= 0) break;
        pbf_writer clock(clocks, snapshot::kClocks);
        clock.add_uint32(snapshot::kClockId, id);
        clock.add_int64(snapshot::kTimestamp, id == kBootClock ? 0 : walk.unix_origin());
      }
    });
  }

  void write(const ExportStep& step) {
    const ExportTrack& track = *step.track;
    const auto nothing = [](pbf_writer&) {};
    switch (step.kind) {
      case ExportStep::Kind::begin:
      case ExportStep::Kind::end: return write_edge(step);
      case ExportStep::Kind::sample: return write_sample(step);
      case ExportStep::Kind::counter:
        return write_event(event::kCounter, counter_for(step), step.time, {}, {}, [&](pbf_writer& out) {
          step.point->is_real ? out.add_double(event::kRealValue, step.point->value())
                              : out.add_int64(event::kValue, step.point->number);
        });
      case ExportStep::Kind::frame:
        return write_event(event::kInstant, process_for(track), step.time, walk_.text(step.name), kFrameCategory,
                           nothing);
      case ExportStep::Kind::bookmark:
        return write_event(event::kInstant, 0, step.time, step.text, kBookmarkCategory, nothing);
      case ExportStep::Kind::message:
        return write_event(event::kInstant, uuid_for(track), step.time,
                           without_suffix(step.text, step.point->attributes()), {}, [&](pbf_writer& out) {
                             for (std::string_view list = step.point->attributes();
                                  const std::optional<Attribute> each = take_attribute(list);)
                               put_annotation(out, *each);
                           });
      case ExportStep::Kind::flow:
        // An arrow must be tied to events, and the zones at its ends may have been written already.
        ++last_id_;
        write_event(event::kInstant, uuid_for(track), step.time, step.text, kFlowCategory,
                    [&](pbf_writer& out) { out.add_fixed64(event::kFlows, last_id_); });
        return write_event(event::kInstant, uuid_for(*step.target), step.time + step.length, step.text, kFlowCategory,
                           [&](pbf_writer& out) { out.add_fixed64(event::kEndingFlows, last_id_); });
    }
  }

  /// A zone that never ends runs to the trace's last event, so this writes an event at the right time.
  void write_end() {
    if (has_open_zones_)
      write_event(event::kInstant, 0, walk_.range().to, "end of capture", kEndCategory, [](pbf_writer&) {});
  }

 private:
  /// What `write` interns goes into the same packet.
  void write_packet(const std::function<void(pbf_writer&)>& write) {
    std::string bytes;
    {
      pbf_writer trace(bytes);
      pbf_writer out(trace, kPacketOfTrace);
      out.add_uint32(packet::kSequenceId, 1);
      write(out);
      if (!interned_.empty()) out.add_message(packet::kInternedData, std::exchange(interned_, {}));
    }
    output_.write(bytes);
  }

  void intern(uint32_t field, uint64_t iid, const std::function<void(pbf_writer&)>& write) {
    pbf_writer data(interned_);
    pbf_writer entry(data, field);
    entry.add_uint64(kIid, iid);
    write(entry);
  }

  uint64_t intern_text(uint32_t field, std::string_view text) {
    std::map<std::string, uint64_t, std::less<>>& known = texts_[field];
    if (const auto found = known.find(text); found != known.end()) return found->second;
    const uint64_t iid = known.size() + 1;
    known.emplace(text, iid);
    intern(field, iid, [&](pbf_writer& out) { out.add_string(kInternedText, valid_utf8(text)); });
    return iid;
  }

  uint64_t describe(const std::function<void(pbf_writer&)>& write) {
    write_packet([&](pbf_writer& out) {
      pbf_writer descriptor(out, packet::kTrackDescriptor);
      descriptor.add_uint64(track::kUuid, ++last_uuid_);
      write(descriptor);
    });
    return last_uuid_;
  }

  uint64_t process_for(const ExportTrack& of) {
    uint64_t& uuid = threads_[{of.pid, 0}];
    if (uuid != 0) return uuid;
    return uuid = describe([&](pbf_writer& out) {
             pbf_writer process(out, track::kProcess);
             process.add_uint32(track::kPid, of.pid);
             if (!of.command_line.empty()) process.add_string(track::kCommandLine, valid_utf8(of.command_line));
             process.add_string(track::kProcessName, valid_utf8(of.process));
           });
  }

  uint64_t uuid_for(const ExportTrack& of) {
    uint64_t& uuid = uuids_[of.index];
    if (uuid != 0) return uuid;
    const uint64_t process = process_for(of);
    if (of.kind == TrackKind::process) return uuid = process;
    const bool is_thread = of.traits().has_call_stacks && !of.traits().is_gpu;
    if (const auto known = threads_.find({of.pid, of.tid}); is_thread && known != threads_.end())
      return uuid = known->second;
    uuid = describe([&](pbf_writer& out) {
      out.add_uint64(track::kParent, process);
      // Perfetto calls a track without a name after its slices, which suits spans.
      if (!is_thread && (of.traits().has_own_zones || of.kind == TrackKind::state))
        out.add_string(track::kName, valid_utf8(of.name));
      if (!is_thread) return;
      pbf_writer thread(out, track::kThread);
      thread.add_uint32(track::kPid, of.pid);
      thread.add_uint32(track::kTid, of.tid);
      thread.add_string(track::kThreadName, valid_utf8(of.name));
    });
    if (is_thread) threads_[{of.pid, of.tid}] = uuid;
    return uuid;
  }

  uint64_t counter_for(const ExportStep& step) {
    uint64_t& uuid = counters_[{step.track->pid, step.name}];
    if (uuid != 0) return uuid;
    const uint64_t process = process_for(*step.track);
    return uuid = describe([&](pbf_writer& out) {
             out.add_uint64(track::kParent, process);
             out.add_string(track::kName, valid_utf8(walk_.text(step.name)));
             pbf_writer(out, track::kCounter).add_string(track::kUnitName, valid_utf8(walk_.text(step.unit)));
           });
  }

  void write_event(uint32_t type, uint64_t uuid, Nanos time, std::string_view name, std::string_view category,
                   const std::function<void(pbf_writer&)>& write_more) {
    write_packet([&](pbf_writer& packet) {
      packet.add_int64(packet::kTimestamp, time);
      packet.add_uint32(packet::kSequenceFlags, packet::kNeedsState);
      pbf_writer out(packet, packet::kTrackEvent);
      out.add_uint32(event::kType, type);
      out.add_uint64(event::kTrack, uuid);
      // The texts of messages have no end, so they are not kept.
      if (type == event::kBegin) out.add_uint64(event::kNameIid, intern_text(interned::kEventNames, name));
      if (type == event::kInstant) out.add_string(event::kName, valid_utf8(name));
      if (!category.empty()) out.add_uint64(event::kCategoryIids, intern_text(interned::kCategories, category));
      write_more(out);
    });
  }

  void write_edge(const ExportStep& step) {
    const ExportTrack& track = *step.track;
    const bool begins = step.kind == ExportStep::Kind::begin;
    if (!begins && step.is_open_at_end) {
      has_open_zones_ = true;
      return;
    }
    std::string_view category = begins ? std::string_view(walk_.text(category_of(walk_.dictionary().site(step.site))))
                                : step.is_unfinished ? kUnfinishedCategory
                                                     : "";
    if (begins && track.traits().is_gpu) category = walk_.text(track.unit) == kGpuUnit ? kGpuCategory : kDeviceCategory;
    if (track.kind == TrackKind::state) category = kStateCategory;
    write_event(begins ? event::kBegin : event::kEnd, uuid_for(track), step.time, walk_.text(step.name), category,
                [&](pbf_writer& out) {
                  for (const ZoneDetail& detail : step.details) put_annotation(out, {detail.key, detail.value()});
                });
  }

  /// A stack's iid is its number in the walk, and a frame's is that of its function's name.
  void intern_stack(uint32_t number) {
    if (number >= has_stacks_.size()) has_stacks_.resize(size_t{number} + 1);
    if (has_stacks_[number]) return;
    has_stacks_[number] = true;
    if (texts_[interned::kFunctionNames].empty()) intern(interned::kMappings, 1, [](pbf_writer&) {});
    std::vector<uint64_t> frames;
    for (const NameId name : walk_.names_in(number)) {
      const size_t known = texts_[interned::kFunctionNames].size();
      const uint64_t iid = frames.emplace_back(intern_text(interned::kFunctionNames, walk_.text(name)));
      if (iid <= known) continue;
      intern(interned::kFrames, iid, [&](pbf_writer& out) {
        out.add_uint64(stack::kFunction, iid);
        out.add_uint64(stack::kMapping, 1);
        out.add_uint64(stack::kAddress, iid);
      });
    }
    intern(interned::kCallstacks, number, [&](pbf_writer& out) {
      for (const uint64_t frame : frames) out.add_uint64(stack::kFrameIds, frame);
    });
  }

  void write_sample(const ExportStep& step) {
    const ExportTrack& track = *step.track;
    uuid_for(track);
    write_packet([&](pbf_writer& packet) {
      packet.add_int64(packet::kTimestamp, step.time);
      packet.add_uint32(packet::kSequenceFlags, packet::kNeedsState);
      intern_stack(step.stack);
      constexpr std::array<uint64_t, 2> kFollowers{1, 2};
      if (events_.empty()) {
        intern(interned::kCounterDescriptors, kFollowers[0],
               [](pbf_writer& out) { out.add_string(stack::kName, std::string(kSampleCountName)); });
        intern(interned::kCounterDescriptors, kFollowers[1],
               [](pbf_writer& out) { out.add_string(stack::kName, std::string(kSampleLengthName)); });
      }
      const uint64_t counter = uint64_t{track.event} + kFollowers.size() + 1;
      if (events_.insert(track.event).second) {
        intern(interned::kCounterDescriptors, counter, [&](pbf_writer& out) {
          out.add_string(stack::kName, valid_utf8(walk_.text(track.event)));
          const std::string& unit = walk_.text(track.unit);
          if (unit == "ns" || unit == "bytes")
            out.add_uint32(stack::kUnit, unit == "ns" ? stack::kNanoseconds : stack::kBytes);
        });
      }
      pbf_writer out(packet, packet::kStackSample);
      out.add_uint32(stack::kCallstack, step.stack);
      out.add_uint64(stack::kCounterIid, counter);
      out.add_int64(stack::kWeight, step.weight);
      const std::array<int64_t, 2> amounts{step.count, step.length};
      out.add_packed_uint64(stack::kFollowerIids, kFollowers.begin(), kFollowers.end());
      out.add_packed_int64(stack::kFollowerWeights, amounts.begin(), amounts.end());
      pbf_writer task(out, stack::kTask);
      task.add_uint32(stack::kPid, track.pid);
      task.add_uint32(stack::kTid, track.tid);
    });
  }

  const EventWalk& walk_;
  Output& output_;
  std::vector<uint64_t> uuids_;                                // by track; 0 until it has been described
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> threads_;  // by pid and tid, which is 0 for a process
  std::map<std::pair<uint32_t, NameId>, uint64_t> counters_;
  std::map<uint32_t, std::map<std::string, uint64_t, std::less<>>> texts_;  // iids, by field
  std::vector<bool> has_stacks_;
  std::set<NameId> events_;
  std::string interned_;  // for the packet that is being written
  uint64_t last_uuid_ = 0;
  uint64_t last_id_ = 0;
  bool has_open_zones_ = false;
};

}  // namespace
}  // namespace perfetto

Status export_perfetto(const ExportJob& job, Output& output) {
  EventWalk walk(job, output);
  perfetto::PacketWriter writer(walk, output);
  Status status = walk.run({.is_by_time = false}, [&](const ExportStep& step) { writer.write(step); });
  if (!status.ok()) return status;
  writer.write_end();
  return walk.finish();
}

}  // namespace kymo::formats
