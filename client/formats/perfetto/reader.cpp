// Imports Perfetto's protobuf traces. What describes clocks, tracks and symbols may come after the events that need it,
// so it is learnt first, while the packets wait in a backlog.
#include "client/formats/builder/untimed.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/perfetto/ftrace.hpp"
#include "client/formats/perfetto/packets.hpp"
#include "client/formats/perfetto/samples.hpp"
#include "client/formats/perfetto/track_events.hpp"

namespace kymo::formats {
namespace perfetto {
namespace {

/// What to say of a packet's field that Kymo does not read. Null for those that only describe the recording itself.
const char* remark_on(uint64_t field) {
  constexpr uint64_t kOfRecording[] = {3,  8,  10, 13, 33, 34, 35, 36, 41, 42, 45,  48, 49,
                                       51, 58, 67, 69, 72, 79, 87, 89, 90, 98, 124, 126};
  constexpr uint64_t kChromeEvents = 5, kSystemStatistics = 7, kProcessStatistics = 9, kHeapProfile = 37,
                     kAndroidLog = 39, kGpuCounters = 52, kGpuStages = 53, kFrameTimeline = 76;
  if (std::ranges::count(kOfRecording, field) != 0) return nullptr;
  switch (field) {
    case kChromeEvents: return "a packet of Chromium's metadata or old events was skipped";
    case kSystemStatistics:
    case kProcessStatistics: return "a packet of polled statistics was skipped";
    case kHeapProfile: return "a packet of a heap profile was skipped";
    case kAndroidLog: return "a packet of Android's log was skipped";
    case kFrameTimeline: return "a packet of Android's frame timeline was skipped";
    case kGpuCounters:
    case kGpuStages: return "a packet of a GPU's counters or render stages was skipped";
    default: return "a packet of a kind that Kymo does not read was skipped";
  }
}

class TraceReader {
 public:
  explicit TraceReader(Builder& builder) : builder_(builder) {}

  Status read(Input& input) {
    Backlog backlog;
    Status status = read_packets(input, builder_, [&](const Message& each) {
      if (each.number(packet::kMachineId) != 0) return builder_.report("a packet of another machine was skipped");
      if (!tracks_.status().ok()) return;
      each.for_all([&](const ProtobufField& field) { learn(field); });
      backlog.add(each.bytes());
    });
    if (!status.ok()) return status;
    clocks_.relate();
    builder_.position = {"packet", 0};
    const Status replayed = backlog.replay([&](std::string_view bytes) {
      ++builder_.position.number;
      take(Message(bytes));
      return builder_.status().ok() && status_.ok() && tracks_.status().ok();
    });
    for (const Status* each : {&replayed, &tracks_.status(), &std::as_const(status_)}) {
      if (!each->ok()) return *each;
    }
    if (Status finished = events_.finish(); !finished.ok()) return finished;
    return ftrace_.finish();
  }

 private:
  void learn(const ProtobufField& field) {
    const Message message(field.bytes);
    if (field.id == packet::kClockSnapshot) clocks_.learn(message);
    if (field.id == packet::kTrackDescriptor) tracks_.learn_track(message);
    if (field.id == packet::kProcessDescriptor) tracks_.learn_process(message);
    if (field.id == packet::kThreadDescriptor) tracks_.learn_thread(message);
    if (field.id == packet::kProcessTree) tracks_.learn_process_tree(message);
    if (field.id == packet::kModuleSymbols) samples_.learn_symbols(message);
  }

  void count_bytes(size_t size, size_t& of_sequence) {
    constexpr size_t kEntryBytes = 128;
    of_sequence += kEntryBytes + size;
    if ((state_bytes_ += kEntryBytes + size) > size_t{512} << 20U)
      status_ = Error{"its interned data takes more than 512 MiB"};
  }

