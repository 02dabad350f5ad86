// Imports Trace Event JSON. This file reads the containers: an array of events, an object that has such an array, or
// events one after another. trace_event.hpp translates each event.
#include <fmt/format.h>

#include <atomic>

#include "client/capture/executor/worker.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/streams/decimal.hpp"
#include "client/formats/trace_event/json_samples.hpp"
#include "client/formats/trace_event/v8_profile.hpp"
#include "client/formats/trace_event/words.hpp"

namespace kymo::formats {
namespace {

using State = JsonCursor::State;

constexpr size_t kBatchBytes = size_t{128} << 10U;
constexpr size_t kLongestComment = 4096;
constexpr size_t kBatchEvents = 4096;
constexpr size_t kWaitingBatches = 32;

struct Batch {
  std::string text;
  std::vector<TraceEvent> events;
  size_t count = 0;
};

class Document {
 public:
  Document(Input& input, Builder& builder) : input_(input), builder_(builder) {}

  Status read() {
    for (std::optional<char> next; should_continue() && (next = stream_.peek());) {
      if (next == '[') {
        // The format allows this array to stay open.
        read_array([&] { read_events(); });
      } else if (next == '{') {
        read_outer_object();
      } else if (const size_t size = comment_size(input_.peek(kLongestComment)); size != 0) {
        builder_.position = {"byte", stream_.offset() + 1};
        builder_.remark("a comment was skipped");
        input_.skip(size);
      } else {
        skip_damage(*next == ']' || *next == '}' ? "" : "text that is no JSON was skipped");
      }
    }
    builder_.set_time_tolerance(translator_.time_tolerance());
    if (Status status = samples_.finish(); !status.ok()) return status;
    if (Status status = v8_profiles_.finish(); !status.ok()) return status;
    if (builder_.is_empty() && !first_fault_.empty()) return Error{first_fault_};
    if (builder_.is_empty() && whole_profiles_ != 0)
      return Error{"it is a CPU profile of V8 without any sample that can be read"};
    if (builder_.is_empty() && events_ + sample_count_ == 0)
      return Error{has_list_ ? "its list of events is empty"
                             : "it is JSON, but has no \"traceEvents\" and no list of events"};
    return {};
  }

 private:
  enum class ObjectKind : uint8_t { trace, event, profile };

  [[nodiscard]] bool should_continue() const { return builder_.status().ok() && input_.status().ok(); }

  void report_here(std::string_view what) {
    builder_.position = {"byte", stream_.offset() + 1};
    report(what);
  }

  void report_cut(std::string_view what) {
    builder_.position = {"byte", stream_.offset() + 1};
    builder_.report_cut(what);
    note_fault(what);
  }

  void report(std::string_view what) {
    builder_.report(what);
    note_fault(what);
  }

  void note_fault(std::string_view what) {
    if (first_fault_.empty()) {
      first_fault_ = fmt::format("it has no event that can be read; at {} {}, {}", builder_.position.unit,
                                 fmt::group_digits(builder_.position.number), what);
    }
  }

  /// Skips to the next object and reports `what`; or skips one byte if `what` is empty.
  void skip_damage(std::string_view what) {
    if (!what.empty()) report_here(what);
    if (what.empty()) return stream_.skip_byte();
    for (std::string_view text; !(text = input_.peek()).empty();) {
      const size_t size = std::min(text.find('{'), text.size());
      input_.skip(size);
      if (size < text.size()) return;
    }
  }

  /// Returns whether the object was whole.
  bool check(State state) {
    if (state == State::cut) report_cut("the file ends in the middle of an event, which was skipped");
    if (state == State::damaged) skip_damage("an event that is not valid JSON was skipped");
    is_cut_ |= state == State::cut;
    return state == State::closed;
  }

  /// Returns false if the input ends first.
  template <typename ReadObject>
  bool read_array(ReadObject read_object) {
    stream_.skip_byte();
    for (std::optional<char> next; should_continue() && (next = stream_.peek());) {
      if (next == '{') {
        read_object();
      } else if (next == ']') {
        stream_.skip_byte();
        return true;
      } else if (next == '[') {
        // A tracer that opened its file a second time.
        stream_.skip_byte();
      } else {
        report_here("something that is no event was skipped");
        stream_.skip_value();
      }
    }
    return false;
  }

