// Imports the text of `perf script`. lines.hpp parses each line, and this file joins them into samples.
#include <fmt/core.h>

#include <map>

#include "client/formats/builder/untimed.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/perf_script/functions.hpp"
#include "client/formats/perf_script/lines.hpp"
#include "client/formats/streams/decimal.hpp"
#include "client/formats/streams/local_numbers.hpp"
#include "client/formats/streams/stack_text.hpp"

namespace kymo::formats {
namespace {

using namespace stack_text;

/// Notices the output of `perf script --deltatime`, where each time is the distance from the sample before. perf sorts
/// samples by time, so true times that start at 0, as with --reltime, do not go back, and do not stand still either.
class DeltaTimes {
 public:
  void add(Nanos time) {
    if (count_++ == 0) starts_at_zero_ = time == 0;
    rises_ += time > last_ ? 1 : 0;
    falls_ += time < last_ ? 1 : 0;
    last_ = time;
  }

  [[nodiscard]] bool are_likely() const {
    constexpr uint64_t kFew = 10;
    return starts_at_zero_ && (falls_ * kFew >= count_ || (rises_ == 1 && count_ > kFew));
  }

 private:
  bool starts_at_zero_ = false;
  Nanos last_ = 0;
  uint64_t count_ = 0;
  uint64_t rises_ = 0;
  uint64_t falls_ = 0;
};

class PerfReader {
 public:
  explicit PerfReader(Builder& builder) : builder_(builder), functions_(builder) {}

  void read_line(std::string_view line) {
    const bool follows_blank = std::exchange(follows_blank_, line.empty());
    if (line.empty()) return;
    if (is_comment(line)) return builder_.remark(kCommentRemark);
    if (!line.starts_with('\t')) line = perf_lines::without_extras(line);
    if (line.empty() || (sample_ && line.starts_with('|')))
      return builder_.remark("a sample's source text, instruction, registers or branches were left out");

    const bool has_chain = line.starts_with('\t') || (sample_ && !sample_->ends_heading);
    if (has_chain && perf_lines::is_chain_line(line)) {
      // Only where there are no headings does a blank line part two samples.
      if (!has_headings_ && (!sample_ || (follows_blank && !frames_.empty()))) start({});
      return add_frame(*perf_lines::frame_in(line));
    }
    if (line.starts_with('\t')) return builder_.report("a frame without an address was skipped");
    if (line.find("PERF_RECORD_") != kNone) return skip_record(line);
    const perf_lines::Heading heading = perf_lines::heading_in(line);
    if (heading.is_certain) return start(heading);
    if (line.starts_with("  ") && !frames_.empty() && !heading.frame && read_source_line(trimmed(line))) return;
    if (!has_certain_headings_) return start(heading);
    // The line may be a damaged heading, whose frames must not go to the sample before it.
    if (follows_blank) finish_sample();
    builder_.report(kUnrecognizedLine);
  }

  /// For a last line without a line break. An editor may have removed that, so the line is judged by its form: perf
  /// ends every frame with its module, or none.
  void read_last_line(std::string_view line) {
    const size_t frames_before = frames_.size();
    const bool had_modules = has_modules_;
    const bool had_chains = has_chains_;
    const bool may_be_heading = follows_blank_ && has_certain_headings_;
    const std::string_view text = without_end_blanks(line);
    read_line(text);
    const bool is_frame =
        sample_ && (sample_->position.number == builder_.position.number || frames_.size() > frames_before);
    const bool is_cut = is_frame ? (frames_.empty() ? had_chains || had_modules : had_modules && !ends_in_module_)
                        : text.empty()
                            ? line.starts_with('\t') && sample_ && !may_be_heading
                            : may_be_heading && !sample_ && !is_comment(text) && text.find("PERF_RECORD_") == kNone;
    if (!is_cut) return;
    builder_.report_cut("the file ends in the middle of a sample, which was skipped");
    sample_.reset();
    frames_.clear();
  }

