// The functions that `sql_functions` lists.
#include <cmath>

#include "client/analysis/sql/bindings.hpp"
#include "client/analysis/zones/percentiles.hpp"

namespace kymo::analysis {
namespace {

template <bool kInherits>
void look_up_attribute(sqlite3_context* result, int /*count*/, sqlite3_value** values) {
  constexpr size_t kMostMissedKeys = 16;
  SqlSource& source = *static_cast<SqlSource*>(sqlite3_user_data(result));
  const HeldZone held = source.context.zone_with_id(sqlite3_value_int64(values[0]));
  const std::string_view key = text_in(values[1]);
  std::optional<AttributeValue> last;
  for (ScannedZone zone = held.zone; zone && !last; zone = kInherits ? zone.parent() : ScannedZone()) {
    zone.visit_attributes([&](const Attribute& attribute) {
      if (attribute.key == key) last = attribute.value;
    });
  }
  if (!last && source.missed_keys.size() < kMostMissedKeys && !source.missed_keys.contains(key))
    source.missed_keys.emplace(key);
  set_result(result, last ? cell_of(*last) : Cell());
}

void measure_overlap(sqlite3_context* result, int /*count*/, sqlite3_value** values) {
  std::array<Nanos, 4> times{};
  for (size_t index = 0; index < times.size(); ++index) {
    if (sqlite3_value_type(values[index]) == SQLITE_NULL) return;
    times[index] = std::clamp<Nanos>(sqlite3_value_int64(values[index]), kStartOfTime, kEndOfTime);
  }
  sqlite3_result_int64(result, Range{times[0], times[1]}.overlap(times[2], times[3]));
}

/// `text REGEXP pattern` gets the pattern first.
void match_expression(sqlite3_context* result, int /*count*/, sqlite3_value** values) {
  if (sqlite3_value_type(values[0]) == SQLITE_NULL || sqlite3_value_type(values[1]) == SQLITE_NULL) return;
  if (const auto* known = static_cast<const Pattern*>(sqlite3_get_auxdata(result, 0)))
    return sqlite3_result_int(result, known->matches(text_in(values[1])) ? 1 : 0);
  const Result<Pattern> pattern = Pattern::expression(std::string(text_in(values[0])));
  if (!pattern.ok())
    return sqlite3_result_error(result, ("not a regular expression: " + pattern.error().message).c_str(), -1);
  sqlite3_result_int(result, pattern->matches(text_in(values[1])) ? 1 : 0);
  sqlite3_set_auxdata(result, 0, new Pattern(*pattern), [](void* kept) { delete static_cast<Pattern*>(kept); });
}

/// The values of one group. All but the latest million wait in a temporary file.
class PercentileAggregate {
 public:
  Status add(double value, bool is_integer) {
    are_integers_ &= is_integer;
    latest_.push_back(ordered_bits(value));
    if (latest_.size() < kBatch) return {};
    if (!file_.is_open()) {
      Result<File> file = File::create_spool();
      if (!file.ok()) return file.error();
      file_ = std::move(*file);
    }
    Status status = file_.write_at(batches_++ * kBatch * sizeof(uint64_t), bytes_in(latest_));
    latest_.clear();
    return status;
  }

  Result<Cell> finish() {
    Percentiles percentiles;
    if (batches_ != 0) percentiles.stop_keeping();
    const std::array ranks{rank_of_percentile(percent, batches_ * kBatch + latest_.size())};
    for (std::vector<uint64_t> batch(batches_ != 0 ? kBatch : 0); !percentiles.is_done();
         percentiles.finish_pass(ranks, 18)) {
      for (uint64_t index = 0; index < batches_; ++index) {
        if (!file_.read_at(index * kBatch * sizeof(uint64_t), bytes_in(batch)))
          return Error{"cannot read " + file_.name()};
        for (const uint64_t value : batch) percentiles.add(value);
      }
      for (const uint64_t value : latest_) percentiles.add(value);
    }
    const double value = real_of_ordered(percentiles.value(0));
    return are_integers_ && std::abs(value) < 0x1p63 ? Cell(static_cast<int64_t>(value)) : Cell(value);
  }

  double percent = 0;

 private:
  static constexpr size_t kBatch = size_t{1} << 20U;

  static MutableBytes bytes_in(std::vector<uint64_t>& values) {
    return {reinterpret_cast<uint8_t*>(values.data()), values.size() * sizeof(uint64_t)};
  }

  std::vector<uint64_t> latest_;
  File file_;
  uint64_t batches_ = 0;
  bool are_integers_ = true;
};

void add_to_percentile(sqlite3_context* result, int /*count*/, sqlite3_value** values) {
  const int type = sqlite3_value_numeric_type(values[0]);
  const int percent_type = sqlite3_value_numeric_type(values[1]);
  const double percent = sqlite3_value_double(values[1]);
  if ((percent_type != SQLITE_INTEGER && percent_type != SQLITE_FLOAT) || percent < 0 || percent > 100)
    return sqlite3_result_error(result, "percentile() needs a number from 0 to 100 as its second argument", -1);
  if (type == SQLITE_NULL) return;
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
    return sqlite3_result_error(result, "percentile() got a value that is no number", -1);
  auto** slot = static_cast<PercentileAggregate**>(sqlite3_aggregate_context(result, sizeof(void*)));
  if (slot == nullptr) return sqlite3_result_error_nomem(result);
  if (*slot == nullptr) *slot = new PercentileAggregate;
  (*slot)->percent = percent;
  if (const Status status = (*slot)->add(sqlite3_value_double(values[0]), type == SQLITE_INTEGER); !status.ok())
    sqlite3_result_error(result, status.error().message.c_str(), -1);
}

void finish_percentile(sqlite3_context* result) {
  auto** slot = static_cast<PercentileAggregate**>(sqlite3_aggregate_context(result, 0));
  if (slot == nullptr || *slot == nullptr) return;
  const Result<Cell> cell = std::unique_ptr<PercentileAggregate>(*slot)->finish();
  cell.ok() ? set_result(result, *cell) : sqlite3_result_error(result, cell.error().message.c_str(), -1);
}

}  // namespace

int create_functions(sqlite3* connection, SqlSource& source) {
  constexpr int kFlags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
  constexpr std::tuple<const char*, int, void (*)(sqlite3_context*, int, sqlite3_value**)> kScalars[] = {
      {"arg", 2, look_up_attribute<false>},
      {"inherited_arg", 2, look_up_attribute<true>},
      {"overlap_ns", 4, measure_overlap},
      {"regexp", 2, match_expression}};
  for (const auto& [name, arguments, function] : kScalars) {
    if (const int status =
            sqlite3_create_function(connection, name, arguments, kFlags, &source, function, nullptr, nullptr);
        status != SQLITE_OK)
      return status;
  }
  return sqlite3_create_function(connection, "percentile", 2, kFlags, nullptr, nullptr, add_to_percentile,
                                 finish_percentile);
}

}  // namespace kymo::analysis