  /// Reads an object. `read_member(key, first_byte)` must consume each value. Returns false if the input ends first.
  template <typename ReadMember>
  bool read_members(ReadMember read_member) {
    stream_.skip_byte();
    for (std::optional<char> next; should_continue() && (next = stream_.peek());) {
      if (next == '}') {
        stream_.skip_byte();
        return true;
      }
      const std::optional<std::string> key = stream_.take_key();
      if (!key) {
        if (stream_.peek()) skip_damage("text that is no JSON was skipped");
        return true;
      }
      if (const std::optional<char> first = stream_.peek()) read_member(*key, *first);
    }
    return false;
  }

  bool take_event() {
    return check(stream_.take_object([&](JsonCursor& members) { event_.read(members); }));
  }

  /// Parses the whole events in the next `bytes` of the input into the batch.
  void fill(Batch& batch, size_t bytes) {
    const std::string_view text = input_.peek(bytes).substr(0, bytes);
    batch.text.assign(text).append(kRoomPastEnd, '\0');
    std::string_view rest(batch.text.data(), text.size());
    for (batch.count = 0; rest.starts_with('{') && batch.count < kBatchEvents; ++batch.count) {
      if (batch.count == batch.events.size()) batch.events.emplace_back();
      JsonCursor members(rest);
      batch.events[batch.count].read(members);
      if (members.state() != State::closed) break;
      const char* next = members.position();
      while (json::is(*next, json::kSpace | json::kComma)) ++next;
      rest.remove_prefix(static_cast<size_t>(next - rest.data()));
    }
    input_.skip(text.size() - rest.size());
  }

  /// In a list, reads events for as long as they are well formed. This thread finds the events' members, while the
  /// worker feeds them to the builder, so the import uses two cores.
  void read_events(bool is_list = true) {
    // The batches start small, so that a file with much damage is not copied over and over.
    for (size_t bytes = kBatchBytes / 256; is_list && !has_failed_; bytes = std::min(2 * bytes, kBatchBytes)) {
      Batch& batch = batches_[next_batch_ % batches_.size()];
      fill(batch, bytes);
      if (batch.count == 0) break;
      ++next_batch_;
      worker_.post([this, &batch] {
        for (const TraceEvent& event : std::span(batch.events).first(batch.count)) translate(event);
        has_failed_ = !builder_.status().ok();
      });
    }
    worker_.wait();
    if (!input_.peek().starts_with('{')) return;
    take_event() ? translate(event_) : static_cast<void>(++events_);
  }

  void translate(const TraceEvent& event) {
    ++events_;
    builder_.position = {"event", events_};
    if (!event.phase || event.phase.text.empty()) {
      // Some tracers end their list with {}, to do without a last comma.
      if (event.name || event.time) report("an event without a phase was skipped");
      return;
    }
    const char phase = event.phase.text[0];
    if (phase == 'M') return translator_.take_metadata(event);
    const std::optional<Nanos> time = time_of(event.time);
    if (!time) return report("an event whose time is missing, no number or out of range was skipped");
    if (phase == 'P' && event.frame) return samples_.take_sample(event);
    if (phase == 'P' || (event.name.text == "CpuProfile" && event.arguments["data"]["cpuProfile"])) {
      const std::string key =
          phase == 'P' ? fmt::format("{} {}", id_of(event.pid), id_of(event.id)) : std::to_string(events_);
      return v8_profiles_.take_piece(key, event.thread(builder_), *time, event.arguments["data"]);
    }
    translator_.take(event, phase, *time);
  }

  void read_sample() {
    if (!take_event()) return;
    builder_.position = {"sample", ++sample_count_};
    samples_.take_sample(event_);
  }

  /// Fuchsia has the names of its processes and threads here.
  void read_system_event() {
    if (!take_event()) return;
    if (event_.phase.text == "p") return builder_.name_process(event_.thread(builder_), event_.name.plain());
    if (event_.phase.text == "t") return builder_.name_thread(event_.thread(builder_), event_.name.plain());
    report_here("an event of the kernel in \"systemTraceEvents\" was skipped");
  }

  void read_frames() {
    read_members([&](const std::string& id, char first) {
      JsonValue frame;
      if (first != '{') stream_.skip_value();
      if (first == '{' && check(stream_.take_object(frame))) samples_.take_frame(id, frame);
    });
  }

