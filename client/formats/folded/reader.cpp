// Folded stacks: on each line, frames from the outside in with semicolons between them, and a weight.
#include <unordered_set>

#include "client/formats/builder/weights.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/streams/local_numbers.hpp"
#include "client/formats/streams/stack_text.hpp"

namespace kymo::formats {
namespace {

using namespace stack_text;

/// A line, split before its last number.
struct Weighed {
  std::string_view stack;
  LocalNumber number;
  size_t gap = 0;
  bool has_tab = false;
};

std::optional<Weighed> weighed(std::string_view line) {
  const size_t blank = line.find_last_of(kBlanks);
  if (blank == kNone) return std::nullopt;
  const std::string_view stack = without_end_blanks(line.substr(0, blank));
  const std::string_view word = line.substr(blank + 1);
  // In a name, a parenthesis or a trailing dash is not a minus sign.
  if (word.starts_with('(') || word.ends_with('-')) return std::nullopt;
  std::optional<LocalNumber> number = read_local_number(word);
  if (!number) return std::nullopt;
  return Weighed{stack, std::move(*number), blank + 1 - stack.size(), line[blank] == '\t'};
}

/// The decimal mark that the weights at the start of a file show, or 0.
char decimal_mark_in(std::string_view head) {
  DecimalMarkEvidence evidence;
  for (head = whole_lines(head); !head.empty();) {
    const std::string_view line = trimmed(take_line(head));
    if (const std::optional<Weighed> last = is_comment(line) ? std::nullopt : weighed(line)) evidence.add(last->number);
  }
  return evidence.mark();
}

/// Whether the file's lines have an old and a new weight. A name may end in a number too, so several lines must all
/// have both, with no sign of such names: a stack that repeats without the number, or a caller that has the number.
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

/// Whether a line such as "main;draw 1 234" has the weight 234, or a weight with a blank between its thousands. The
/// file's other lines may show that it is the first.
class GroupedWeights {
 public:
  void add(const Weighed& line, uint64_t number) {
    const auto is_plain = [](std::string_view text) {
      return std::ranges::all_of(text, [](char each) { return each >= '0' && each <= '9'; });
    };
    const std::string_view digits = line.number.digits;
    const std::optional<Weighed> before = weighed(line.stack);
    const bool has_group = before && is_plain(before->number.digits) && before->number.digits.size() <= 3;
    const bool may_be_grouped = has_group && line.gap == 1 && !line.has_tab && is_plain(digits) && digits.size() == 3;
    is_ruled_out_ |= has_group ? !may_be_grouped : digits.substr(0, digits.find('.')).size() > 3;
    if (may_be_grouped && first_line_ == 0) first_line_ = number;
  }

  /// The first line that is ambiguous, or 0.
  [[nodiscard]] uint64_t ambiguous_line() const { return is_ruled_out_ ? 0 : first_line_; }
  [[nodiscard]] bool is_ruled_out() const { return is_ruled_out_; }

 private:
  uint64_t first_line_ = 0;
  bool is_ruled_out_ = false;
};

class FoldedReader {
 public:
  /// `head` is the start of the input.
  FoldedReader(Builder& builder, std::string_view head)
      : builder_(builder), is_differential_(is_differential(head)), decimal_mark_(decimal_mark_in(head)) {}

  Status read(Input& input) {
    while (const std::optional<std::string_view> line = input.next_line()) {
      builder_.position = {"line", input.line()};
      read_line(trimmed(*line));
      if (!builder_.status().ok()) return builder_.status();
      if (!backlog_.status().ok()) return backlog_.status();
      if (total_.whole() > Builder::kMostWeight) fault_ = "the weights add up to more than 2^60";
      if (!fault_.empty()) return Error{"line " + std::to_string(input.line()) + ": " + fault_};
    }
    if (!input.status().ok()) return input.status();
    if (const uint64_t line = grouped_weights_.ambiguous_line(); line != 0) {
      return Error{"line " + std::to_string(line) +
                   ": the last two numbers may be one weight, or the first may end a name; write weights without "
                   "blanks, and a tab before them"};
    }
    return lay_out();
  }

