// Folded stacks: on each line, frames from the outside in with semicolons between them, and a weight.
#include <unordered_set>

#include "client/capture/fractions.hpp"
#include "client/formats/import/decimal.hpp"
#include "client/formats/import/importers.hpp"
#include "client/formats/import/stack_text.hpp"
#include "client/formats/import/untimed.hpp"

namespace kymo {
namespace {

using namespace stack_text;

using Billionths = __int128_t;
constexpr int64_t kBillion = parts_in(kBillionths);
/// The builder cuts a greater weight to this.
constexpr int64_t kHeaviestSample = int64_t{1} << 50;

/// A line, parted before its last number.
struct Weighed {
  std::string_view stack;
  std::string_view number;
  size_t gap = 0;
};

std::optional<Weighed> weighed(std::string_view line) {
  const size_t blank = line.find_last_of(kBlanks);
  if (blank == kNone) return std::nullopt;
  const std::string_view stack = without_end_blanks(line.substr(0, blank));
  std::string_view number = line.substr(blank + 1);
  if (number.ends_with('.')) number.remove_suffix(1);
  if (number.find_first_not_of("0123456789.eE+-") != kNone || !read_real(number)) return std::nullopt;
  return Weighed{stack, number, blank + 1 - stack.size()};
}

/// Whether its lines have an old and a new weight. A name may end in a number too, so it takes several lines that all
/// have both, and none of the signs of such names: a stack that repeats without the number, or a caller that has it.
bool is_differential(std::string_view head) {
  std::unordered_set<std::string_view> stacks;
  std::unordered_set<std::string_view> callers;
  std::vector<std::string_view> numbered;
  for (head = whole_lines(head); !head.empty();) {
    const std::string_view line = trimmed(take_line(head));
    const std::optional<Weighed> last = is_comment(line) ? std::nullopt : weighed(line);
    if (!last) continue;
    const std::optional<Weighed> first = weighed(last->stack);
    if (!first || last->gap != 1 || !stacks.insert(first->stack).second) return false;
    numbered.push_back(last->stack);
    if (const size_t end = last->stack.rfind(';'); end != kNone) callers.insert(last->stack.substr(0, end));
  }
  return numbered.size() > 1 &&
         std::none_of(numbered.begin(), numbered.end(), [&](std::string_view each) { return callers.contains(each); });
}

class FoldedReader {
 public:
  FoldedReader(Builder& builder, bool is_differential) : builder_(builder), is_differential_(is_differential) {}

  Status read(Input& input) {
    while (const std::optional<std::string_view> line = input.next_line()) {
      builder_.place = {"line", input.line()};
      read_line(trimmed(*line));
      if (!builder_.status().ok()) return builder_.status();
      if (!backlog_.status().ok()) return backlog_.status();
      if (total_ / kBillion > kMostWeight)
        return Error{"line " + std::to_string(input.line()) + ": the weights add up to more than 2^60"};
    }
    return input.status().ok() ? lay_out() : input.status();
  }

 private:
  /// The unit of the weights follows from all of them, so lines wait in this form.
  struct Sample {
    Billionths weight = 0;
    uint64_t line = 0;
    Builder::Stack stack{};
    uint32_t is_old = 0;
  };

  void read_line(std::string_view line) {
    if (line.empty()) return;
    if (is_comment(line)) return builder_.remark(kCommentRemark);
    const std::optional<Weighed> last = weighed(line);
    if (!last) return builder_.report("a line without a stack and a weight was skipped");
    const std::optional<Weighed> old = is_differential_ ? weighed(last->stack) : std::nullopt;
    if (is_differential_ && !old)
      builder_.report("a line has one weight among lines with two, and it was taken as new");
    const Builder::Stack stack = stack_of(old ? old->stack : last->stack);
    keep(stack, last->number, false);
    if (old) keep(stack, old->number, true);
  }

  Builder::Stack stack_of(std::string_view frames) {
    // Files are mostly sorted, so a line shares many callers with the one before it.
    const auto same = static_cast<size_t>(
        std::mismatch(frames.begin(), frames.end(), last_frames_.begin(), last_frames_.end()).first - frames.begin());
    while (!callers_.empty() && callers_.back().first > same) callers_.pop_back();
    last_frames_ = frames;
    auto [start, stack] = callers_.empty() ? std::pair(size_t{0}, Builder::Stack::empty) : callers_.back();
    while (start <= frames.size() && builder_.status().ok()) {
      const std::string_view frame = frames.substr(start, frames.find(';', start) - start);
      start += frame.size() + 1;
      if (frame.empty()) builder_.remark("an empty frame was named [no name]");
      stack = builder_.stack(stack, builder_.name(frame.empty() ? "[no name]" : frame));
      if (start <= frames.size() && callers_.size() < Builder::kDeepestStack) callers_.emplace_back(start, stack);
    }
    return stack;
  }

