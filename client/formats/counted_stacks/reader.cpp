// Stacks as DTrace, the BCC tools and bpftrace print them: one frame on each line, from the inside out, and then how
// often that stack was seen.
//
//   DTrace                  BCC                       bpftrace
//     game`draw+0x7           draw                      @[
//     game`main+0x15          main                          draw+7
//      70                     -    game (1234)              main+21
//                                 70                    , game]: 70
#include <fmt/core.h>

#include <cctype>
#include <map>

#include "client/formats/builder/untimed.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/streams/decimal.hpp"
#include "client/formats/streams/local_numbers.hpp"
#include "client/formats/streams/stack_text.hpp"

namespace kymo::formats {
namespace {

using namespace stack_text;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kEndOfKey = "]: ";

bool consists_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == kNone;
}

bool is_address(std::string_view text) {
  return text.starts_with("0x") && consists_of(text.substr(2), "0123456789abcdef");
}

/// "module`function", or an address without a symbol.
bool is_dtrace_frame(std::string_view line) {
  return line.find('`') < line.find_first_of(" \t;") || is_address(line);
}

/// BCC ends a stack with "- NAME (PID)".
bool is_bcc_process(std::string_view line) {
  const size_t open = line.rfind(" (");
  return line.starts_with("- ") && line.ends_with(')') && open != kNone && open > 1 &&
         consists_of(line.substr(open + 2, line.size() - open - 3), kDigits);
}

/// A name that stands alone on its line, as BCC prints a frame.
bool is_bare_frame(std::string_view line) {
  return line == "[unknown]" || ((line.front() == '_' || std::isalpha(static_cast<unsigned char>(line.front())) != 0) &&
                                 line.find_first_of(" \t;") == kNone && line.back() != ':');
}

bool starts_bpftrace_key(std::string_view line) {
  return line.starts_with('@') && line.find('[') < line.find_first_of(kBlanks);
}

/// The frame without a trailing offset such as "+0x1f" or "+31".
std::string_view without_offset(std::string_view frame) {
  const size_t plus = frame.rfind('+');
  if (plus == kNone || plus == 0) return frame;
  const std::string_view offset = frame.substr(plus + 1);
  return is_address(offset) || consists_of(offset, kDigits) ? frame.substr(0, plus) : frame;
}

class CountedStacksReader {
 public:
  explicit CountedStacksReader(Builder& builder) : builder_(builder) {}

  Status read(Input& input) {
    while (const std::optional<std::string_view> line = input.next_line()) {
      builder_.position = {"line", input.line()};
      if (Status status = read_line(*line); !status.ok()) return status;
      if (!builder_.status().ok()) return builder_.status();
    }
    end_paragraph();
    if (!frames_.empty()) builder_.report("a stack without a count was skipped");
    return input.status();
  }

 private:
  struct Line {
    std::string text;
    size_t indent;
  };

  Status read_line(std::string_view whole) {
    std::string_view line = trimmed(whole);
    if (starts_bpftrace_key(line)) {
      drop_paragraph();
      frames_.clear();
      keys_.clear();
      const size_t open = line.find('[');
      map_ = line.substr(1, open - 1);
      line.remove_prefix(open + 1);
      return read_bpftrace_keys(line);
    }
    if (map_ && (line.starts_with(',') || line.starts_with(']'))) return read_bpftrace_keys(line);
    if (line.empty()) {
      end_paragraph();
    } else if (map_) {
      add_frame(line);
    } else if (read_local_number(line)) {
      take_paragraph();
      return add_sample(line, "");
    } else if (paragraph_.size() < Builder::kDeepestStack) {
      paragraph_.push_back({std::string(line.substr(0, kMaxTextBytes + 1)), whole.find_first_not_of(kBlanks)});
    } else {
      builder_.report("a frame of too deep a stack was left out");
    }
    return {};
  }

  /// What stands before, between and after the stacks in "@map[...]: COUNT".
  Status read_bpftrace_keys(std::string_view line) {
    const size_t end = line.ends_with("]:") ? line.size() - 2 : line.rfind(kEndOfKey);
    std::string_view keys = line.substr(0, end);
    keys.remove_prefix(std::min(keys.find_first_not_of(", "), keys.size()));
    add_key(keys.substr(0, keys.find_last_not_of(", ") + 1));
    if (end == kNone) return {};
    const std::string event = std::exchange(map_, std::nullopt).value_or("");
    return add_sample(trimmed(line.substr(end + 2)), event);
  }

  void drop_paragraph() {
    if (!paragraph_.empty()) builder_.remark("text between the stacks was skipped");
    paragraph_.clear();
  }

  /// DTrace has a blank line between the kernel's stack and the program's. Other paragraphs are headings.
  void end_paragraph() {
    const bool has_frames = std::ranges::any_of(
        paragraph_, [](const Line& line) { return is_dtrace_frame(line.text) || is_bcc_process(line.text); });
    has_frames ? take_paragraph() : drop_paragraph();
  }

