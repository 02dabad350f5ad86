// The text of `perf script`. Each sample has a heading, of which any column may be missing:
//   COMM PID/TID [CPU] MISC TIME: PERIOD EVENT: FIELDS
// Its frames, `ADDRESS SYMBOL+OFFSET (MODULE)`, are on the lines below from the inside out, or else one ends the
// heading. Where the columns' forms leave a doubt, the widths to which perf pads them settle it.
#include <fmt/core.h>

#include <charconv>
#include <map>

#include "client/formats/builder/untimed.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/perf_script/functions.hpp"
#include "client/formats/streams/decimal.hpp"
#include "client/formats/streams/local_numbers.hpp"
#include "client/formats/streams/stack_text.hpp"

namespace kymo::formats {
namespace {

using namespace stack_text;

// Column widths in perf's output, including the blank before the column.
constexpr size_t kPeriodWidth = 11;
constexpr size_t kAddressWidth = 17;

bool is_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char each) { return each >= '0' && each <= '9'; });
}

bool is_hex(std::string_view text) {
  return !text.empty() && text.size() <= 16 && std::all_of(text.begin(), text.end(), [](char each) {
    return (each >= '0' && each <= '9') || (each >= 'a' && each <= 'f');
  });
}

uint64_t read_hex(std::string_view digits) {
  uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  return value;
}

bool is_id(std::string_view text) {
  return is_digits(text) || text == "-1";
}

bool is_id_pair(std::string_view text) {
  const size_t slash = text.find('/');
  return slash != kNone && is_id(text.substr(0, slash)) && is_id(text.substr(slash + 1));
}

bool is_cpu(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') &&
         (is_digits(text.substr(1, text.size() - 2)) || text == "[-01]");
}

bool is_time_column(std::string_view text) {
  const size_t point = text.find_first_of(".,");
  return text.ends_with(':') && point != kNone && is_digits(text.substr(0, point)) &&
         is_digits(text.substr(point + 1, text.size() - point - 2));
}

bool names_thread_or_cpu(std::string_view text) {
  return is_id(text) || is_id_pair(text) || is_cpu(text);
}

struct Word {
  std::string_view text;
  size_t end = 0;
  size_t width = 0;  // with the blanks before it

  [[nodiscard]] bool is_address() const { return width >= kAddressWidth && is_hex(text); }
};

/// Empty at the end of the line.
Word word_at(std::string_view line, size_t from) {
  const auto is_blank = [](char each) { return each == ' ' || each == '\t'; };
  const auto start = std::find_if_not(line.begin() + from, line.end(), is_blank);
  const auto end = std::find_if(start, line.end(), is_blank);
  const auto end_place = static_cast<size_t>(end - line.begin());
  return {{start, end}, end_place, end_place - from};
}

struct FrameText {
  std::string_view address;
  std::string_view symbol;
  std::string_view module;
  std::string_view offset;
};

std::optional<FrameText> frame_in(std::string_view text) {
  const Word address = word_at(text, 0);
  if (!is_hex(address.text)) return std::nullopt;
  FrameText frame{address.text};
  text.remove_prefix(address.end);
  // Both a symbol and a module may have parentheses of their own.
  size_t open = kNone;
  for (size_t place = text.size(), depth = 0; text.ends_with(')') && open == kNone && place-- != 0;) {
    if (text[place] == ')') ++depth;
    if (text[place] == '(' && --depth == 0) open = place;
  }
  if (text.ends_with(')') && (open == kNone || text[open - 1] != ' '))
    open = text.rfind(" (/") != kNone ? text.rfind(" (/") + 1 : kNone;
  if (open != kNone) frame.module = text.substr(open + 1, text.size() - open - 2);
  frame.symbol = trimmed(text.substr(0, open));
  if (const size_t offset = frame.symbol.rfind("+0x"); offset != kNone && is_hex(frame.symbol.substr(offset + 3))) {
    frame.offset = frame.symbol.substr(offset + 3);
    frame.symbol = frame.symbol.substr(0, offset);
  }
  return frame;
}