  void keep(Builder::Stack stack, std::string_view number, bool is_old) {
    std::optional<Billionths> weight;
    for (int64_t shift = 9, factor = 1; shift >= 0 && !weight; shift -= 3, factor *= 1000) {
      if (const std::optional<int64_t> value = read_decimal(number, static_cast<int>(shift)))
        weight = Billionths{*value} * factor;
    }
    if (!weight) return builder_.report("a weight that is too large was skipped");
    if (*weight < 0) return builder_.report("a weight below 0 was skipped");
    if (is_old && *weight == 0) return;
    const size_t point = number.find('.');
    if (point != kNone && number.find_last_not_of('0') > point + 9)
      builder_.remark("a weight was rounded to 9 decimals");
    total_ += *weight;
    heaviest_ = std::max(heaviest_, *weight);
    has_fractions_ = has_fractions_ || *weight % kBillion != 0;
    has_billionths_ = has_billionths_ || *weight % 1000 != 0;
    if (first_line_ == 0) first_line_ = builder_.place.number;
    backlog_.add(as_text(bytes_of(Sample{*weight, builder_.place.number, stack, is_old ? 1U : 0U})));
  }

  /// Millionths serve most files with fractions, so that those can be compared. Heavy ones get the finest that fits.
  [[nodiscard]] std::string_view choose_unit() const {
    for (const std::string_view unit : {kBillionths, kMillionths, kThousandths}) {
      const int64_t step = kBillion / parts_in(unit);
      const bool is_needed = unit == kBillionths ? has_billionths_ : has_fractions_;
      if (is_needed && total_ / step <= kMostWeight && heaviest_ / step <= kHeaviestSample) return unit;
    }
    return {};
  }

  Status lay_out() {
    if (first_line_ == 0) return {};
    const std::string_view unit = choose_unit();
    const int64_t step = kBillion / parts_in(unit);
    const double scale = unit.empty() ? nanos_per_weight(static_cast<int64_t>(total_ / kBillion)) : 1;
    builder_.place.number = first_line_;
    builder_.remark(kUntimedRemark);
    if (is_differential_) builder_.remark("lines have two weights, which were read as the events 'old' and 'new'");
    const Builder::Thread thread = builder_.thread("", "");
    builder_.name_thread(thread, "stacks");
    // Of events with as many samples, the first is the default.
    const Builder::Event event = builder_.event(is_differential_ ? "new" : "samples", unit);
    const Builder::Event old_event = is_differential_ ? builder_.event("old", unit) : event;
    Nanos clocks[2] = {};
    Status status = backlog_.replay([&](std::string_view record) {
      const auto sample = load<Sample>(as_bytes(record).data());
      builder_.place.number = sample.line;
      if (sample.weight % step != 0) builder_.report("a weight was rounded, since others are so large");
      lay_sample(builder_, thread, sample.is_old != 0 ? old_event : event, sample.stack, clocks[sample.is_old], scale,
                 static_cast<int64_t>((sample.weight + step / 2) / step));
      return builder_.status().ok();
    });
    return status.ok() ? builder_.status() : status;
  }

  Builder& builder_;
  bool is_differential_;
  Backlog backlog_;
  Billionths total_ = 0;
  Billionths heaviest_ = 0;
  bool has_fractions_ = false;
  bool has_billionths_ = false;
  uint64_t first_line_ = 0;
  std::string last_frames_;
  std::vector<std::pair<size_t, Builder::Stack>> callers_;  // of those, each with where the next frame starts
};

}  // namespace

bool looks_like_folded(std::string_view head) {
  if (head.find('\0') != kNone) return false;
  std::string_view text = whole_lines(head);
  size_t stacks = 0;
  size_t others = 0;
  bool has_callers = false;
  const std::string_view cut_line = head.substr(text.size());
  while (!text.empty()) {
    const std::string_view line = trimmed(take_line(text));
    if (line.empty() || is_comment(line)) continue;
    const bool is_stack = weighed(line).has_value();
    ++(is_stack ? stacks : others);
    has_callers = has_callers || (is_stack && line.find(';') != kNone);
  }
  if (stacks + others == 0) return cut_line.find(';') != kNone;
  // Many a text has some lines that end in a number.
  return others == 0 || (has_callers && stacks >= others);
}

Status import_folded(Input& input, Builder& builder) {
  constexpr size_t kHeadBytes = size_t{1} << 20U;
  return FoldedReader(builder, is_differential(input.look(kHeadBytes).substr(0, kHeadBytes))).read(input);
}

}  // namespace kymo