  void read_member(const std::string& key, char first) {
    if (key == "traceEvents" && first == '[') {
      has_list_ = true;
      read_array([&] { read_events(); });
    } else if (key == "samples" && first == '[') {
      read_array([&] { read_sample(); });
    } else if (key == "stackFrames" && first == '{') {
      read_frames();
    } else if ((key == "profile" || key == "cpuProfile") && first == '{' && kind_of_object() == ObjectKind::profile) {
      // As the inspector's Profiler.stop returns it.
      read_profile();
    } else if (key == kIncompleteMember) {
      report_cut("the capture that this file was exported from was not complete");
      stream_.skip_value();
    } else if (key == "beginningOfTime" && first >= '1' && first <= '9') {
      // Clang's: microseconds since 1970.
      const std::string_view text = input_.peek(32).substr(0, 32);
      builder_.set_origin(read_decimal(text.substr(0, text.find_first_of(", \t\r\n}")), 3).value_or(0));
      stream_.skip_value();
    } else if (key == "systemTraceEvents" && first == '{') {
      read_members([&](const std::string& inner, char start) {
        inner == "events" && start == '[' ? read_array([&] { read_system_event(); }) : stream_.skip_value();
      });
    } else {
      const uint64_t start = stream_.offset();
      builder_.position = {"byte", start + 1};
      stream_.skip_value();
      constexpr uint64_t kEmptyValue = 4;
      if (key == "systemTraceEvents" && stream_.offset() - start > kEmptyValue)
        builder_.report("the kernel's ftrace text in \"systemTraceEvents\" was skipped");
      if (key == "systemTraceEvents" || key == "displayTimeUnit") return;
      constexpr size_t kMostNamed = 10;
      constexpr size_t kLongestName = 40;
      builder_.remark(++other_members_ <= kMostNamed ? fmt::format("the file's \"{}\" holds no events, and was skipped",
                                                                   key.substr(0, kLongestName))
                                                     : "a further part of the file that holds no events was skipped");
    }
  }

  /// Classifies the next object by its first members.
  ObjectKind kind_of_object() {
    constexpr size_t kBytesToDetect = size_t{16} << 10U;
    const std::string_view head = input_.peek(kBytesToDetect);
    JsonCursor members(head);
    for (JsonValue key, value; members.next_key(key) && key.text != "traceEvents";) {
      if (key.text == "ph") return ObjectKind::event;
      if (is_v8_profile_member(key.text, head.substr(static_cast<size_t>(members.position() - head.data()))))
        return ObjectKind::profile;
      if (!members.next_element(value)) break;
    }
    return ObjectKind::trace;
  }

  void read_profile() {
    JsonValue profile;
    if (check(stream_.take_object(profile)))
      v8_profiles_.take_piece(fmt::format("file {}", ++whole_profiles_), builder_.thread({}, {}), 0, profile);
  }

  void read_outer_object() {
    const ObjectKind kind = kind_of_object();
    if (kind == ObjectKind::event) return read_events(false);
    if (kind == ObjectKind::profile) return read_profile();
    const bool is_closed = read_members([&](const std::string& name, char first) { read_member(name, first); });
    if (!is_closed && !is_cut_) report_cut("the file ends before its outer object does, so events may be missing");
  }

  Input& input_;
  Builder& builder_;
  JsonStream stream_{input_};
  TraceEventTranslator translator_{builder_};
  JsonSamples samples_{builder_};
  V8Profiles v8_profiles_{builder_};
  TraceEvent event_;
  uint64_t events_ = 0;
  uint64_t sample_count_ = 0;
  size_t whole_profiles_ = 0;
  size_t other_members_ = 0;
  bool is_cut_ = false;
  bool has_list_ = false;
  std::string first_fault_;
  std::array<Batch, kWaitingBatches + 1> batches_;
  size_t next_batch_ = 0;
  std::atomic<bool> has_failed_ = false;
  Worker worker_{kWaitingBatches};
};

}  // namespace

bool looks_like_trace_events(std::string_view head) {
  constexpr std::string_view kSpaces = " \t\r\n";
  size_t first = head.find_first_not_of(kSpaces);
  while (first != std::string_view::npos && comment_size(head.substr(first)) != 0)
    first = head.find_first_not_of(kSpaces, first + comment_size(head.substr(first)));
  if (first == std::string_view::npos || (head[first] != '[' && head[first] != '{')) return false;
  // A folded stack may start with [unknown] or {closure}.
  const size_t second = head.find_first_not_of(" \t\r\n,", first + 1);
  if (second == std::string_view::npos) return true;
  return std::string_view(head[first] == '[' ? "{]" : "\"}").find(head[second]) != std::string_view::npos;
}

Status import_trace_events(Input& input, Builder& builder) {
  return Document(input, builder).read();
}

}  // namespace kymo::formats
