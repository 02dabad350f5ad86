// Reads a budget file.
#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "client/analysis/search/nearest_names.hpp"
#include "client/analysis/verdicts/budget.hpp"
#include "client/capture/model/text.hpp"
#include "common/base/time_text.hpp"

namespace kymo::analysis {
namespace {

using Subject = BudgetLine::Subject;
using Statistic = BudgetLine::Statistic;

constexpr std::string_view kBlanks = " \t\r";

std::vector<std::pair<std::string_view, Statistic>> statistics_for(Subject subject) {
  if (subject == Subject::memory) return {{"peak", Statistic::peak}, {"leaks", Statistic::leaks}};
  if (subject == Subject::counter) return {{"max", Statistic::max}};
  std::vector<std::pair<std::string_view, Statistic>> all{{"p99", Statistic::percentile}, {"mean", Statistic::mean},
                                                          {"max", Statistic::max},        {"total", Statistic::total},
                                                          {"count", Statistic::count},    {"over", Statistic::over}};
  return all;
}

/// Takes a finite number that is not negative off the start of `text`.
std::optional<double> take_amount(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return number;
}

std::optional<double> parse_size(std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"", 1},     {"B", 1},    {"bytes", 1},    {"kB", 1e3},     {"KB", 1e3},
      {"MB", 1e6}, {"GB", 1e9}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
  const std::optional<double> number = take_amount(text);
  const auto* unit = std::ranges::find(kUnits, text, &std::pair<std::string_view, double>::first);
  return number && unit != std::end(kUnits) ? std::optional(*number * unit->second) : std::nullopt;
}

class BudgetLineParser {
 public:
  BudgetLineParser(std::string_view text, std::string place) : text_(text), place_(std::move(place)) {}

  [[nodiscard]] bool is_empty() {
    skip_blanks();
    return position_ == text_.size() || text_[position_] == '#';
  }

  Result<BudgetLine> parse() {
    BudgetLine line;
    const std::string subject = next_word();
    const auto* known = std::ranges::find(kBudgetSubjects, subject);
    if (known == kBudgetSubjects.end())
      return complain(
          "'" + printable(subject) + "' is nothing that a budget limits" +
          nearest_names(subject, std::vector<std::string_view>(kBudgetSubjects.begin(), kBudgetSubjects.end())));
    line.subject = static_cast<Subject>(known - kBudgetSubjects.begin());

    std::string word = next_word();
    line.place = place();
    const bool needs_name = line.subject != Subject::frames && line.subject != Subject::memory;
    if (needs_name || text_.substr(start_).starts_with('"') || (!read_statistic(word, line) && !is_at_sign())) {
      line.name = std::exchange(word, next_word());
    }
    if (!read_statistic(word, line)) {
      std::vector<std::string_view> names;
      for (const auto& each : statistics_for(line.subject)) names.push_back(each.first);
      if (word.empty()) return complain("a statistic is missing, as in: zone request p99 <= 2ms");
      return complain("'" + printable(word) + "' is no statistic of " + subject + nearest_names(word, names) +
                      (line.name ? "; a name with spaces goes in double quotes" : ""));
    }
    if (line.statistic == Statistic::over) {
      const std::string time = words_until("<");
      if (!parse_time(time))
        return complain("'" + printable(time) + "' is no time with a unit, as in: frames over 16.7ms <= 1%");
      line.threshold = *parse_time(time);
      line.statistic_text += " " + time;
    }
    skip_blanks();
    start_ = position_;
    if (!text_.substr(position_).starts_with("<=")) return complain("<= and a limit must follow");
    position_ += 2;
    if (const Status status = read_limit(words_until(" where "), line); !status.ok()) return status.error();
    if (is_empty()) return line;

    next_word();
    if (line.subject == Subject::memory || line.subject == Subject::counter)
      return complain("where does not go with " + subject);
    skip_blanks();
    start_ = position_;
    Result<std::vector<Condition>> conditions = Condition::parse_all(rest_without_comment());
    if (!conditions.ok()) return complain(conditions.error().message);
    line.where = std::move(*conditions);
    return line;
  }

 private:
  void skip_blanks() { position_ = std::min(text_.find_first_not_of(kBlanks, position_), text_.size()); }
  [[nodiscard]] bool is_at_sign() {
    skip_blanks();
    return text_.substr(position_).starts_with('<');
  }
  [[nodiscard]] std::string place() const {
    return fmt::format("{}:{}", place_, count_characters(text_.substr(0, start_)) + 1);
  }
  [[nodiscard]] Error complain(const std::string& what) const { return {place() + ": " + what}; }