/// The line without what perf may add after a sample's last frame: instructions, registers and branches.
std::string_view without_extras(std::string_view line) {
  for (const std::string_view mark : {" ilen: ", " insn: ", " ABI:"}) line = line.substr(0, line.find(mark));
  if (const size_t branch = line.find("/0x"); branch != kNone) {
    const size_t start = line.rfind(" 0x", branch);
    if (start != kNone && is_hex(line.substr(start + 3, branch - start - 3))) line = line.substr(0, start);
  }
  if (const size_t target = line.find(") => "); target != kNone && is_hex(word_at(line, target + 4).text))
    line = line.substr(0, target + 1);
  return without_end_blanks(line);
}

struct Heading {
  std::string_view comm;
  std::string_view pid;
  std::string_view tid;
  std::string_view time;
  std::string_view period;
  std::string_view event;
  std::optional<FrameText> frame;
  bool has_fields = false;
  /// The line has a time, or an event after an id. Any other line counts as a heading only if frames go with it.
  bool is_certain = false;
};

/// Reads the columns before the time or the period, from the right, since the thread's name may be anything.
void read_thread(std::string_view line, std::span<const Word> words, Heading& heading) {
  const auto drop = [&](size_t count) { words = words.first(words.size() - count); };
  const auto from_end = [&](size_t place) { return place < words.size() ? words.rbegin()[place].text : ""; };
  constexpr std::string_view kDate = "2000-01-01";
  if (from_end(1).size() == kDate.size() && from_end(1)[4] == '-' && from_end(0).find(':') == 2) drop(2);
  if (from_end(0).find_first_not_of("KUHGgMESp") == kNone && names_thread_or_cpu(from_end(1))) drop(1);
  if (is_cpu(from_end(0))) drop(1);
  if (const std::string_view ids = from_end(0); is_id(ids) || is_id_pair(ids)) {
    if (is_id_pair(ids)) heading.pid = ids.substr(0, ids.find('/'));
    heading.tid = ids.substr(ids.find('/') + 1);
    drop(1);
  }
  if (!words.empty()) heading.comm = trimmed(line.substr(0, words.back().end));
}

/// Reads what follows the columns. A sampled address may come before the frame, and so may a tracepoint's fields.
void read_rest(std::string_view rest, Heading& heading) {
  const Word first = word_at(rest, 0);
  size_t start = is_hex(first.text) ? 0 : kNone;
  for (Word word = first; !word.text.empty(); word = word_at(rest, word.end)) {
    if (word.is_address()) start = word.end - word.width;
  }
  if (start != kNone) heading.frame = frame_in(rest.substr(start));
  if (heading.frame && heading.frame->module.empty() && !first.is_address()) heading.frame.reset();
  heading.has_fields = !first.text.empty() && (!heading.frame || start != 0);
}

Heading heading_in(std::string_view line) {
  constexpr size_t kMostColumns = 24;
  std::vector<Word> words;
  for (Word word = word_at(line, 0); !word.text.empty() && words.size() < kMostColumns; word = word_at(line, word.end))
    words.push_back(word);
  const auto find = [&](const auto& fits) {
    size_t place = 0;
    while (place < words.size() && !fits(place)) ++place;
    return place;
  };
  const auto is_event = [&](size_t place) {
    return place < words.size() && words[place].text.size() > 1 && words[place].text.ends_with(':');
  };

  Heading heading;
  size_t before = find([&](size_t place) { return is_time_column(words[place].text); });
  size_t after = before + 1;
  if (before < words.size()) {
    heading.time = words[before].text.substr(0, words[before].text.size() - 1);
    heading.is_certain = true;
    if (after < words.size() && is_digits(words[after].text) && (is_event(after + 1) || !words[after].is_address()))
      heading.period = words[after++].text;
    // Any other number before the event is an edited period, which must not be mistaken for the event's fields.
    size_t last = after;
    while (last < words.size() && !words[last].is_address() && read_local_number(words[last].text)) ++last;
    if (heading.period.empty() && last != after && is_event(last)) {
      heading.period = trimmed(line.substr(words[before].end, words[last - 1].end - words[before].end));
      after = last;
    }
  } else {
    const size_t address = find([&](size_t place) { return words[place].is_address(); });
    after =
        find([&](size_t place) { return place > 1 && is_event(place) && names_thread_or_cpu(words[place - 1].text); });
    heading.is_certain = after < address;
    // A thread's name may end in a colon too, so an event is the last of such words.
    if (!heading.is_certain) after = address != 0 && is_event(address - 1) ? address - 1 : address;
    before = after;
    const bool follows_id = before > 1 && (is_id_pair(words[before - 2].text) || is_cpu(words[before - 2].text));
    if (before != 0 && is_digits(words[before - 1].text) &&
        (follows_id || words[before - 1].width >= kPeriodWidth - (before == 1 ? 1 : 0)))
      heading.period = words[--before].text;
  }
  if (is_event(after)) {
    heading.event = words[after].text.substr(0, words[after].text.size() - 1);
    ++after;
  }
  read_thread(line, std::span(words).first(before), heading);
  read_rest(line.substr(after != 0 ? words[after - 1].end : 0), heading);
  return heading;
}

