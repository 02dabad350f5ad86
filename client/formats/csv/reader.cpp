// Imports the CSV of events that Kymo writes, with its columns and rows in any order.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "client/capture/model/text.hpp"
#include "client/formats/builder/weights.hpp"
#include "client/formats/csv/rows.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/streams/decimal.hpp"
#include "client/formats/streams/escapes.hpp"
#include "client/formats/streams/local_numbers.hpp"
#include "common/format/gpu_events.hpp"

namespace kymo::formats {
namespace {

enum class CsvColumn : uint8_t {
  kind,
  name,
  start,
  duration,
  depth,
  unfinished,
  value,
  unit,
  count,
  text,
  process,
  pid,
  thread,
  tid,
  file,
  line,
  to_pid,
  to_tid,
  exact
};
constexpr std::string_view kHeadings[] = {"kind", "name",  "start_ns", "duration_ns", "depth", "unfinished", "value",
                                          "unit", "count", "text",     "process",     "pid",   "thread",     "tid",
                                          "file", "line",  "to_pid",   "to_tid",      "exact"};
using enum CsvColumn;
constexpr std::string_view kRowKinds[] = {"zone",    "gpu",   "span",    "state", "sample",
                                          "counter", "frame", "message", "flow",  "bookmark"};
constexpr CsvColumn kNumberFields[] = {start, duration, depth, value, count, line};
constexpr CsvColumn kIdFields[] = {pid, tid, to_pid, to_tid};

std::string_view heading_of(CsvColumn field) {
  return kHeadings[static_cast<size_t>(field)];
}

std::string in_lower_case(std::string word) {
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return word;
}

/// Whether `shown` is what a spreadsheet makes of `exact`, which it rounds or cuts to the digits that it shows.
bool is_rounding_of(std::string_view shown, std::string_view exact) {
  constexpr double kMostRounding = 0.01;
  constexpr double kErrorOfDoubles = 1e-14;
  const double real = read_real(exact).value_or(NAN);
  const double error = std::abs(read_real(shown).value_or(NAN) - real);
  return error <= kMostRounding * std::abs(real) &&
         error < std::pow(10.0, digit_exponents(shown).last_nonzero) + kErrorOfDoubles * std::abs(real);
}

class CsvReader {
 public:
  explicit CsvReader(Builder& builder) : builder_(builder), samples_(builder) {}

  Status read(Input& input) {
    std::optional<std::string_view> header;
    while ((header = input.next_line()) && !dialect_of(*header)) {
      builder_.position = {"line", input.line()};
      if (!is_no_row(*header)) builder_.remark("a line above the header was skipped");
    }
    const CsvDialect dialect = dialect_of(header.value_or("")).value_or(CsvDialect());
    dialect.split(header.value_or(""), cells_);
    builder_.position = {"line", input.line()};
    take_header();
    for (const CsvColumn needed : {kind, name, start}) {
      if (!column_of_field_[static_cast<size_t>(needed)])
        return Error{fmt::format("line {}: the header has no column '{}'", input.line(), heading_of(needed))};
    }
    usual_decimal_mark_ = dialect.separator == ';' ? ',' : '.';
    if (Status status = read_rows(input, dialect); !status.ok()) return status;
    for (auto& [id, stack] : stacks_) leave(id, stack, 0);
    if (Status status = samples_.finish([](uint32_t stack) { return Builder::Stack{stack}; }); !status.ok())
      return status;
    return !builder_.is_empty()
               ? Status()
               : Error{first_fault_.empty() ? "it has no row of events under its header" : first_fault_};
  }

 private:
  struct Open {
    Nanos end;
    bool is_unfinished;
  };
  struct Stack {
    std::vector<Open> open;
    Nanos time = kStartOfTime;  // of the last begin
  };

