#include "client/formats/trace_event/v8_profile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "client/formats/builder/untimed.hpp"
#include "client/formats/streams/decimal.hpp"
#include "client/formats/trace_event/frame_tree.hpp"
#include "client/formats/trace_event/trace_event.hpp"

namespace kymo::formats {
namespace {

using Kind = JsonValue::Kind;

constexpr Nanos kDefaultInterval = kMillisecond;  // V8's own

/// Gives each sample the time since the sample before it. V8 writes samples a little out of order, so they are sorted
/// first, within a window that bounds the memory.
class SampleWeigher {
 public:
  SampleWeigher(Builder& builder, Builder::Thread thread)
      : builder_(builder), thread_(thread), event_(builder.event("wall-clock", "ns")) {}

  void add(Nanos time, Builder::Stack stack) {
    constexpr size_t kWindow = 65'536;
    samples_.push_back({time, stack});
    if (samples_.size() == 2 * kWindow) write(kWindow);
  }

  /// Writes all samples so far. The next one is the first since the profiler started, at `start` if that is known.
  void restart(std::optional<Nanos> start) {
    write(samples_.size());
    start_ = start;
    previous_.reset();
  }

 private:
  struct Sample {
    Nanos time;
    Builder::Stack stack;
  };

  [[nodiscard]] Nanos median_interval() const {
    std::vector<Nanos> intervals;
    for (size_t index = 1; index < samples_.size(); ++index) {
      const Nanos interval = samples_[index].time - samples_[index - 1].time;
      if (interval != 0) intervals.push_back(interval);
    }
    if (intervals.empty()) return kDefaultInterval;
    const auto middle = intervals.begin() + (std::ssize(intervals) - 1) / 2;
    std::nth_element(intervals.begin(), middle, intervals.end());
    return *middle;
  }

  void write(size_t count) {
    std::stable_sort(samples_.begin(), samples_.end(),
                     [](const Sample& left, const Sample& right) { return left.time < right.time; });
    const Nanos usual = median_interval();
    for (const Sample& sample : std::span(samples_).first(count)) {
      Nanos weight = usual;
      if (!previous_) {
        // The time before the first sample is mostly the profiler's own start.
        if (start_ && sample.time > *start_) weight = std::min(weight, sample.time - *start_);
      } else if (const Nanos interval = sample.time - *previous_; is_gap(interval, usual)) {
        builder_.sample(thread_, event_, builder_.stack(Builder::Stack::empty, builder_.name("[unsampled]")),
                        *previous_ + usual, interval - usual, interval - usual, 0);
      } else {
        weight = std::max<Nanos>(interval, 0);
      }
      builder_.sample(thread_, event_, sample.stack, sample.time, 0, weight);
      previous_ = std::max(previous_.value_or(kStartOfTime), sample.time);
    }
    samples_.erase(samples_.begin(), samples_.begin() + static_cast<ptrdiff_t>(count));
  }

  /// Whether sampling had stopped, as it does at a breakpoint, so that the next sample says nothing about that time.
  static bool is_gap(Nanos interval, Nanos usual) { return interval > 100 * kMillisecond && interval / 100 > usual; }

  Builder& builder_;
  Builder::Thread thread_;
  Builder::Event event_;
  std::vector<Sample> samples_;
  std::optional<Nanos> start_;
  std::optional<Nanos> previous_;
};

/// A node of the call tree. Profiles before 2016 have the members of its "callFrame" in the node itself.
struct Node {
  JsonValue id, parent, hits, name, url, script, line, column;
  bool has_call_frame = false;
  std::vector<uint32_t> children;

  void take(std::string_view key, const JsonValue& value) {
    if (key == "id") id = value;
    if (key == "parent") parent = value;
    if (key == "hitCount") hits = value;
    if (key == "functionName") name = value;
    if (key == "url") url = value;
    if (key == "scriptId") script = value;
    if (key == "lineNumber") line = value;
    if (key == "columnNumber") column = value;
    if (key != "callFrame") return;
    has_call_frame = true;
    name = value["functionName"];
    url = value["url"];
    script = value["scriptId"];
    line = value["lineNumber"];
    column = value["columnNumber"];
  }

  /// A line or a column, from 1; or 0. Only a "callFrame" counts them from 0.
  [[nodiscard]] uint32_t position(const JsonValue& value) const {
    const std::optional<int64_t> number = read_whole(value.text);
    return number && *number >= 0 && *number < INT32_MAX ? static_cast<uint32_t>(*number) + (has_call_frame ? 1 : 0)
                                                         : 0;
  }
};

const char* skip_gap(const char* next) {
  while (json::is(*next, json::kSpace | json::kComma)) ++next;
  return next;
}

/// Reads the pieces of one profile, in order of time.
class ProfileReader {
 public:
  ProfileReader(Builder& builder, Builder::Thread thread, Nanos time)
      : builder_(builder), thread_(thread), weigher_(builder, thread), time_(time) {
    weigher_.restart(time);
  }