/// Whether the line is a frame under a heading. A heading can look like one, since a thread's name, such as "dd", may
/// look like an address.
bool is_chain_line(std::string_view line) {
  const Word first = word_at(line, 0);
  if (!is_hex(first.text)) return false;
  if (line.starts_with('\t')) return true;
  // Tabs get lost where text is pasted.
  return (line.ends_with(')') || first.width > kAddressWidth) && !heading_in(line).is_certain;
}

class PerfReader {
 public:
  explicit PerfReader(Builder& builder) : builder_(builder), functions_(builder) {}

  void read_line(std::string_view line) {
    const bool follows_blank = std::exchange(follows_blank_, line.empty());
    if (line.empty()) return;
    if (is_comment(line)) return builder_.remark(kCommentRemark);
    if (!line.starts_with('\t')) line = without_extras(line);
    if (line.empty() || (sample_ && line.starts_with('|')))
      return builder_.remark("a sample's source text, instruction, registers or branches were left out");

    const bool has_chain = line.starts_with('\t') || (sample_ && !sample_->ends_heading);
    if (has_chain && is_chain_line(line)) {
      // Only where there are no headings does a blank line part two samples.
      if (!has_headings_ && (!sample_ || (follows_blank && !frames_.empty()))) start({});
      return add_frame(*frame_in(line));
    }
    if (line.starts_with('\t')) return builder_.report("a frame without an address was skipped");
    if (line.find("PERF_RECORD_") != kNone) return skip_record(line);
    const Heading heading = heading_in(line);
    if (heading.is_certain) return start(heading);
    if (line.starts_with("  ") && !frames_.empty() && !heading.frame && read_source_line(trimmed(line))) return;
    if (!has_certain_headings_) return start(heading);
    // The line may be a damaged heading, whose frames must not go to the sample before it.
    if (follows_blank) finish_sample();
    builder_.report(kUnrecognizedLine);
  }

  void finish_sample() {
    if (!sample_) return;
    const InputPosition place = std::exchange(builder_.place, sample_->place);
    if (!sample_->is_certain && frames_.empty()) {
      builder_.report(kUnrecognizedLine);
    } else {
      add_sample(*sample_);
    }
    builder_.place = place;
    sample_.reset();
    frames_.clear();
  }

  [[nodiscard]] const Status& status() const { return status_.ok() ? backlog_.status() : status_; }

  /// Gives the samples to the builder, now that all functions are known.
  Status finish() {
    finish_sample();
    if (!status().ok()) return status();
    const std::vector<Builder::Name> names = functions_.names();
    std::map<Builder::Event, Nanos> clocks;  // for samples without times
    return backlog_.replay([&](std::string_view bytes) {
      const auto sample = load<KeptSample>(as_bytes(bytes).data());
      builder_.place.number = sample.line;
      Builder::Stack stack = Builder::Stack::empty;
      for (size_t offset = sizeof sample; offset < bytes.size(); offset += sizeof(uint32_t))
        stack = builder_.stack(stack, names[load<uint32_t>(&as_bytes(bytes)[offset])]);
      if (sample.has_time) {
        builder_.sample(sample.thread, sample.event, stack, sample.time, sample.length, sample.weight);
      } else {
        if (clocks.empty()) builder_.remark(kUntimedRemark);
        lay_sample(builder_, sample.thread, sample.event, stack, clocks[sample.event],
                   sample.has_period ? 1 : nanos_per_weight(1), sample.weight);
      }
      return builder_.status().ok();
    });
  }