  /// What "1.500" means follows from the file's other numbers. So from the first ambiguous number on, rows are held
  /// back until the end of the file.
  Status read_rows(Input& input, const CsvDialect& dialect) {
    Backlog waiting;
    bool is_waiting = false;
    while (builder_.status().ok() && read_row(input, dialect, cells_, builder_.position.number)) {
      if (!std::ranges::all_of(cells_, is_utf8))
        return Error{fmt::format("line {} is not UTF-8; {}", builder_.position.number, kEncodingAdvice)};
      is_waiting |= survey_numbers();
      if (!is_waiting) {
        take_row();
        continue;
      }
      Buffer record;
      record.put_uint(builder_.position.number);
      for (const std::string& each : cells_) record.put_text(each);
      waiting.add(as_text(record.written()));
    }
    const Status status = waiting.replay([&](std::string_view bytes) {
      ByteReader in(as_bytes(bytes));
      builder_.position.number = in.get_uint();
      for (cells_.clear(); !in.done();) cells_.emplace_back(in.get_text());
      take_row();
      return builder_.status().ok() && ambiguity_.ok();
    });
    return status.ok() ? ambiguity_ : status;
  }

  /// Notes which decimal mark the row's numbers have. Returns whether any of them is ambiguous by itself.
  bool survey_numbers() {
    bool is_ambiguous = false;
    const auto survey = [&](CsvColumn field, bool is_evidence) {
      const std::string_view text = cell(field);
      if (std::none_of(text.begin(), text.end(), [](char each) { return each == '.' || each == ','; })) return;
      const LocalNumber number = local_number(field).value_or(LocalNumber());
      if (is_evidence) evidence_.add(number);
      is_ambiguous |= number.ambiguous_mark != 0;
    };
    for (const CsvColumn field : kNumberFields) survey(field, true);
    for (const CsvColumn field : kIdFields) survey(field, false);
    return is_ambiguous;
  }

  void take_header() {
    column_count_ = cells_.size();
    column_of_field_ = {};
    for (size_t column = cells_.size(); column-- != 0;) {
      const auto* found = std::find(std::begin(kHeadings), std::end(kHeadings), key_of_heading(cells_[column]));
      if (found != std::end(kHeadings)) {
        column_of_field_[static_cast<size_t>(found - std::begin(kHeadings))] = column;
      } else if (!cells_[column].empty()) {
        builder_.remark("a column that Kymo does not know was skipped");
      }
    }
  }

  void skip(std::string_view why) {
    builder_.report(why);
    if (first_fault_.empty())
      first_fault_ = fmt::format("it has no row that can be read; at line {}, {}", builder_.position.number, why);
  }

  [[nodiscard]] std::string_view cell(CsvColumn field) const {
    const std::optional<size_t> column = column_of_field_[static_cast<size_t>(field)];
    return column && *column < cells_.size() ? std::string_view(cells_[*column]) : std::string_view();
  }

