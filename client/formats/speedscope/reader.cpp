// Imports speedscope's JSON: a table of frames, and profiles that are lists of samples or of begins and ends.
#include "client/formats/builder/untimed.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/trace_event/json_document.hpp"

namespace kymo::formats {
namespace {

class SpeedscopeReader {
 public:
  explicit SpeedscopeReader(Builder& builder) : builder_(builder) {}

  void read_frames(const JsonValue& frames) {
    JsonElements list(frames);
    for (JsonValue frame; list.next(frame) && builder_.status().ok();) {
      if (frames_.size() == Builder::kMostStacks)
        return builder_.report("the frames past the limit of 16,000,000 were skipped");
      const auto line = static_cast<uint32_t>(index_in(frame["line"], UINT32_MAX).value_or(0));
      frames_.push_back(builder_.function(
          {.name = frame["name"].plain(), .file = frame["file"].plain(), .line = line, .is_line_of_sample = true}));
    }
  }

  void read_profile(const JsonMembers& profile) {
    thread_ = builder_.thread({}, std::to_string(kFirstMadeUpId + ++profile_count_));
    builder_.name_thread(thread_, profile["name"] ? profile["name"].plain() : "profile");
    const std::string_view unit = profile["unit"].text;
    constexpr std::string_view kTimeUnits[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    const auto* time_unit = std::ranges::find(kTimeUnits, unit);
    is_time_ = time_unit != std::end(kTimeUnits);
    shift_ = is_time_ ? 3 * static_cast<int>(time_unit - kTimeUnits) : 0;
    event_ = is_time_          ? builder_.event("time", "ns")
             : unit == "bytes" ? builder_.event("bytes", "bytes")
                               : builder_.event("samples", "");
    const int64_t start = read_decimal(profile["startValue"].text, shift_).value_or(0);
    clock_ = is_time_ && is_time(start) ? start : 0;
    if (!is_time_ && std::exchange(is_first_untimed_, false)) builder_.remark(kUntimedRemark);
    scale_ = is_time_ ? 1 : nanos_per_weight(read_decimal(profile["endValue"].text).value_or(0));
    if (profile["type"].text == "sampled") {
      read_samples(profile);
    } else if (profile["type"].text == "evented") {
      read_events(profile);
    } else {
      builder_.report("a profile that is neither sampled nor evented was skipped");
    }
  }

 private:
  Builder::Name frame_for(const JsonValue& index) {
    if (const std::optional<size_t> known = index_in(index, frames_.size())) return frames_[*known];
    builder_.report("a frame that is not in the table is called [unknown]");
    return builder_.name("[unknown]");
  }

  void read_samples(const JsonMembers& profile) {
    JsonElements samples(profile["samples"]);
    JsonElements weights(profile["weights"]);
    for (JsonValue sample; samples.next(sample) && builder_.status().ok(); ++builder_.position.number) {
      const JsonValue given = weights.next();
      const int64_t weight = read_decimal(given.text, shift_).value_or(-1);
      if (weight < 0 || weight > Builder::kMostWeight) {
        builder_.report("a sample whose weight is missing or out of range was skipped");
        continue;
      }
      if (!is_time_ && !read_whole(given.text)) builder_.report("a weight was rounded to a whole number");
      Builder::Stack stack = Builder::Stack::empty;
      JsonElements frames(sample);
      for (JsonValue frame; frames.next(frame);) stack = builder_.stack(stack, frame_for(frame));
      if (stack == Builder::Stack::empty) stack = builder_.stack(stack, builder_.name(kNoStackName));
      lay_sample(builder_, thread_, event_, stack, clock_, scale_, weight);
    }
  }

  /// Events that are placed by something other than time, such as bytes, become samples with that weight.
  void read_events(const JsonMembers& profile) {
    std::vector<Builder::Stack> open;
    std::vector<Builder::Name> open_frames;
    int64_t last = 0;
    JsonElements events(profile["events"]);
    for (JsonValue event; events.next(event) && builder_.status().ok(); ++builder_.position.number) {
      const std::optional<int64_t> at = read_decimal(event["at"].text, shift_);
      const std::string_view type = event["type"].text;
      if (!at || !is_time(*at) || (type != "O" && type != "C")) {
        builder_.report("an event without a place, or that neither opens nor closes a frame, was skipped");
        continue;
      }
      const Builder::Name frame = frame_for(event["frame"]);
      if (is_time_) {
        type == "O" ? builder_.begin(thread_, frame, *at) : builder_.end(thread_, frame, *at);
        continue;
      }
      if (!open.empty() && *at > last) lay_sample(builder_, thread_, event_, open.back(), clock_, scale_, *at - last);
      last = *at;
      if (type == "O") {
        open.push_back(builder_.stack(open.empty() ? Builder::Stack::empty : open.back(), frame));
        open_frames.push_back(frame);
      } else if (open.empty()) {
        builder_.report("an event that closes no frame was skipped");
      } else {
        if (open_frames.back() != frame)
          builder_.report("an event that closes another frame than the innermost closed that one");
        open.pop_back();
        open_frames.pop_back();
      }
    }
    if (!open.empty()) builder_.report("a frame that is never closed ends with the last event");
  }

  Builder& builder_;
  std::vector<Builder::Name> frames_;
  uint64_t profile_count_ = 0;
  bool is_first_untimed_ = true;
  // Of the profile that is being read.
  Builder::Thread thread_{};
  Builder::Event event_{};
  bool is_time_ = false;
  int shift_ = 0;  // the power of ten from its unit to nanoseconds
  double scale_ = 1;
  Nanos clock_ = 0;
};

}  // namespace

bool looks_like_speedscope(std::string_view head) {
  return is_object_with(head, {"speedscope.app/file-format-schema"}) ||
         is_object_with(head, {"\"shared\"", "\"frames\""}) || is_object_with(head, {"\"profiles\"", "\"sampled\""}) ||
         is_object_with(head, {"\"profiles\"", "\"evented\""});
}

Status import_speedscope(Input& input, Builder& builder) {
  return read_json_document(input, [&](const JsonMembers& file, const WholeInput& whole) -> Status {
    if (!file["profiles"] || !file["shared"]["frames"])
      return Error{R"(it looks like speedscope's JSON, but lacks "profiles" or the shared "frames")"};
    builder.position = {"sample or event", 1};
    SpeedscopeReader reader(builder);
    reader.read_frames(file["shared"]["frames"]);
    JsonElements profiles(file["profiles"]);
    for (JsonValue profile; profiles.next(profile) && builder.status().ok(); whole.release())
      reader.read_profile(JsonMembers(profile));
    return builder.status();
  });
}

}  // namespace kymo::formats
