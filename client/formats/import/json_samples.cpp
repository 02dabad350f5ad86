#include "client/formats/import/json_samples.hpp"

#include <algorithm>
#include <cmath>

#include "client/capture/fractions.hpp"
#include "client/formats/import/decimal.hpp"

namespace kymo {
namespace {

using Kind = JsonValue::Kind;

constexpr size_t kMostFrames = 2'000'000;

}  // namespace

uint32_t JsonSamples::Frames::place_of(std::string_view id) {
  constexpr size_t kLongestId = 64;
  const auto [entry, is_new] = places_.try_emplace(std::string(id.substr(0, kLongestId)), frames_.size());
  if (is_new) frames_.emplace_back();
  return entry->second;
}

Builder::Stack JsonSamples::Frames::stack_of(uint32_t place, Builder& builder) {
  std::vector<uint32_t> path;
  for (; place != kNowhere && !frames_[place].stack; place = frames_[place].parent) {
    frames_[place].stack = Builder::Stack::empty;  // which ends a circle
    path.push_back(place);
  }
  if (std::find(path.begin(), path.end(), place) != path.end())
    builder.report("a frame that is its own caller was made outermost");
  Builder::Stack stack = place != kNowhere ? *frames_[place].stack : Builder::Stack::empty;
  for (; !path.empty(); path.pop_back()) {
    Frame& frame = frames_[path.back()];
    if (!frame.name) builder.report("a frame that is not defined is shown as [unknown]");
    if (frame.name != Builder::Name::none) stack = builder.stack(stack, frame.name.value_or(builder.name("[unknown]")));
    frame.stack = stack;
  }
  return stack;
}

void JsonSamples::check(const Frames& frames) {
  if (frames.size() > kMostFrames) status_ = Error{"a sampled profile goes past the limit of 2,000,000 frames"};
}

void JsonSamples::take_sample(const TraceEvent& sample) {
  const std::optional<Nanos> time = time_of(sample.time);
  if (!time || !sample.frame) return builder_.report("a sample without a time or a frame was skipped");
  if (!status_.ok()) return;
  const double weight = read_real(sample.weight.text).value_or(1);
  const std::pair kind(sample.name.plain(), sample.unit.plain());
  const auto place = static_cast<uint32_t>(std::find(kinds_.begin(), kinds_.end(), kind) - kinds_.begin());
  if (place == kMostKinds) return builder_.report("a sample past the limit of 64 kinds was skipped");
  if (place == kinds_.size()) kinds_.push_back(kind);
  has_fractions_[place] |= weight != std::floor(weight);
  const Sample kept{
      *time,
      weight,
      builder_.place,
      sample.thread(builder_),
      frames_.place_of(sample.frame.plain()),
      time_of(sample.duration).value_or(0),
      place,
      static_cast<uint32_t>(std::clamp<int64_t>(read_decimal(sample.count.text).value_or(1), 0, UINT32_MAX))};
  samples_.append(as_text(bytes_of(kept)));
  check(frames_);
}

void JsonSamples::take_frame(const std::string& id, const JsonValue& frame) {
  if (!status_.ok()) return;
  const uint32_t place = frames_.place_of(id);
  frames_.define(place, builder_.name_in(frame["category"].plain(), frame["name"].plain()));
  if (const JsonValue parent = frame["parent"]) frames_.adopt(place, frames_.place_of(parent.plain()));
  check(frames_);
}

void JsonSamples::take_v8_piece(const std::string& key, Builder::Thread thread, Nanos time, const JsonValue& data) {
  if (data.kind != Kind::object) return builder_.report("a piece of a sampled profile without data was skipped");
  profiles_[key].push_back({time, texts_.size(), data.text.size(), builder_.place, thread});
  texts_.append(data.text);
}

void JsonSamples::read_nodes(const JsonValue& nodes, Frames& frames) {
  JsonCursor elements(nodes, Kind::array);
  for (JsonValue node; status_.ok() && elements.next_element(node); check(frames)) {
    const uint32_t place = frames.place_of(node["id"].text);
    const JsonValue call = node["callFrame"];
    const std::string name = call["functionName"].plain();
    // V8 counts lines from 0.
    const auto line = std::clamp<int64_t>(read_decimal(call["lineNumber"].text).value_or(-1), -1, INT32_MAX) + 1;
    frames.define(place, name == "(root)" ? Builder::Name::none
                                          : builder_.name(name.empty() ? "(anonymous)" : name, call["url"].plain(),
                                                          static_cast<uint32_t>(line)));
    if (const JsonValue parent = node["parent"]) frames.adopt(place, frames.place_of(parent.text));
    JsonCursor children(node["children"], Kind::array);
    for (JsonValue child; frames.size() <= kMostFrames && children.next_element(child);)
      frames.adopt(frames.place_of(child.text), place);
  }
}

/// A sample weighs the time since the one before it. The pieces come from a thread of V8's own, so all belong to the
/// first one's.
void JsonSamples::read_profile(std::vector<Piece>& pieces) {
  std::stable_sort(pieces.begin(), pieces.end(),
                   [](const Piece& left, const Piece& right) { return left.time < right.time; });
  const Builder::Event event = builder_.event("wall-clock", "ns");
  Frames frames;
  Nanos time = pieces[0].time;
  Nanos latest = time;
  bool has_start = false;
  std::string text;
  for (const Piece& piece : pieces) {
    builder_.place = piece.place;
    text.assign(piece.size + kRoomPastEnd, '\0');
    texts_.read(piece.offset, {text.data(), piece.size});
    if (!status_.ok()) return;
    const JsonValue data{{text.data(), piece.size}, Kind::object};
    const JsonValue inner = data["cpuProfile"];
    const JsonValue profile = inner ? inner : data;
    const auto either = [&](std::string_view key) { return data[key] ? data[key] : profile[key]; };
    // Rspack has one in its first piece, and later the profile's own, which is on another clock.
    const std::optional<Nanos> start = time_of(has_start ? data["startTime"] : either("startTime"));
    if (start) latest = time = *start;
    has_start |= start.has_value();
    read_nodes(profile["nodes"], frames);
    JsonCursor samples(profile["samples"], Kind::array);
    JsonCursor steps(either("timeDeltas"), Kind::array);
    for (JsonValue sample, step; status_.ok() && samples.next_element(sample); check(frames)) {
      const std::optional<Nanos> length = steps.next_element(step) ? time_of(step) : std::nullopt;
      if (!length || !is_time(time + *length)) {
        builder_.report("a sample without a time or a frame was skipped");
        continue;
      }
      time += *length;
      builder_.sample(pieces[0].thread, event, frames.stack_of(frames.place_of(sample.text), builder_), time, 0,
                      std::max<Nanos>(time - latest, 0));
      latest = std::max(latest, time);
    }
  }
}

Status JsonSamples::finish() {
  constexpr double kGreatestWeight = 1e18;
  TapeReader reader(samples_, size_t{256} << 10U);
  for (uint64_t offset = 0; offset < samples_.size(); offset += sizeof(Sample)) {
    const auto sample = load<Sample>(as_bytes(reader.read(offset, sizeof(Sample))).data());
    if (!status_.ok()) break;
    builder_.place = sample.place;
    const bool has_fractions = has_fractions_[sample.kind];
    const double weight = std::clamp(sample.weight * (has_fractions ? static_cast<double>(parts_in(kMillionths)) : 1),
                                     -1.0, kGreatestWeight);
    const auto& [name, unit] = kinds_[sample.kind];
    builder_.sample(sample.thread, builder_.event(name, has_fractions ? kMillionths : unit),
                    frames_.stack_of(sample.frame, builder_), sample.time, sample.length, std::llround(weight),
                    sample.count);
  }
  for (auto& [key, pieces] : profiles_) read_profile(pieces);
  return status_;
}

}  // namespace kymo