  /// An attribute list with each line of the row's text.
  [[nodiscard]] std::string details() const {
    const std::string lines = words(CsvColumn::text);
    std::string list;
    for (std::string_view rest = lines; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      append_attribute(list, {kTextKey, AttributeValue::of_text(line)});
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
    return list;
  }
  [[nodiscard]] std::string words(CsvColumn field) const { return unescaped(text_of_cell(cell(field))); }

  [[nodiscard]] std::optional<LocalNumber> local_number(CsvColumn field) const {
    // An apostrophe tells a spreadsheet to keep a cell as text.
    return read_local_number(cell(field).substr(cell(field).starts_with('\'') ? 1 : 0));
  }

  /// The decimal mark by which to read an ambiguous number, or 0 if there is no telling. Where no other number shows
  /// it, the separator and the column must agree: "1,000" between commas is a thousand in a column of whole numbers.
  [[nodiscard]] char decimal_mark_for(const LocalNumber& number, bool is_whole) const {
    if (!evidence_.is_empty()) return evidence_.mark();
    return (number.ambiguous_mark != usual_decimal_mark_) == is_whole ? usual_decimal_mark_ : '\0';
  }

  /// The cell as `read_decimal` takes it, or else empty. An ambiguous number fails the import.
  std::string digits(CsvColumn field, bool is_whole = true) {
    if (cell(field).empty()) return {};
    const std::optional<LocalNumber> number = local_number(field);
    if (!number) return {};
    const char mark = decimal_mark_for(*number, is_whole);
    if (number->ambiguous_mark != 0 && mark == 0 && ambiguity_.ok()) {
      ambiguity_ = Error{
          fmt::format("line {}: in {}, {}", builder_.position.number, heading_of(field), describe_ambiguity(*number))};
    }
    std::string shown = number->digits_for(mark);
    // A spreadsheet rounds long numbers, so they are also in the `exact` column. Use that unless the cell was edited.
    const size_t found =
        cell(exact).empty() ? std::string::npos : cell(exact).find(std::string(heading_of(field)) + ':');
    if (found == std::string::npos) return shown;
    std::string_view kept = cell(exact).substr(found + heading_of(field).size() + 1);
    kept = kept.substr(0, kept.find(' '));
    return is_rounding_of(shown, kept) ? std::string(kept) : shown;
  }

  std::optional<int64_t> whole_number(CsvColumn field) { return read_whole(digits(field)); }

  std::optional<Nanos> nanoseconds(CsvColumn field) {
    const std::string text = digits(field);
    const std::optional<Nanos> time = read_decimal(text);
    if (time && digit_exponents(text).last_nonzero < 0) builder_.remark("a time was rounded to the nanosecond");
    return time;
  }

  [[nodiscard]] bool is_one(CsvColumn field) const {
    const std::optional<LocalNumber> number = local_number(field);
    return number && read_whole(number->digits) == 1;
  }

  Builder::Thread thread_in(CsvColumn process_id, CsvColumn thread_id) {
    const auto id = [&](CsvColumn field) {
      const std::optional<LocalNumber> number = local_number(field);
      const std::optional<int64_t> whole =
          number ? read_whole(number->digits_for(evidence_.mark() != 0 ? evidence_.mark() : usual_decimal_mark_))
                 : std::nullopt;
      return whole ? std::to_string(*whole) : words(field);
    };
    // Without ids, names tell processes and threads apart.
    const bool is_own = process_id == pid;
    return builder_.thread(id(is_own && cell(pid).empty() ? process : process_id),
                           id(is_own && cell(tid).empty() ? thread : thread_id));
  }

  void take_row() {
    const std::string what = in_lower_case(std::string(cell(kind)));
    if (cells_.empty()) return skip("a row whose quote is never closed was skipped, with up to 32 lines after it");
    // Files that were joined, each with its header.
    if (what == "kind" || what == "\xef\xbb\xbfkind") return;
    // A number with a comma, and without quotes, has become two cells.
    if (cells_.size() > column_count_ &&
        std::any_of(cells_.begin() + static_cast<ptrdiff_t>(column_count_), cells_.end(),
                    [](const std::string& each) { return !each.empty(); }))
      return skip(
          "a row with more cells than the header is ambiguous, and was skipped; a cell such as 1,000 needs quotes");
    if (std::ranges::count(kRowKinds, what) == 0) return skip("a row of an unknown kind was skipped");
    const std::optional<Nanos> time = nanoseconds(start);
    if (!time || !is_time(*time)) return skip("a row whose start is missing, no number or out of range was skipped");
    if (what == "bookmark") return builder_.bookmark(*time, words(name));

    const Builder::Thread own = thread_in(pid, tid);
    if (!cell(process).empty()) builder_.name_process(own, words(process));
    if (!cell(thread).empty()) builder_.name_thread(own, words(thread));
    if (what == "counter") return take_counter(own, *time);
    if (what == "frame") return builder_.frame(own, builder_.name(words(name)), *time);
    if (what == "message") return builder_.instant(own, *time, words(text));

    const std::optional<Nanos> length = nanoseconds(duration);
    if (!length || *length < 0 || !is_time(*length) || !is_time(*time + *length))
      return skip("a row whose duration is missing, no number or out of range was skipped");
    const Open interval{*time + *length, is_one(unfinished) || in_lower_case(words(unfinished)) == "true"};
    if (what == "gpu") builder_.mark_as_device(own, cell(unit) != kDeviceUnit);
    if (what == "zone" || what == "gpu") return take_zone(own, *time, interval);
    if (what == "sample") return take_sample(own, *time, *length);
    const Builder::Name title = builder_.name(words(name));
    if (what == "span") builder_.span(own, title, *time, interval.is_unfinished ? kEndOfTime : interval.end, details());
    if (what == "state") builder_.state(own, title, *time, builder_.name(words(text)));
    if (what == "flow") {
      builder_.flow(own, builder_.position.number, title, Phase::begin, *time);
      builder_.flow(thread_in(to_pid, to_tid), builder_.position.number, title, Phase::end, interval.end);
    }
    builder_.reach(interval.end);
  }

  void take_counter(Builder::Thread own, Nanos time) {
    const Builder::Name title = builder_.counter_name(words(name), words(unit));
    const std::string amount = digits(value, false);
    if (const std::optional<int64_t> whole = read_integer(amount)) return builder_.counter(own, title, time, *whole);
    const std::optional<double> real = amount.empty() ? read_non_finite(cell(value)) : read_real(amount);
    real ? builder_.counter(own, title, time, *real) : skip("a counter's value that is no number was skipped");
  }

  void take_sample(Builder::Thread own, Nanos time, Nanos length) {
    const std::optional<Billionths> weight = cell(value).empty() ? kBillion : read_weight(digits(value), builder_);
    const std::optional<int64_t> samples = cell(count).empty() ? 1 : whole_number(count);
    if (!weight || !samples || *samples < 0 || *samples > UINT32_MAX)
      return skip("a sample whose weight or count is no number or out of range was skipped");
    const std::string frames = text_of_cell(cell(text));
    Builder::Stack stack = Builder::Stack::empty;
    for (size_t first = 0, end = 0; !frames.empty() && first <= frames.size(); first = end + 1) {
      end = std::min(frames.find(';', first), frames.size());
      stack = builder_.stack(stack, builder_.name(unescaped(std::string_view(frames).substr(first, end - first))));
    }
    samples_.add(words(name), words(unit),
                 {*weight, time, length, own, static_cast<uint32_t>(stack), static_cast<uint32_t>(*samples)});
  }

  void leave(Builder::Thread own, Stack& stack, size_t level) {
    for (; stack.open.size() > level; stack.open.pop_back()) {
      const Open& open = stack.open.back();
      open.is_unfinished ? builder_.cut(own, open.end) : builder_.end(own, Builder::Name::none, open.end);
    }
  }

  /// Times alone do not tell where a zone of length 0 belongs, so depths count while the rows are in their order.
  void take_zone(Builder::Thread own, Nanos time, Open zone) {
    const auto line_number = static_cast<uint32_t>(std::clamp<int64_t>(whole_number(line).value_or(0), 0, UINT32_MAX));
    const Builder::Name title = builder_.name(words(name), words(file), line_number);
    Stack& stack = stacks_[own];
    const auto level = static_cast<size_t>(whole_number(depth).value_or(-1));
    const bool follows = time >= stack.time && level <= stack.open.size() && level < kMaxDepth &&
                         (level == 0 || zone.end <= stack.open[level - 1].end) &&
                         (level == stack.open.size() || stack.open[level].end <= time);
    if (!follows) {
      builder_.zone(own, title, time, zone.is_unfinished ? kEndOfTime : zone.end, details());
      return builder_.reach(zone.end);
    }
    leave(own, stack, level);
    builder_.begin(own, title, time, details());
    stack.open.push_back(zone);
    stack.time = time;
  }

  Builder& builder_;
  PendingSamples samples_;
  DecimalMarkEvidence evidence_;
  char usual_decimal_mark_ = '.';  // the decimal mark that goes with the file's separator
  Status ambiguity_;
  size_t column_count_ = 0;
  Cells cells_;
  std::array<std::optional<size_t>, std::size(kHeadings)> column_of_field_;
  std::map<Builder::Thread, Stack> stacks_;
  std::string first_fault_;
};

}  // namespace

bool looks_like_csv(std::string_view head) {
  constexpr int kMostTitles = 8;
  int titles = 0;
  for (size_t end = 0; !head.empty() && titles <= kMostTitles; head.remove_prefix(std::min(end + 1, head.size()))) {
    end = std::min(head.find_first_of("\r\n"), head.size());
    if (dialect_of(head.substr(0, end))) return true;
    titles += is_no_row(head.substr(0, end)) ? 0 : 1;
  }
  return false;
}

Status import_csv(Input& input, Builder& builder) {
  return CsvReader(builder).read(input);
}

}  // namespace kymo::formats