  /// A word ends at a blank or a <. In double quotes, a backslash takes the next letter as it is.
  std::string next_word() {
    skip_blanks();
    start_ = position_;
    std::string word;
    for (bool is_quoted = false; position_ < text_.size(); ++position_) {
      const char letter = text_[position_];
      if (!is_quoted && (letter == '<' || kBlanks.find(letter) != std::string_view::npos)) break;
      if (letter == '"') {
        is_quoted = !is_quoted;
      } else {
        word += is_quoted && letter == '\\' && position_ + 1 < text_.size() ? text_[++position_] : letter;
      }
    }
    return word;
  }

  /// A comment starts with a # that follows a blank, outside double quotes.
  [[nodiscard]] std::string rest_without_comment() const {
    std::string rest;
    bool is_quoted = false;
    for (const char letter : text_.substr(position_)) {
      if (letter == '#' && !is_quoted && (rest.empty() || rest.back() == ' ')) break;
      if (letter == '"' && !rest.ends_with('\\')) is_quoted = !is_quoted;
      rest += !is_quoted && kBlanks.find(letter) != std::string_view::npos ? ' ' : letter;
    }
    return rest;
  }

  /// The text up to `end` or a comment, without its blanks, so that a unit may stand apart from its number.
  std::string words_until(std::string_view end) {
    skip_blanks();
    start_ = position_;
    std::string words = rest_without_comment();
    words.resize(std::min(words.find(end), words.size()));
    position_ += words.size();
    std::erase(words, ' ');
    return words;
  }

  static bool read_statistic(const std::string& word, BudgetLine& line) {
    std::string_view digits = std::string_view(word).substr(word.starts_with('p') ? 1 : word.size());
    const std::optional<double> percent = take_amount(digits);
    const bool is_percentile = percent && digits.empty() && *percent > 0 && *percent <= 100;
    for (const auto& [name, statistic] : statistics_for(line.subject)) {
      if (statistic == Statistic::percentile ? !is_percentile : name != word) continue;
      line.statistic = statistic;
      line.statistic_text = word;
      line.percent = percent.value_or(0);
      return true;
    }
    return false;
  }

  [[nodiscard]] Status read_limit(const std::string& text, BudgetLine& line) const {
    const char* wanted = "time with a unit, such as 2ms";
    std::optional<double> limit;
    std::string_view rest = text;
    if (line.subject == Subject::memory) {
      std::tie(limit, line.unit, wanted) = std::tuple(parse_size(text), "bytes", "size, such as 512MiB");
    } else if (line.subject == Subject::counter) {
      limit = parse_time(text) ? std::optional(static_cast<double>(*parse_time(text))) : parse_size(text);
      wanted = "number";
    } else if (line.statistic == Statistic::count || line.statistic == Statistic::over) {
      limit = take_amount(rest);
      if (rest == "%" && line.statistic == Statistic::over) line.unit = std::exchange(rest, {});
      if (!rest.empty()) limit.reset();
      wanted = line.statistic == Statistic::over ? "count or percentage" : "count";
    } else if (const std::optional<Nanos> time = parse_time(text)) {
      std::tie(limit, line.unit) = std::pair(static_cast<double>(*time), "ns");
    }
    if (!limit) return complain("'" + printable(text) + "' is no " + wanted);
    line.limit = *limit;
    return {};
  }

  std::string_view text_;
  std::string place_;
  size_t position_ = 0;
  size_t start_ = 0;  // of what was read last
};

}  // namespace

Result<std::vector<BudgetLine>> parse_budget(std::string_view contents, const std::string& title) {
  const Result<std::string> text = decode_text(contents);
  if (!text.ok()) return Error{title + ": " + text.error().message};
  std::vector<BudgetLine> budget;
  size_t number = 0;
  for (std::string_view rest = *text; !rest.empty();) {
    const size_t size = std::min(rest.find_first_of("\r\n"), rest.size());
    BudgetLineParser parser(rest.substr(0, size), fmt::format("{}:{}", title, ++number));
    rest.remove_prefix(std::min(size + (rest.substr(size).starts_with("\r\n") ? 2 : 1), rest.size()));
    if (parser.is_empty()) continue;
    Result<BudgetLine> line = parser.parse();
    if (!line.ok()) return line.error();
    budget.push_back(std::move(*line));
  }
  if (budget.empty()) return Error{title + " has no limits; a line is like: zone request p99 <= 2ms"};
  return budget;
}

}  // namespace kymo::analysis