  /// Returns false if the packet refers to something that was lost.
  bool update_state(const Message& message, Sequence& sequence) {
    uint64_t flags = 0;
    bool follows_loss = false;
    bool is_first = false;
    bool has_state = false;
    message.for_all([&](const ProtobufField& field) {
      if (field.id == packet::kSequenceFlags) flags |= field.number;
      if (field.id == packet::kStateCleared && field.number != 0) flags |= packet::kClearsState;
      follows_loss |= field.id == packet::kPreviousDropped && field.number != 0;
      is_first |= field.id == packet::kFirstOnSequence;
      has_state |= field.id == packet::kDefaults || field.id == packet::kInternedData;
    });
    // The first packet of each writer says that too.
    if (follows_loss && !is_first && sequence.has_begun)
      builder_.report("the tracer lost packets of one of its writers");
    sequence.has_begun = true;
    sequence.has_lost_state |= follows_loss;
    if ((flags & packet::kClearsState) != 0) {
      state_bytes_ -= std::exchange(sequence.state, {}).bytes;
      sequence.has_lost_state = false;
    }
    if (sequence.has_lost_state && (flags & packet::kNeedsState) != 0) return false;
    if (!has_state) return true;
    if (message.has(packet::kDefaults)) {
      sequence.state.defaults = message.text(packet::kDefaults);
      count_bytes(sequence.state.defaults.size(), sequence.state.bytes);
    }
    message.for_each(packet::kInternedData, [&](const Message& data) {
      data.for_all([&](const ProtobufField& entry) {
        if (!status_.ok()) return;
        sequence.state.interned[{entry.id, Message(entry.bytes).number(kIid)}] = entry.bytes;
        count_bytes(entry.bytes.size(), sequence.state.bytes);
      });
    });
    return true;
  }

  void take_thread(const Message& descriptor, Sequence& sequence) {
    sequence.thread =
        tracks_.thread(static_cast<int32_t>(descriptor.number(track::kPid)), descriptor.integer(track::kTid));
    sequence.last_microseconds = descriptor.number(track::kReferenceTime, sequence.last_microseconds);
  }

  void take(const Message& message) {
    Sequence& sequence = sequences_[message.number(packet::kSequenceId)];
    if (sequences_.size() > Builder::kMostThreads) status_ = Error{"it has more than 200,000 writers"};
    if (!update_state(message, sequence)) return builder_.report("a packet that refers to lost ones was skipped");
    // A snapshot's own packet does not advance the clocks that it sets.
    const std::optional<ProtobufField> snapshot = message.find(packet::kClockSnapshot);
    if (snapshot) return clocks_.take(Message(snapshot->bytes), sequence);
    const std::optional<Nanos> time = clocks_.time_of(message, sequence);
    message.for_all([&](const ProtobufField& field) {
      const Message inner(field.bytes);
      switch (field.id) {
        case packet::kTrackEvent: return events_.take(inner, time, sequence);
        case packet::kFtraceEvents: return ftrace_.take(inner);
        case packet::kStreamingProfile: return samples_.take_streamed(inner, clocks_, sequence);
        case packet::kPerfSample:
        case packet::kStackSample:
          if (!time) return builder_.report("a sample without a time was skipped");
          return field.id == packet::kPerfSample ? samples_.take_perf_sample(inner, *time, sequence)
                                                 : samples_.take_stack_sample(inner, *time, sequence);
        case packet::kThreadDescriptor: return take_thread(inner, sequence);
        case packet::kTrackDescriptor:
          if (inner.has(track::kThread) && !sequence.thread) take_thread(inner[track::kThread], sequence);
          return;
        case packet::kProcessDescriptor:
        case packet::kProcessTree:
        case packet::kModuleSymbols:
        case packet::kInternedData:
        case packet::kDefaults: return;
        default:
          if (const char* remark = remark_on(field.id)) builder_.remark(remark);
      }
    });
  }

  Builder& builder_;
  ImportSchedule schedule_{builder_};
  Clocks clocks_{builder_};
  Tracks tracks_{builder_, schedule_};
  TrackEvents events_{builder_, tracks_, clocks_};
  Ftrace ftrace_{builder_, tracks_, clocks_, schedule_};
  Samples samples_{builder_, tracks_};
  std::unordered_map<uint64_t, Sequence> sequences_;
  size_t state_bytes_ = 0;
  Status status_;
};

}  // namespace
}  // namespace perfetto

Status import_perfetto(Input& input, Builder& builder) {
  return perfetto::TraceReader(builder).read(input);
}

}  // namespace kymo::formats
