#include "client/analysis/sql/database.hpp"

#include <fmt/core.h>

#include "client/analysis/attributes/key.hpp"
#include "client/analysis/search/nearest_names.hpp"
#include "client/analysis/sql/bindings.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

constexpr int64_t kMostHeapBytes = int64_t{192} << 20U;
constexpr int kLongestValueBytes = 16 << 20;
constexpr int kStepsPerProgressReport = 20'000;
constexpr const char* kOnlyReading = "a query can only read the capture, with SELECT or WITH";

/// Reading is all that is allowed. Of SQLite's own functions, those two reach beyond the database.
int authorize(void* /*context*/, int action, const char* /*first*/, const char* second, const char* /*database*/,
              const char* /*view*/) {
  if (action == SQLITE_FUNCTION)
    return sqlite3_stricmp(second, "load_extension") == 0 || sqlite3_stricmp(second, "fts3_tokenizer") == 0
               ? SQLITE_DENY
               : SQLITE_OK;
  return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE ? SQLITE_OK : SQLITE_DENY;
}

Cell cell_in(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL: return {};
    case SQLITE_INTEGER: return int64_t{sqlite3_column_int64(statement, column)};
    case SQLITE_FLOAT: return sqlite3_column_double(statement, column);
    default: {
      const auto* letters = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      return std::string_view(letters, static_cast<size_t>(sqlite3_column_bytes(statement, column)));
    }
  }
}

/// Returns SQLite's status.
int give_rows(sqlite3_stmt* statement, const SqlSink& sink) {
  // A query that fails at once has no heading.
  int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE) return status;
  std::vector<std::string> names;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    const std::string name = sqlite3_column_name(statement, column);
    std::string unique = name;
    for (int count = 2; std::ranges::count(names, unique) != 0; ++count) unique = fmt::format("{}_{}", name, count);
    names.push_back(unique);
  }
  sink.on_columns(names);
  for (std::vector<Cell> cells(names.size()); status == SQLITE_ROW; status = sqlite3_step(statement)) {
    for (size_t column = 0; column < cells.size(); ++column)
      cells[column] = cell_in(statement, static_cast<int>(column));
    if (!sink.on_row(cells)) return SQLITE_OK;
  }
  return status == SQLITE_DONE ? SQLITE_OK : status;
}

/// The names of the columns of the tables that the query mentions.
std::vector<std::string> columns_near(std::string_view text) {
  std::vector<std::string> names;
  for (const SqlTable& table : sql_tables()) {
    if (sqlite3_strlike(fmt::format("%{}%", table.name).c_str(), std::string(text).c_str(), 0) != 0) continue;
    for (const SqlColumn& column : table.columns) names.emplace_back(column.name);
  }
  return names;
}

}  // namespace

Database::Database(Run run, bool has_all_threads)
    : run_(std::move(run)), source_(*run_.capture, *run_.snapshot, run_.scope, has_all_threads) {}

Database::~Database() {
  sqlite3_close(connection_);
}