  void take_paragraph() {
    const bool is_dtrace =
        std::ranges::any_of(paragraph_, [](const Line& line) { return line.text.find('`') != kNone; });
    for (const Line& line : paragraph_) {
      if (is_bcc_process(line.text)) {
        const size_t open = line.text.rfind(" (");
        process_name_ = trimmed(std::string_view(line.text).substr(1, open));
        pid_ = line.text.substr(open + 2, line.text.size() - open - 3);
      } else if (line.indent == 0 && paragraph_.back().indent != 0) {
        builder_.remark("text between the stacks was skipped");
      } else if (is_dtrace && !is_dtrace_frame(line.text) && line.indent < paragraph_.back().indent) {
        add_key(line.text);
      } else if (line.text != "--") {  // which BCC has between the kernel's frames and the program's
        add_frame(line.text);
      }
    }
    paragraph_.clear();
  }

  /// Anything else that the stacks were counted by, such as the program's name, becomes their outermost frame.
  void add_key(std::string_view text) {
    if (!text.empty() && keys_.size() < Builder::kDeepestStack) keys_.push_back(builder_.name(text));
  }

  void add_frame(std::string_view text) {
    if (frames_.size() == Builder::kDeepestStack) return builder_.report("a frame of too deep a stack was left out");
    std::string_view module;
    const size_t blank = text.find(' ');
    if (const size_t backtick = text.find('`'); backtick < blank) {
      module = text.substr(0, backtick);
      text.remove_prefix(backtick + 1);
    } else if (map_ && blank != kNone && consists_of(text.substr(0, blank), "0123456789abcdef")) {
      // bpftrace's perf mode: "ADDRESS FUNCTION+OFFSET (MODULE)".
      text.remove_prefix(blank + 1);
      if (const size_t open = text.rfind(" (/"); open != kNone && text.ends_with(')')) {
        module = text.substr(open + 2, text.size() - open - 3);
        text = text.substr(0, open);
      }
    }
    frames_.push_back(builder_.function({.name = without_offset(text), .module = module, .is_line_of_sample = true}));
  }

  Status add_sample(std::string_view count, const std::string& event_name) {
    Builder::Stack stack = Builder::Stack::empty;
    if (frames_.empty()) frames_.push_back(builder_.name(kNoStackName));
    for (const Builder::Name key : std::exchange(keys_, {})) stack = builder_.stack(stack, key);
    for (; !frames_.empty(); frames_.pop_back()) stack = builder_.stack(stack, frames_.back());
    const std::string pid = std::exchange(pid_, {});
    const Builder::Thread thread = builder_.thread(pid, pid);
    builder_.name_thread(thread, pid.empty() ? "stacks" : process_name_);
    if (!pid.empty()) builder_.name_process(thread, process_name_);

    const std::optional<LocalNumber> number = read_local_number(count);
    // These tools count in whole numbers, so the mark in "1,500" separates thousands.
    const std::optional<int64_t> weight = number ? read_whole(number->digits_for(0)) : std::nullopt;
    if (number && number->ambiguous_mark == '.')
      return Error{fmt::format("line {}: the count {}", builder_.position.number, describe_ambiguity(*number))};
    if (!weight || *weight < 0) {
      builder_.report("a stack whose count is no whole number from 0 on was skipped");
      return {};
    }
    if (clocks_.empty()) builder_.remark(kUntimedRemark);
    const Builder::Event event = builder_.event(event_name, "");
    // A count may also be a sum of nanoseconds or bytes, so a count of 1 is drawn short.
    lay_sample(builder_, thread, event, stack, clocks_[{thread, event}], kMicrosecond, *weight);
    return {};
  }

  Builder& builder_;
  std::map<std::pair<Builder::Thread, Builder::Event>, Nanos> clocks_;
  // The following describe the stack that is being read.
  std::vector<Line> paragraph_;  // lines that may yet turn out to be a heading
  std::vector<Builder::Name> frames_;
  std::vector<Builder::Name> keys_;
  std::optional<std::string> map_;  // the name of the bpftrace map, while inside its key
  std::string pid_;
  std::string process_name_;
};

}  // namespace

bool looks_like_counted_stacks(std::string_view head) {
  bool follows_frame = false;
  bool has_key = false;
  // BCC's stackcount names no process. It indents the frames, and the count further.
  size_t bare_frame_indent = 0;
  for (head = whole_lines(head); !head.empty();) {
    const std::string_view whole = take_line(head);
    const std::string_view line = trimmed(whole);
    if (line.empty()) continue;
    const size_t indent = whole.find_first_not_of(kBlanks);
    if (consists_of(line, kDigits) && (follows_frame || (bare_frame_indent != 0 && indent > bare_frame_indent)))
      return true;
    bare_frame_indent = is_bare_frame(line) ? indent : 0;
    if (has_key && (line.starts_with(',') || line.starts_with(']')) && line.find(kEndOfKey) != kNone) return true;
    // A folded stack may have DTrace's frames too, and then ends in its weight.
    const bool is_folded = line.find(';') != kNone || consists_of(line.substr(line.find_last_of(kBlanks) + 1), kDigits);
    follows_frame = (is_dtrace_frame(line) && !is_folded) || is_bcc_process(line);
    has_key = has_key || starts_bpftrace_key(line);
  }
  return false;
}

Status import_counted_stacks(Input& input, Builder& builder) {
  return CountedStacksReader(builder).read(input);
}

}  // namespace kymo::formats