 private:
  static constexpr std::string_view kUnrecognizedLine = "a line that is neither a sample nor a frame was skipped";

  struct Sample {
    InputPosition place;
    std::string comm;
    std::string pid;
    std::string tid;
    std::string time;
    std::string period;
    std::string event;
    bool is_certain = false;
    bool ends_heading = false;  // the sample's only frame is at the end of its heading
  };

  /// A sample in the backlog. Its frames follow it, outermost first, each as its index from `PerfFunctions::add`.
  struct KeptSample {
    uint64_t line;
    Builder::Thread thread;
    Builder::Event event;
    Nanos time;
    Nanos length;
    int64_t weight;
    bool has_time;
    bool has_period;
  };

  void start(const Heading& heading) {
    finish_sample();
    sample_ = Sample{builder_.place,
                     std::string(heading.comm),
                     std::string(heading.pid),
                     std::string(heading.tid),
                     std::string(heading.time),
                     std::string(heading.period),
                     std::string(heading.event),
                     heading.is_certain};
    has_certain_headings_ = has_certain_headings_ || heading.is_certain;
    has_headings_ = has_headings_ || heading.is_certain || !(heading.comm.empty() && heading.tid.empty());
    if (heading.has_fields && heading.is_certain) builder_.remark("an event's own fields were left out");
    if (heading.frame) add_frame(*heading.frame);
    sample_->ends_heading = heading.frame.has_value();
  }

  void add_frame(const FrameText& frame) {
    if (!sample_) return builder_.report("a frame without a sample was skipped");
    // With a call chain, what ends the heading is the address that was touched.
    if (std::exchange(sample_->ends_heading, false)) frames_.clear();
    if (frames_.size() == Builder::kDeepestStack) return builder_.report("a frame of too deep a stack was left out");
    const bool has_module = frame.module != "inlined" && frame.module != "[unknown]";
    frames_.push_back({frame.symbol.empty() ? "0x" + std::string(frame.address)
                                            : std::string(frame.symbol.substr(0, kMaxTextBytes + 1)),
                       std::string(has_module ? frame.module.substr(0, kMaxTextBytes) : ""), read_hex(frame.address),
                       frame.offset.empty() ? std::nullopt : std::optional(read_hex(frame.offset)),
                       frame.module == "inlined"});
  }

  /// Reads `FILE:LINE`, or else `MODULE[ADDRESS]`, for the previous frame. Returns false for any other text.
  bool read_source_line(std::string_view text) {
    constexpr std::string_view kInlined = " (inlined)";
    if (text.ends_with(kInlined)) {
      text.remove_suffix(kInlined.size());
      frames_.back().is_inlined = true;
    }
    text = text.substr(0, text.rfind(" (discriminator "));
    const size_t colon = text.rfind(':');
    if (colon == kNone || !is_digits(text.substr(colon + 1))) return text.ends_with(']');
    const int64_t line = read_decimal(text.substr(colon + 1)).value_or(0);
    if (line == 0 || line > UINT32_MAX) return true;
    frames_.back().file = text.substr(0, std::min(colon, kMaxTextBytes));
    frames_.back().line = static_cast<uint32_t>(line);
    return true;
  }

  void skip_record(std::string_view line) {
    finish_sample();
    if (line.find("PERF_RECORD_LOST") != kNone) return builder_.report("perf tells of samples that it lost");
    builder_.remark("a record of perf's that is no sample was skipped");
  }

  /// A period is a whole number, so the mark in "1,500" separates thousands.
  std::optional<int64_t> read_period(std::string_view text) {
    if (is_digits(text)) return read_decimal(text);
    const std::optional<LocalNumber> number = read_local_number(text);
    if (number && number->ambiguous_mark == '.' && status_.ok())
      status_ = Error{fmt::format("line {}: the period {}", builder_.place.number, describe_ambiguity(*number))};
    return number ? read_whole(number->digits_for(0)) : std::nullopt;
  }