  void finish_sample() {
    if (!sample_) return;
    const InputPosition position = std::exchange(builder_.position, sample_->position);
    if (!sample_->is_certain && frames_.empty()) {
      builder_.report(kUnrecognizedLine);
    } else {
      add_sample(*sample_);
    }
    builder_.position = position;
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
    const bool has_deltas = delta_times_.are_likely();
    if (has_deltas) builder_.remark("times were read as distances between samples, as perf script --deltatime writes");
    Nanos time = 0;
    return backlog_.replay([&](std::string_view bytes) {
      const auto sample = load<KeptSample>(as_bytes(bytes).data());
      builder_.position.number = sample.line;
      Builder::Stack stack = Builder::Stack::empty;
      for (size_t offset = sizeof sample; offset < bytes.size(); offset += sizeof(uint32_t))
        stack = builder_.stack(stack, names[load<uint32_t>(&as_bytes(bytes)[offset])]);
      if (sample.has_time) {
        time = has_deltas ? std::min(time + sample.time, kLatestTime) : sample.time;
        builder_.sample(sample.thread, sample.event, stack, time, sample.length, sample.weight);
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
    InputPosition position;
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

  void start(const perf_lines::Heading& heading) {
    finish_sample();
    sample_ = Sample{builder_.position,          std::string(heading.comm), std::string(heading.pid),
                     std::string(heading.tid),   std::string(heading.time), std::string(heading.period),
                     std::string(heading.event), heading.is_certain};
    has_certain_headings_ = has_certain_headings_ || heading.is_certain;
    has_headings_ = has_headings_ || heading.is_certain || !(heading.comm.empty() && heading.tid.empty());
    if (heading.has_fields && heading.is_certain) builder_.remark("an event's own fields were left out");
    if (heading.frame) add_frame(*heading.frame);
    sample_->ends_heading = heading.frame.has_value();
  }

  void add_frame(const perf_lines::FrameText& frame) {
    if (!sample_) return builder_.report("a frame without a sample was skipped");
    // With a call chain, what ends the heading is the address that was touched.
    if (std::exchange(sample_->ends_heading, false)) frames_.clear();
    if (frames_.size() == Builder::kDeepestStack) return builder_.report("a frame of too deep a stack was left out");
    ends_in_module_ = !frame.module.empty();
    has_modules_ = has_modules_ || ends_in_module_;
    has_chains_ = has_chains_ || sample_->position.number != builder_.position.number;
    const bool has_module = frame.module != "inlined" && frame.module != "[unknown]";
    frames_.push_back({frame.symbol.empty() ? "0x" + std::string(frame.address)
                                            : std::string(frame.symbol.substr(0, kMaxTextBytes + 1)),
                       std::string(has_module ? frame.module.substr(0, kMaxTextBytes) : ""),
                       perf_lines::read_hex(frame.address),
                       frame.offset.empty() ? std::nullopt : std::optional(perf_lines::read_hex(frame.offset)),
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
    if (colon == kNone || !perf_lines::is_digits(text.substr(colon + 1))) return text.ends_with(']');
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
    if (perf_lines::is_digits(text)) return read_decimal(text);
    const std::optional<LocalNumber> number = read_local_number(text);
    if (number && number->ambiguous_mark == '.' && status_.ok())
      status_ = Error{fmt::format("line {}: the period {}", builder_.position.number, describe_ambiguity(*number))};
    return number ? read_whole(number->digits_for(0)) : std::nullopt;
  }

  void add_sample(Sample& sample) {
    std::replace(sample.time.begin(), sample.time.end(), ',', '.');
    const std::optional<Nanos> time = sample.time.empty() ? 0 : read_decimal(sample.time, 9);
    const std::optional<int64_t> weight = sample.period.empty() ? 1 : read_period(sample.period);
    if (!time || !is_time(*time)) return builder_.report("a sample whose time is out of range was skipped");
    if (!weight || *weight < 0 || *weight > Builder::kMostWeight)
      return builder_.report("a sample whose period is no whole number or out of range was skipped");

    if (!sample.time.empty()) delta_times_.add(*time);
    const Builder::Thread thread = builder_.thread(sample.pid, sample.tid.empty() ? sample.comm : sample.tid);
    if (!sample.comm.empty()) builder_.name_thread(thread, sample.comm);
    if (!sample.comm.empty() && !sample.pid.empty() && sample.pid == sample.tid)
      builder_.name_process(thread, sample.comm);
    const bool is_clock =
        !sample.period.empty() && (sample.event.starts_with("cpu-clock") || sample.event.starts_with("task-clock"));
    const Builder::Event event = builder_.event(sample.event.empty() ? "samples" : sample.event, is_clock ? "ns" : "");
    std::string record(
        as_text(bytes_of(KeptSample{builder_.position.number, thread, event, *time, is_clock ? *weight : 0, *weight,
                                    !sample.time.empty(), !sample.period.empty()})));
    if (frames_.empty()) frames_.push_back({std::string(kNoStackName)});
    const std::string& process = !sample.pid.empty() ? sample.pid : !sample.tid.empty() ? sample.tid : sample.comm;
    for (size_t index = frames_.size(); index-- != 0;)
      record += as_text(bytes_of(functions_.add(frames_[index], process, index == 0)));
    backlog_.add(record);
  }

  Builder& builder_;
  PerfFunctions functions_;
  Backlog backlog_;
  DeltaTimes delta_times_;
  Status status_;
  std::optional<Sample> sample_;
  std::vector<PerfFrame> frames_;
  bool follows_blank_ = false;
  bool ends_in_module_ = false;  // the last frame does
  bool has_modules_ = false;
  bool has_chains_ = false;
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
    const perf_lines::Word first = perf_lines::word_at(line, 0);
    const bool is_padded = first.is_address() && line.starts_with('\t');
    if (perf_lines::is_chain_line(line) && (follows_heading || is_padded)) return true;
    const perf_lines::Heading heading = perf_lines::heading_in(perf_lines::without_extras(line));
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
      if (line.starts_with(' ') || heading.comm.empty() || !perf_lines::is_digits(heading.frame->address))
        ++bare_addresses;
    }
    if (heading.is_certain && line.find(" PERF_RECORD_") != kNone) return true;
  }
  return tried != 0 ? 2 * bare_addresses > tried : has_perf_header;
}

Status import_perf_script(Input& input, Builder& builder) {
  PerfReader reader(builder);
  while (const std::optional<std::string_view> line = input.next_line()) {
    builder.position = {"line", input.line()};
    input.has_line_break() ? reader.read_line(without_end_blanks(*line)) : reader.read_last_line(*line);
    if (!builder.status().ok()) return builder.status();
    if (!reader.status().ok()) return reader.status();
  }
  if (!input.status().ok()) return input.status();
  const Status status = reader.finish();
  return status.ok() ? builder.status() : status;
}

}  // namespace kymo::formats