Result<std::unique_ptr<Database>> Database::open(Run run, bool has_all_threads) {
  std::unique_ptr<Database> database(new Database(std::move(run), has_all_threads));
  sqlite3*& connection = database->connection_;
  sqlite3_hard_heap_limit64(kMostHeapBytes);
  int status = sqlite3_open_v2(":memory:", &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  std::array<const char*, 3> kept_modules{"json_each", "json_tree", nullptr};
  if (status == SQLITE_OK) status = sqlite3_drop_modules(connection, kept_modules.data());
  if (status == SQLITE_OK) status = create_virtual_tables(connection, database->source_);
  if (status == SQLITE_OK) status = create_functions(connection, database->source_);
  // The JSON tables are declared at their first use, which the authorizer would refuse.
  const char* setup =
      "PRAGMA temp_store = FILE; PRAGMA cache_size = -32000; PRAGMA query_only = ON;"
      "SELECT key FROM json_each('[]') UNION SELECT key FROM json_tree('[]') WHERE 0 UNION SELECT name FROM "
      "pragma_function_list";
  const auto note_name = [](void* names, int, char** values, char**) {
    static_cast<std::vector<std::string>*>(names)->emplace_back(values[0]);
    return 0;
  };
  if (status == SQLITE_OK) status = sqlite3_exec(connection, setup, note_name, &database->function_names_, nullptr);
  if (status != SQLITE_OK) return Error{std::string("cannot start SQLite: ") + sqlite3_errmsg(connection)};

  // Otherwise a misspelt name in double quotes would quietly become a text.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, kLongestValueBytes);
  sqlite3_set_authorizer(connection, authorize, nullptr);
  sqlite3_progress_handler(
      connection, kStepsPerProgressReport,
      [](void* context) { return static_cast<ScanContext*>(context)->go_on() ? 0 : 1; }, &database->source_.context);
  return database;
}

Error Database::error_in(std::string_view text, size_t start, int status) const {
  if (status == SQLITE_INTERRUPT) return cancelled();
  if (status == SQLITE_NOMEM) return {"the query needs more than its 192 MiB of memory"};
  std::string message = sqlite3_errmsg(connection_);
  const std::string name = message.substr(std::min(message.find(": ") + 2, message.size()));
  const int own_offset = sqlite3_error_offset(connection_);
  size_t offset = own_offset >= 0 ? start + static_cast<size_t>(own_offset) : text.find_first_not_of(" \t\r\n", start);
  std::string advice;
  if (message.starts_with("no such column: ")) {
    advice = nearest_names(name.substr(name.rfind('.') + 1), columns_near(text));
    if (text.find('"' + name + '"') != std::string_view::npos) advice += "; a text goes in single quotes";
  } else if (message.starts_with("no such table: ")) {
    std::vector<std::string> tables;
    for (const SqlTable& table : sql_tables()) tables.emplace_back(table.name);
    advice = nearest_names(name, tables);
    if (const size_t found = text.find(name, start); own_offset < 0 && found != std::string_view::npos) offset = found;
  } else if (message.starts_with("no such function: ")) {
    advice = nearest_names(name, function_names_);
  } else if (status == SQLITE_AUTH || status == SQLITE_READONLY ||
             message.find("not authorized") != std::string::npos || message.ends_with("may not be modified")) {
    message = kOnlyReading;
  } else if (message == "incomplete input") {
    offset = text.size();
  }
  const std::string_view before = text.substr(0, offset);
  return {fmt::format("line {}, column {}: {}{}", std::ranges::count(before, '\n') + 1,
                      count_characters(valid_utf8(before.substr(before.rfind('\n') + 1))) + 1, printable(message),
                      advice)};
}

Status Database::run(std::string_view text, const SqlSink& sink, const OnProgress& on_progress) {
  constexpr size_t kLongestQuery = size_t{1} << 20U;
  if (text.size() > kLongestQuery) return Error{"the query is over 1 MiB long"};
  if (text.find('\0') != std::string_view::npos)
    return Error{"the query has a zero byte; " + std::string(kEncodingAdvice)};
  source_.context.restart(on_progress);
  source_.missed_keys.clear();
  Status result;
  for (size_t start = 0; result.ok() && start < text.size();) {
    sqlite3_stmt* prepared = nullptr;
    const char* tail = nullptr;
    int status = sqlite3_prepare_v2(connection_, &text[start], static_cast<int>(text.size() - start), &prepared, &tail);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
    if (status == SQLITE_OK && statement != nullptr)
      status = sqlite3_stmt_readonly(prepared) != 0 && sqlite3_column_count(prepared) != 0 ? give_rows(prepared, sink)
                                                                                           : SQLITE_READONLY;
    if (status != SQLITE_OK) result = error_in(text, start, status);
    start = static_cast<size_t>(tail - text.data());
  }
  source_.context.restart({});
  return result;
}

std::vector<std::string> Database::warnings() const {
  std::vector<std::string> all;
  if (source_.context.has_cut_details()) all.emplace_back(kCutDetailsWarning);
  Reader reader(*run_.capture);
  for (const std::string& name : source_.missed_keys) {
    const Key key{Key::Kind::attribute, name};
    const Status status = check_key(reader, *run_.snapshot, key);
    if (!status.ok() && !check_key(reader, *run_.snapshot, key, true).ok()) all.push_back(status.error().message);
  }
  return all;
}

std::optional<std::pair<TrackIndex, FoundZone>> Database::zone_with_id(int64_t id) {
  const HeldZone held = source_.context.zone_with_id(id);
  return held.zone ? std::optional(std::pair(held.leaf->track, held.zone.whole())) : std::nullopt;
}

bool is_complete_sql(const std::string& text) {
  return sqlite3_complete(text.c_str()) != 0;
}

std::string spelling_of(const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&cell)) return fmt::format("{}", *real);
  const auto* text = std::get_if<std::string_view>(&cell);
  return text != nullptr ? std::string(*text) : "";
}

}  // namespace kymo::analysis
