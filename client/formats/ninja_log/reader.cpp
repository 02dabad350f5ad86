// Imports Ninja's .ninja_log. After a heading, each line has a step's start and end in milliseconds since its build
// began, the time of its output file, that file, and a hash of the command, with tabs between them.
#include <fmt/core.h>

#include <climits>
#include <map>
#include <queue>

#include "client/capture/model/attributes.hpp"
#include "client/formats/builder/sorter.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/streams/decimal.hpp"
#include "client/formats/streams/stack_text.hpp"

namespace kymo::formats {
namespace {

constexpr std::string_view kNinjaHeading = "# ninja log v";

/// Ninja appends build after build without a mark, and now and then rewrites the log in no order. Within a build the
/// ends rise, and the files' times tell roughly when it began.
class NinjaBuilds {
 public:
  /// The number of a step's build, from 1. `origin` is when the step says that its build began, or 0.
  uint32_t find(Nanos origin, Nanos end) {
    constexpr Nanos kTolerance = 100 * kMillisecond;
    const Nanos last_end = std::exchange(last_end_, end);
    // A step that leaves its file as it was gives too early an origin. No later build begins before this one's end.
    const bool continues = current_ != 0 && end >= last_end && origin <= origin_ + last_end;
    const auto near = origin != 0 ? by_origin_.lower_bound(origin - kTolerance) : by_origin_.end();
    const bool is_near = near != by_origin_.end() && near->first <= origin + kTolerance;
    if (is_near) current_ = near->second;
    if (!is_near && !continues) {
      current_ = ++count_;
      origin_ = origin;
    }
    origin_ = is_near ? near->first : std::max(origin_, origin);
    if (origin_ != 0 && by_origin_.size() < Builder::kMostThreads) by_origin_.try_emplace(origin_, current_);
    return current_;
  }

 private:
  std::map<Nanos, uint32_t> by_origin_;
  uint32_t count_ = 0;
  uint32_t current_ = 0;
  Nanos origin_ = 0;
  Nanos last_end_ = 0;
};

class NinjaReader {
 public:
  explicit NinjaReader(Builder& builder) : builder_(builder) {}

  void read_line(std::string_view line) {
    if (line.starts_with(kNinjaHeading)) version_ = read_whole(line.substr(kNinjaHeading.size())).value_or(0);
    if (line.empty() || line.starts_with('#')) return;
    std::array<std::string_view, 4> fields;
    for (std::string_view& field : fields) {
      field = line.substr(0, line.find('\t'));
      line.remove_prefix(std::min(field.size() + 1, line.size()));
    }
    const Nanos start = read_decimal(fields[0], 6).value_or(-1);
    const Nanos end = read_decimal(fields[1], 6).value_or(-1);
    if (start < 0 || end < start || !is_time(end) || fields[3].empty() || line.empty())
      return builder_.report("a line that is no step of a build was skipped");
    // A step with several files has a line for each.
    if (step_ && step_->time == start && step_->value == end && command_ == line) {
      if (details_.size() < kMaxTextBytes / 2)
        append_attribute(details_, {"also", AttributeValue::of_text(fields[3].substr(0, kMaxTextBytes / 4))});
      else
        builder_.remark("one of a step's very many files was left out");
      return;
    }
    keep_step();
    command_ = line;
    const std::string_view file = fields[3].substr(fields[3].rfind('/') + 1);
    if (const size_t dot = file.rfind('.'); dot != std::string_view::npos && file.size() <= NAME_MAX)
      append_attribute(details_, {"type", AttributeValue::of_text(file.substr(dot + 1))});
    step_ = ImportEvent{.time = start,
                        .value = end,
                        .thread = builds_.find(origin_of(fields[2], start, end), end),
                        .name = static_cast<uint32_t>(builder_.name(fields[3]))};
  }

  /// Gives each step to the first of its build's jobs that is free.
  Status finish() {
    keep_step();
    struct Jobs {
      std::priority_queue<std::pair<Nanos, uint32_t>, std::vector<std::pair<Nanos, uint32_t>>, std::greater<>> busy;
      std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> free;
    };
    std::map<uint32_t, Jobs> builds;
    for (const ImportEventReader* each = steps_.next(); each != nullptr && builder_.status().ok();
         each = steps_.next()) {
      const ImportEvent& step = each->item;
      auto& [busy, free] = builds[step.thread];
      for (; !busy.empty() && busy.top().first <= step.time; busy.pop()) free.push(busy.top().second);
      const uint32_t job = free.empty() ? static_cast<uint32_t>(busy.size()) + 1 : free.top();
      if (!free.empty()) free.pop();
      busy.emplace(step.value, job);
      const Builder::Thread thread = builder_.thread(fmt::format("build {}", step.thread), fmt::format("job {}", job));
      builder_.rank_process(thread, step.thread);
      builder_.zone(thread, Builder::Name{step.name}, step.time, step.value, each->text);
    }
    if (builds.size() > 1) builder_.remark("the log has several builds, each of which is a process that starts at 0");
    return status_.ok() ? builder_.status() : status_;
  }

 private:
  /// From version 6 on, a file's time is when its step started. Old releases of Ninja wrote seconds, which are too
  /// rough.
  [[nodiscard]] Nanos origin_of(std::string_view file_time, Nanos start, Nanos end) const {
    constexpr Nanos kLeastInNanos = 100'000'000'000;
    const Nanos time = read_whole(file_time).value_or(0);
    return time >= kLeastInNanos && is_time(time) ? std::max<Nanos>(time - (version_ >= 6 ? start : end), 0) : 0;
  }

  void keep_step() {
    if (!step_) return;
    step_->text_size = static_cast<uint16_t>(details_.size());
    steps_.add(*step_, std::exchange(details_, {}));
  }

  Builder& builder_;
  Status status_;
  Sorter steps_{size_t{16} << 20U, status_};  // an event's `thread` is its build
  NinjaBuilds builds_;
  int64_t version_ = 0;
  std::optional<ImportEvent> step_;
  std::string command_;
  std::string details_;
};

}  // namespace

bool looks_like_ninja_log(std::string_view head) {
  return head.starts_with(kNinjaHeading);
}

Status import_ninja_log(Input& input, Builder& builder) {
  NinjaReader reader(builder);
  while (const std::optional<std::string_view> line = input.next_line()) {
    builder.position = {"line", input.line()};
    reader.read_line(stack_text::without_end_blanks(*line));
    if (!builder.status().ok()) return builder.status();
  }
  return input.status().ok() ? reader.finish() : input.status();
}

}  // namespace kymo::formats