  Status read(const JsonValue& data, Nanos clock_offset) {
    const JsonValue inner = data["cpuProfile"];
    const JsonValue profile = inner ? inner : data;
    const auto either = [&](std::string_view key) { return data[key] ? data[key] : profile[key]; };
    const JsonValue head = profile["head"];
    // Profiles with a "head" have their start and end in seconds.
    const auto limit_of = [&](const JsonValue& value) {
      const std::optional<Nanos> time = head ? read_decimal(value.text, 9) : time_of(value);
      return time && is_time(*time) ? time : std::nullopt;
    };
    // Rspack has a "startTime" in its first piece, and later the profile's own, which is on another clock.
    const std::optional<Nanos> start = limit_of(has_start_ ? data["startTime"] : either("startTime"));
    if (start) weigher_.restart(time_ = is_time(*start + clock_offset) ? *start + clock_offset : *start);
    has_start_ |= start.has_value();

    hits_.clear();
    head.kind == Kind::object ? read_nested_nodes(head) : read_nodes(profile["nodes"]);
    const JsonValue samples = profile["samples"];
    const JsonValue deltas = either("timeDeltas");
    const JsonValue times = deltas ? deltas : profile["timestamps"];
    JsonValue first;
    if (times && JsonCursor(samples, Kind::array).next_element(first)) {
      read_samples(samples, times, deltas.kind != Kind::none);
    } else {
      const std::optional<Nanos> end = limit_of(either("endTime"));
      read_untimed_samples(samples, start && end && *end > *start ? *end - *start : 0);
    }
    return frames_.is_past_limit() ? FrameTree::limit_error() : Status();
  }

  void finish() { weigher_.restart(std::nullopt); }

 private:
  Builder::Name name_of(const Node& node) {
    const std::string name = node.name.plain();
    if (name == "(root)") return Builder::Name::none;
    const std::string url = node.url.plain();
    // The numbers are padded so that these texts sort as the functions stand in the source.
    std::string discriminator;
    if (url.empty() && node.position(node.line) != 0) discriminator = fmt::format("script {:>8} ", id_of(node.script));
    if (const uint32_t column = node.position(node.column)) discriminator += fmt::format("column {:>8}", column);
    return builder_.function({.name = name.empty() || name == "(anonymous function)" ? "(anonymous)" : name,
                              .file = url,
                              .line = node.position(node.line),
                              .discriminator = discriminator});
  }

  /// Adds the node to the frame tree, and returns its frame's index.
  uint32_t define(const Node& node) {
    const uint32_t frame = frames_.index_of(node.id ? id_of(node.id) : fmt::format("#{}", ++nodes_without_id_));
    frames_.define(frame, name_of(node));
    if (node.parent) frames_.adopt(frame, frames_.index_of(id_of(node.parent)));
    for (const uint32_t child : node.children) frames_.adopt(child, frame);
    const int64_t hits = read_whole(node.hits.text).value_or(0);
    if (hits > 0 && hits <= UINT32_MAX) hits_.emplace_back(frame, hits);
    return frame;
  }

  void read_nodes(const JsonValue& nodes) {
    JsonCursor elements(nodes, Kind::array);
    for (JsonValue element; !frames_.is_past_limit() && elements.next_element(element);) {
      Node node;
      JsonCursor members(element, Kind::object);
      for (JsonValue key, value; members.next_member(key, value);) {
        node.take(key.text, value);
        JsonCursor children(key.text == "children" ? value : JsonValue(), Kind::array);
        for (JsonValue child; !frames_.is_past_limit() && children.next_element(child);)
          node.children.push_back(frames_.index_of(id_of(child)));
      }
      define(node);
    }
  }