  void add_sample(Sample& sample) {
    std::replace(sample.time.begin(), sample.time.end(), ',', '.');
    const std::optional<Nanos> time = sample.time.empty() ? 0 : read_decimal(sample.time, 9);
    const std::optional<int64_t> weight = sample.period.empty() ? 1 : read_period(sample.period);
    if (!time || !is_time(*time)) return builder_.report("a sample whose time is out of range was skipped");
    if (!weight || *weight < 0 || *weight > Builder::kMostWeight)
      return builder_.report("a sample whose period is no whole number or out of range was skipped");

    const Builder::Thread thread = builder_.thread(sample.pid, sample.tid.empty() ? sample.comm : sample.tid);
    if (!sample.comm.empty()) builder_.name_thread(thread, sample.comm);
    if (!sample.comm.empty() && !sample.pid.empty() && sample.pid == sample.tid)
      builder_.name_process(thread, sample.comm);
    const bool is_clock =
        !sample.period.empty() && (sample.event.starts_with("cpu-clock") || sample.event.starts_with("task-clock"));
    const Builder::Event event = builder_.event(sample.event.empty() ? "samples" : sample.event, is_clock ? "ns" : "");
    std::string record(as_text(bytes_of(KeptSample{builder_.place.number, thread, event, *time, is_clock ? *weight : 0,
                                                   *weight, !sample.time.empty(), !sample.period.empty()})));
    if (frames_.empty()) frames_.push_back({std::string(kNoStackName)});
    const std::string& process = !sample.pid.empty() ? sample.pid : !sample.tid.empty() ? sample.tid : sample.comm;
    for (size_t index = frames_.size(); index-- != 0;)
      record += as_text(bytes_of(functions_.add(frames_[index], process, index == 0)));
    backlog_.add(record);
  }

  Builder& builder_;
  PerfFunctions functions_;
  Backlog backlog_;
  Status status_;
  std::optional<Sample> sample_;
  std::vector<PerfFrame> frames_;
  bool follows_blank_ = false;
  bool has_headings_ = false;
  bool has_certain_headings_ = false;
};

}  // namespace

bool looks_like_perf_script(std::string_view head) {
  constexpr size_t kLinesToTry = 20;
  if (head.starts_with("# tracer:")) return false;  // ftrace's own text has much the same columns
  bool has_perf_header = false;
  bool follows_heading = false;
  size_t tried = 0;
  size_t bare_addresses = 0;
  for (head = whole_lines(head); !head.empty() && tried < kLinesToTry;) {
    const std::string_view line = without_end_blanks(take_line(head));
    has_perf_header = has_perf_header || line.starts_with("# captured on");
    if (line.empty() || is_comment(line)) continue;
    ++tried;
    const Word first = word_at(line, 0);
    const bool is_padded = first.is_address() && line.starts_with('\t');
    if (is_chain_line(line) && (follows_heading || is_padded)) return true;
    const Heading heading = heading_in(without_extras(line));
    if (heading.comm.find(';') != kNone) continue;
    follows_heading = heading.is_certain;
    // ftrace joins the id to the thread's name with a dash.
    const bool has_own_columns = !heading.tid.empty() || (!heading.event.empty() && heading.comm.find('-') == kNone);
    if (!heading.time.empty() && has_own_columns && (!heading.event.empty() || !heading.has_fields)) return true;
    if (heading.frame && !heading.has_fields) {
      // Other text has numbers with as much padding, and a folded stack may too.
      const std::string_view symbol = heading.frame->symbol;
      const bool has_name = !symbol.empty() && !read_local_number(symbol.substr(symbol.find_last_of(kBlanks) + 1));
      if (heading.is_certain || has_name || !heading.frame->module.empty()) return true;
      if (line.starts_with(' ') || heading.comm.empty() || !is_digits(heading.frame->address)) ++bare_addresses;
    }
    if (heading.is_certain && line.find(" PERF_RECORD_") != kNone) return true;
  }
  return tried != 0 ? 2 * bare_addresses > tried : has_perf_header;
}

Status import_perf_script(Input& input, Builder& builder) {
  PerfReader reader(builder);
  while (const std::optional<std::string_view> line = input.next_line()) {
    builder.place = {"line", input.line()};
    reader.read_line(without_end_blanks(*line));
    if (!builder.status().ok()) return builder.status();
    if (!reader.status().ok()) return reader.status();
  }
  if (!input.status().ok()) return input.status();
  const Status status = reader.finish();
  return status.ok() ? builder.status() : status;
}

}  // namespace kymo::formats