 private:
  /// A parsed line. Lines wait in this form, since the unit of the weights depends on all of them.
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
    // No tool writes a weight as "050", so this may be the end of "1 050".
    if (const std::string& digits = last->number.digits;
        digits.size() == 3 && digits[0] == '0' && digits[1] != '.' && weighed(last->stack))
      fault_ = "the weight '" + digits +
               "' is ambiguous after another number; write weights without blanks or leading zeros";
    if (!is_differential_ && !grouped_weights_.is_ruled_out()) grouped_weights_.add(*last, builder_.position.number);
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

  void keep(Builder::Stack stack, const LocalNumber& number, bool is_old) {
    // The format's own decimal mark is the point.
    if (number.ambiguous_mark == ',' && decimal_mark_ == 0) fault_ = "the weight " + describe_ambiguity(number);
    const std::optional<Billionths> weight =
        read_weight(number.digits_for(decimal_mark_ != 0 ? decimal_mark_ : '.'), builder_);
    if (!weight) return builder_.report("a weight that is too large was skipped");
    if (*weight < 0) return builder_.report("a weight below 0 was skipped");
    if (is_old && *weight == 0) return;
    total_.add(*weight);
    has_weight_[is_old ? 1 : 0] |= *weight != 0;
    if (first_line_ == 0) first_line_ = builder_.position.number;
    backlog_.add(as_text(bytes_of(Sample{*weight, builder_.position.number, stack, is_old ? 1U : 0U})));
  }

  Status lay_out() {
    if (first_line_ == 0) return {};
    const std::string_view unit = total_.unit();
    const double scale = unit.empty() ? nanos_per_weight(static_cast<int64_t>(total_.whole())) : 1;
    const bool is_only_old = has_weight_[1] && !has_weight_[0];
    builder_.position.number = first_line_;
    builder_.remark(kUntimedRemark);
    if (is_differential_) builder_.remark("lines have two weights, which were read as the events 'old' and 'new'");
    if (is_only_old) builder_.remark("all new weights are 0, so there is only the event 'old'");
    const Builder::Thread thread = builder_.thread("", "");
    builder_.name_thread(thread, "stacks");
    // Create the new event first: among events with equally many samples, the first is the default.
    const Builder::Event event = builder_.event(is_differential_ ? "new" : "samples", unit);
    const Builder::Event old_event = is_differential_ ? builder_.event("old", unit) : event;
    Nanos clocks[2] = {};
    Status status = backlog_.replay([&](std::string_view record) {
      const auto sample = load<Sample>(as_bytes(record).data());
      builder_.position.number = sample.line;
      if (is_only_old && sample.is_old == 0) return true;
      lay_sample(builder_, thread, sample.is_old != 0 ? old_event : event, sample.stack, clocks[sample.is_old], scale,
                 weight_in(unit, sample.weight, builder_));
      return builder_.status().ok();
    });
    return status.ok() ? builder_.status() : status;
  }

  Builder& builder_;
  bool is_differential_;
  char decimal_mark_;
  std::string fault_;
  GroupedWeights grouped_weights_;
  Backlog backlog_;
  WeightTotal total_;
  bool has_weight_[2] = {};  // whether any new [0] or old [1] weight is above 0
  uint64_t first_line_ = 0;
  std::string last_frames_;
  std::vector<std::pair<size_t, Builder::Stack>>
      callers_;  // prefixes of `last_frames_`: next frame's offset, and stack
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
  constexpr size_t kDetectionBytes = size_t{1} << 20U;
  return FoldedReader(builder, input.peek(kDetectionBytes).substr(0, kDetectionBytes)).read(input);
}

}  // namespace kymo::formats