  /// Each node holds its children whole. They are read in one pass and without recursion, since the tree may be deep.
  void read_nested_nodes(const JsonValue& head) {
    constexpr size_t kDeepest = 100'000;
    const char* const end = head.text.data() + head.text.size();
    JsonCursor members(head.text);
    std::vector<Node> path(1);
    while (!frames_.is_past_limit() && path.size() < kDeepest) {
      JsonValue key;
      JsonValue value;
      const char* next = nullptr;  // in a list of children
      if (members.next_key(key)) {
        next = skip_gap(members.position());
        if (key.text != "children" || *next++ != '[') {
          if (!members.next_element(value)) break;
          path.back().take(key.text, value);
          continue;
        }
      } else {
        if (members.state() != JsonCursor::State::closed) break;
        const uint32_t frame = define(path.back());
        path.pop_back();
        if (path.empty()) return;
        path.back().children.push_back(frame);
        next = members.position();
      }
      next = skip_gap(next);
      if (next >= end || (*next != '{' && *next != ']')) break;
      // After the list, the cursor goes on with the members of the node that has it.
      if (*next == '{') path.emplace_back();
      members = JsonCursor({next, static_cast<size_t>(end - next)});
    }
    builder_.report("the rest of a profile's call tree was skipped, since it is damaged or too deep");
  }

  void read_samples(const JsonValue& samples, const JsonValue& times, bool are_deltas) {
    JsonCursor frames(samples, Kind::array);
    JsonCursor steps(times, Kind::array);
    for (JsonValue frame, step; !frames_.is_past_limit() && frames.next_element(frame);) {
      std::optional<Nanos> time = steps.next_element(step) ? time_of(step) : std::nullopt;
      if (time && are_deltas) *time += time_;
      if (!time || !is_time(*time)) {
        builder_.report("a sample without a time or a frame was skipped");
        continue;
      }
      weigher_.add(time_ = *time, frames_.stack_of(frames_.index_of(id_of(frame)), builder_));
    }
  }

  /// A profile may list its samples without times, or only count each node's. They then share `duration` evenly, if
  /// that is not 0.
  void read_untimed_samples(const JsonValue& samples, Nanos duration) {
    std::vector<std::pair<uint32_t, uint32_t>> listed;
    JsonCursor frames(samples, Kind::array);
    for (JsonValue frame; !frames_.is_past_limit() && frames.next_element(frame);)
      listed.emplace_back(frames_.index_of(id_of(frame)), 1);
    const auto& counts = listed.empty() ? hits_ : listed;
    if (counts.empty()) return;
    builder_.remark(kUntimedRemark);
    double total = 0;
    for (const auto& [frame, count] : counts) total += count;
    const double weight = duration != 0 ? static_cast<double>(duration) / total : 1;
    const Builder::Event event = duration != 0 ? builder_.event("wall-clock", "ns") : builder_.event("samples", "");
    for (const auto& [frame, count] : counts) {
      lay_sample(builder_, thread_, event, frames_.stack_of(frame, builder_), time_,
                 duration != 0 ? 1 : kDefaultInterval, std::llround(weight * count), count);
    }
  }

  Builder& builder_;
  Builder::Thread thread_;
  SampleWeigher weigher_;
  FrameTree frames_;
  std::vector<std::pair<uint32_t, uint32_t>> hits_;  // frames of the current piece, and how many samples each has
  size_t nodes_without_id_ = 0;
  Nanos time_;
  bool has_start_ = false;
};

}  // namespace

bool is_v8_profile_member(std::string_view key, std::string_view value) {
  const auto without_spaces = [](std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  };
  value = without_spaces(value);
  if (key == "head") return value.starts_with('{');
  if (!value.starts_with('[')) return false;
  // The samples of a trace are objects, and those of a profile are numbers.
  if (key == "samples") return without_spaces(value.substr(1)).substr(0, 1).find_first_of("0123456789") == 0;
  return key == "nodes" || key == "timeDeltas";
}

void V8Profiles::take_piece(const std::string& key, Builder::Thread thread, Nanos time, const JsonValue& data,
                            Nanos clock_offset) {
  if (data.kind != Kind::object) return builder_.report("a piece of a sampled profile without data was skipped");
  profiles_[key].push_back({time, texts_.size(), data.text.size(), builder_.position, thread, clock_offset});
  texts_.append(data.text);
}

Status V8Profiles::finish() {
  std::string text;
  for (auto& [key, pieces] : profiles_) {
    std::stable_sort(pieces.begin(), pieces.end(),
                     [](const Piece& left, const Piece& right) { return left.time < right.time; });
    // Later pieces come from a thread of V8's own, so all pieces are assigned to the first piece's thread.
    ProfileReader reader(builder_, pieces[0].thread, pieces[0].time);
    for (const Piece& piece : pieces) {
      builder_.position = piece.position;
      text.assign(piece.size + kRoomPastEnd, '\0');
      texts_.read(piece.offset, {text.data(), piece.size});
      if (status_.ok()) status_ = reader.read({{text.data(), piece.size}, Kind::object}, piece.clock_offset);
      if (!status_.ok()) return status_;
    }
    reader.finish();
  }
  return status_;
}

}  // namespace kymo::formats
