// The CSV of events that Kymo writes, with its columns and rows in any order.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "client/formats/conventions/escapes.hpp"
#include "client/formats/import/csv_rows.hpp"
#include "client/formats/import/decimal.hpp"
#include "client/formats/import/importers.hpp"

namespace kymo {
namespace {

enum class Field : uint8_t {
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
using enum Field;

std::string_view heading_of(Field field) {
  return kHeadings[static_cast<size_t>(field)];
}

std::string in_lower_case(std::string word) {
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return word;
}

class CsvReader {
 public:
  explicit CsvReader(Builder& builder) : builder_(builder) {}

  Status read(Input& input) {
    std::optional<std::string_view> header;
    while ((header = input.next_line()) && !dialect_of(*header)) {
      builder_.place = {"line", input.line()};
      if (!is_no_row(*header)) builder_.remark("a line above the header was skipped");
    }
    const CsvDialect dialect = dialect_of(header.value_or("")).value_or(CsvDialect());
    dialect.split(header.value_or(""), cells_);
    builder_.place = {"line", input.line()};
    take_header();
    for (const Field needed : {kind, name, start}) {
      if (!places_[static_cast<size_t>(needed)])
        return Error{fmt::format("line {}: the header has no column '{}'", input.line(), heading_of(needed))};
    }
    while (builder_.status().ok() && read_row(input, dialect, cells_, builder_.place.number)) take_row();
    for (auto& [id, stack] : stacks_) leave(id, stack, 0);
    return builder_.is_empty() && !first_fault_.empty() ? Error{first_fault_} : Status();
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

  void take_header() {
    places_ = {};
    for (size_t place = cells_.size(); place-- != 0;) {
      const auto* found = std::find(std::begin(kHeadings), std::end(kHeadings), key_of_heading(cells_[place]));
      if (found != std::end(kHeadings)) {
        places_[static_cast<size_t>(found - std::begin(kHeadings))] = place;
      } else if (!cells_[place].empty()) {
        builder_.remark("a column that Kymo does not know was skipped");
      }
    }
  }

  void skip(std::string_view why) {
    builder_.report(why);
    if (first_fault_.empty())
      first_fault_ = fmt::format("it has no row that can be read; at line {}, {}", builder_.place.number, why);
  }

  [[nodiscard]] std::string_view cell(Field field) const {
    const std::optional<size_t> place = places_[static_cast<size_t>(field)];
    return place && *place < cells_.size() ? std::string_view(cells_[*place]) : std::string_view();
  }

  [[nodiscard]] std::string words(Field field) const { return unescaped(text_of_cell(cell(field))); }

  /// A spreadsheet rounds long numbers, so they are also in `exact`. That holds unless the cell has been edited.
  [[nodiscard]] std::string digits(Field field, bool is_whole = true) const {
    constexpr double kMostRounding = 0.01;
    std::string shown = digits_of_cell(cell(field), is_whole);
    const size_t found =
        cell(exact).empty() ? std::string::npos : cell(exact).find(std::string(heading_of(field)) + ':');
    if (found == std::string::npos) return shown;
    std::string_view kept = cell(exact).substr(found + heading_of(field).size() + 1);
    kept = kept.substr(0, kept.find(' '));
    const double real = read_real(kept).value_or(NAN);
    return std::abs(read_real(shown).value_or(NAN) - real) <= kMostRounding * std::abs(real) ? std::string(kept)
                                                                                             : shown;
  }

  [[nodiscard]] std::optional<int64_t> number(Field field) const { return read_decimal(digits(field)); }

  Builder::Thread thread_in(Field process_id, Field thread_id) {
    const auto id = [&](Field field) {
      const std::optional<int64_t> whole = number(field);
      return whole ? std::to_string(*whole) : words(field);
    };
    // Without ids, names tell them apart.
    const bool is_own = process_id == pid;
    return builder_.thread(id(is_own && cell(pid).empty() ? process : process_id),
                           id(is_own && cell(tid).empty() ? thread : thread_id));
  }

  void take_row() {
    const std::string what = in_lower_case(std::string(cell(kind)));
    if (cells_.empty()) return skip("a row whose quote is never closed was skipped, with up to 32 lines after it");
    // Files that were joined, each with its header.
    if (what == "kind" || what == "\xef\xbb\xbfkind") return;
    const std::optional<Nanos> time = number(start);
    if (!time || !is_time(*time)) return skip("a row whose start is missing, no number or out of range was skipped");
    if (what == "bookmark") return builder_.bookmark(*time, words(name));

    const Builder::Thread own = thread_in(pid, tid);
    if (!cell(process).empty()) builder_.name_process(own, words(process));
    if (!cell(thread).empty()) builder_.name_thread(own, words(thread));
    if (what == "counter") return take_counter(own, *time);
    if (what == "frame") return builder_.frame(own, builder_.name(words(name)), *time);
    if (what == "message") return builder_.instant(own, *time, words(text));
    if (what != "zone" && what != "span" && what != "state" && what != "sample" && what != "flow")
      return skip("a row of an unknown kind was skipped");

    const std::optional<Nanos> length = number(duration);
    if (!length || *length < 0 || !is_time(*length) || !is_time(*time + *length))
      return skip("a row whose duration is missing, no number or out of range was skipped");
    const Open interval{*time + *length, number(unfinished) == 1 || in_lower_case(words(unfinished)) == "true"};
    if (what == "zone") return take_zone(own, *time, interval);
    if (what == "sample") return take_sample(own, *time, *length);
    const Builder::Name title = builder_.name(words(name));
    if (what == "span")
      builder_.span(own, title, *time, interval.is_unfinished ? kEndOfTime : interval.end, words(text));
    if (what == "state") builder_.state(own, title, *time, builder_.name(words(text)));
    if (what == "flow") {
      builder_.flow(own, builder_.place.number, title, Phase::begin, *time);
      builder_.flow(thread_in(to_pid, to_tid), builder_.place.number, title, Phase::end, interval.end);
    }
    builder_.reach(interval.end);
  }

  void take_counter(Builder::Thread own, Nanos time) {
    const Builder::Name title = builder_.counter_name(words(name), words(unit));
    const std::string amount = in_lower_case(digits(value, false));
    const bool is_whole = amount.find_first_of(".e") == std::string::npos;
    if (const std::optional<int64_t> whole = is_whole ? read_decimal(amount) : std::nullopt)
      return builder_.counter(own, title, time, *whole);
    const bool is_special = amount == "inf" || amount == "-inf" || amount == "nan" || amount == "-nan";
    const std::optional<double> real = is_special ? std::strtod(amount.c_str(), nullptr) : read_real(amount);
    real ? builder_.counter(own, title, time, *real) : skip("a counter's value that is no number was skipped");
  }

  void take_sample(Builder::Thread own, Nanos time, Nanos length) {
    const std::string frames = text_of_cell(cell(text));
    Builder::Stack stack = Builder::Stack::empty;
    for (size_t first = 0, end = 0; !frames.empty() && first <= frames.size(); first = end + 1) {
      end = std::min(frames.find(';', first), frames.size());
      stack = builder_.stack(stack, builder_.name(unescaped(std::string_view(frames).substr(first, end - first))));
    }
    builder_.sample(own, builder_.event(words(name), words(unit)), stack, time, length, number(value).value_or(1),
                    static_cast<uint32_t>(std::clamp<int64_t>(number(count).value_or(1), 0, UINT32_MAX)));
  }

  void leave(Builder::Thread own, Stack& stack, size_t level) {
    for (; stack.open.size() > level; stack.open.pop_back()) {
      const Open& open = stack.open.back();
      open.is_unfinished ? builder_.cut(own, open.end) : builder_.end(own, Builder::Name::none, open.end);
    }
  }

  /// Times alone do not tell where a zone of length 0 belongs, so depths count while the rows are in their order.
  void take_zone(Builder::Thread own, Nanos time, Open zone) {
    const auto line_number = static_cast<uint32_t>(std::clamp<int64_t>(number(line).value_or(0), 0, UINT32_MAX));
    const Builder::Name title = builder_.name(words(name), words(file), line_number);
    Stack& stack = stacks_[own];
    const auto level = static_cast<size_t>(number(depth).value_or(-1));
    const bool follows = time >= stack.time && level <= stack.open.size() && level < kMaxDepth &&
                         (level == 0 || zone.end <= stack.open[level - 1].end) &&
                         (level == stack.open.size() || stack.open[level].end <= time);
    if (!follows) {
      builder_.zone(own, title, time, zone.is_unfinished ? kEndOfTime : zone.end, words(text));
      return builder_.reach(zone.end);
    }
    leave(own, stack, level);
    builder_.begin(own, title, time, words(text));
    stack.open.push_back(zone);
    stack.time = time;
  }

  Builder& builder_;
  Cells cells_;
  std::array<std::optional<size_t>, std::size(kHeadings)> places_;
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

}  // namespace kymo
