#include "client/viewer/models/questions/sql_result.hpp"

#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {
namespace {

class ResultCollector {
 public:
  explicit ResultCollector(Nanos origin) : origin_(origin) {}

  void start(const std::vector<std::string>& names) {
    result = {};
    bytes_ = 0;
    names_ = names;
    for (const std::string& name : std::span(names).first(std::min(names.size(), SqlResult::kMostColumns)))
      result.columns.push_back({one_line(name), std::min(name.size(), kMostLetters)});
    if (names.size() > SqlResult::kMostColumns) result.warnings.emplace_back("Only the first 60 columns are shown.");
    if (const auto name = std::ranges::find(names, "name"); name - names.begin() < std::ssize(result.columns))
      result.name_column = name - names.begin();
  }

  bool add(std::span<const Cell> cells) {
    constexpr size_t kMostBytes = size_t{64} << 20U;
    result.is_cut = result.rows.size() == SqlResult::kMostRows || bytes_ > kMostBytes;
    if (result.is_cut) return false;
    SqlResult::ResultRow& row = result.rows.emplace_back();
    for (size_t index = 0; index < result.columns.size(); ++index) {
      const bool is_null = std::holds_alternative<std::monostate>(cells[index]);
      const std::string& text =
          row.cells.emplace_back(is_null ? "NULL" : one_line(analysis::spelling_of(cells[index])));
      SqlResult::Heading& column = result.columns[index];
      column.letters = std::clamp(text.size(), column.letters, kMostLetters);
      column.has_text |= std::holds_alternative<std::string_view>(cells[index]);
      bytes_ += sizeof(std::string) + text.size();
    }
    row.time = time_in(cells, "start_ns", origin_);
    if (!row.time) row.time = time_in(cells, "time_ns", origin_);
    row.end = time_in(cells, "end_ns", origin_);
    if (row.time && !row.end) row.end = time_in(cells, "duration_ns", *row.time);
    row.value = number_in<double>(cells, "value");
    row.id = number_in<int64_t>(cells, "id");
    return true;
  }

  SqlResult result;

 private:
  static constexpr size_t kMostLetters = 48;

  /// The number in the first column of that name. An integer can be read as a real number, but not the reverse.
  template <typename Number>
  [[nodiscard]] std::optional<Number> number_in(std::span<const Cell> cells, std::string_view name) const {
    const auto index = static_cast<size_t>(std::ranges::find(names_, name) - names_.begin());
    if (index == cells.size()) return std::nullopt;
    if (const auto* integer = std::get_if<int64_t>(&cells[index])) return static_cast<Number>(*integer);
    const auto* number = std::get_if<Number>(&cells[index]);
    return number != nullptr ? std::optional(*number) : std::nullopt;
  }

  [[nodiscard]] std::optional<Nanos> time_in(std::span<const Cell> cells, std::string_view name, Nanos from) const {
    const std::optional<int64_t> offset = number_in<int64_t>(cells, name);
    Nanos time = 0;
    return offset && !__builtin_add_overflow(from, *offset, &time) ? std::optional(time) : std::nullopt;
  }

  Nanos origin_;
  std::vector<std::string> names_;
  size_t bytes_ = 0;
};

}  // namespace

std::optional<SqlResult> run_for_panel(const Run& run, bool has_all_threads, const std::string& query,
                                       const OnProgress& on_progress) {
  Result<std::unique_ptr<Database>> database = Database::open(run, has_all_threads);
  if (!database.ok()) return SqlResult{.error = printable(database.error().message)};
  ResultCollector collector(run.snapshot->begin);
  bool is_cancelled = false;
  const Status status = (*database)->run(
      query, {[&](const auto& names) { collector.start(names); }, [&](auto cells) { return collector.add(cells); }},
      [&](double done) { return !(is_cancelled = on_progress && !on_progress(done)); });
  if (is_cancelled) return std::nullopt;
  if (!status.ok()) return SqlResult{.error = printable(status.error().message)};
  SqlResult& result = collector.result;
  // Each lookup reads a part of the index, so later rows lead only to their times.
  constexpr size_t kMostLookups = 1000;
  for (SqlResult::ResultRow& row : std::span(result.rows).first(std::min(result.rows.size(), kMostLookups))) {
    if (row.id) row.zone = (*database)->zone_with_id(*row.id);
    // Other tables have ids too.
    if (row.zone && row.zone->second.begin != row.time) row.zone.reset();
  }
  std::ranges::move((*database)->warnings(), std::back_inserter(result.warnings));
  return std::move(result);
}

Result<ResultTrack> SqlResult::as_track(std::string name, Range capture) const {
  if (is_cut) return Error{"the result has too many rows"};
  ResultTrack track{std::move(name),
                    std::ranges::none_of(rows, [](const ResultRow& row) { return row.end.has_value(); })};
  for (const ResultRow& row : rows) {
    if (!row.time || (track.is_counter ? !row.value : !row.end)) continue;
    const Nanos begin = std::clamp(*row.time, capture.from, capture.to);
    track.entries.push_back({begin, std::clamp(row.end.value_or(begin), begin, capture.to),
                             name_column ? row.cells[*name_column] : track.name, row.value.value_or(0)});
  }
  if (track.entries.empty()) return Error{"it needs start_ns with duration_ns or end_ns, or time_ns with value"};
  if (const Status status = track.arrange(); !status.ok()) return status.error();
  return track;
}

std::string SqlResult::as_text() const {
  std::string text;
  for (const Heading& column : columns) text += column.title + (&column == &columns.back() ? '\n' : '\t');
  for (const ResultRow& row : rows) {
    for (const std::string& cell : row.cells) text += cell + (&cell == &row.cells.back() ? '\n' : '\t');
  }
  return text;
}

}  // namespace kymo::viewer
