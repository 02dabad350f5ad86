// The tables that SQL sees, and the interface between them and SQLite. A table holds nothing: its cursor reads the
// index while a query runs, and only the parts that the query's constraints leave.
#pragma once

#include "client/analysis/scan/scan_context.hpp"

namespace kymo::analysis {

/// A column's value, or NULL. A text must last until the cursor moves.
using Cell = std::variant<std::monostate, int64_t, double, std::string_view>;

/// What a query demands of a table's rows. A cursor may give further rows, since SQLite checks each again.
struct Constraints {
  std::optional<int64_t> id;
  std::optional<int64_t> parent;
  std::optional<int64_t> track;
  std::optional<int64_t> thread;
  std::optional<std::string> name;
  std::optional<std::string> key;
  // As the columns have them, from the capture's start.
  Bounds start;
  Bounds end;
  Bounds duration;
  std::array<int64_t, 2> arguments{};  // of a table that is called like a function
};

/// What the tables of one database share.
class SqlSource {
 public:
  /// Unless `has_all_threads`, the tables have only the threads of the scope's tracks.
  SqlSource(Capture& capture, const Snapshot& snapshot, const Scope& scope, bool has_all_threads);

  [[nodiscard]] bool has_track(TrackIndex index) const { return index < thread_ids_.size() && is_chosen_[index]; }
  /// The id of the track that stands for all tracks of this one's thread. NULL if it belongs to none.
  [[nodiscard]] Cell thread_id(TrackIndex index) const;
  /// Whether the track fits the constraints on tracks and threads.
  [[nodiscard]] bool fits(TrackIndex index, const Constraints& constraints) const;
  /// The chosen tracks that `accepts` takes.
  [[nodiscard]] std::vector<TrackIndex> tracks_where(bool (*accepts)(const Track&, TrackIndex)) const;

  [[nodiscard]] Cell time(Nanos moment) const { return moment - context.snapshot.begin; }
  /// The moment for a bound on a column of times.
  [[nodiscard]] Nanos moment(int64_t bound) const;
  /// NULL for the empty name.
  [[nodiscard]] Cell text(NameId name) const;

  ScanContext context;
  std::set<std::string, std::less<>> missed_keys;  // some that `arg` did not find on a zone

 private:
  std::vector<bool> is_chosen_;
  std::vector<TrackIndex> thread_ids_;
};

Cell cell_of(const AttributeValue& value);
/// "integer", "real", "boolean" or "text".
Cell type_of(const AttributeValue& value);
inline Cell cell_of_index(auto index) {
  return index != UINT32_MAX ? Cell(int64_t{index}) : Cell();
}

class RowCursor {
 public:
  explicit RowCursor(SqlSource& of) : source(of) {}
  virtual ~RowCursor() = default;

  /// Goes back to before the first row.
  virtual void start(const Constraints& constraints) = 0;
  /// Returns false at the end.
  virtual bool next() = 0;
  /// A number for the row that does not depend on the constraints.
  virtual int64_t row_id() = 0;

  SqlSource& source;
  std::string room;  // for the text of the cell that was asked for last
};

struct SqlColumn {
  /// The constraint that a comparison with the column becomes.
  enum class Role : uint8_t { none, id, parent, track, thread, name, key, start, end, duration, argument };

  const char* name;
  const char* type;
  const char* meaning;
  Role role;
  std::function<Cell(RowCursor&)> read;
};

/// A column of a table whose cursor is a `Cursor`.
template <typename Cursor>
SqlColumn column_of(const char* name, const char* type, const char* meaning,
                    std::type_identity_t<Cell (*)(Cursor&)> read, SqlColumn::Role role = SqlColumn::Role::none) {
  return {name, type, meaning, role, [read](RowCursor& cursor) { return read(static_cast<Cursor&>(cursor)); }};
}

constexpr const char* kInteger = "INTEGER";
constexpr const char* kTextType = "TEXT";
constexpr const char* kAnyType = "";

struct SqlTable {
  const char* name;
  const char* meaning;
  std::vector<SqlColumn> columns;
  std::function<std::unique_ptr<RowCursor>(SqlSource&)> open;
  bool is_small = false;  // it has about as many rows as there are tracks

  /// "zones", or with its arguments, "ancestors(zone_id)".
  [[nodiscard]] std::string signature() const;
};

struct SqlFunction {
  const char* signature;
  const char* meaning;
};

struct SqlExample {
  const char* title;
  const char* query;
};

std::span<const SqlTable> sql_tables();
/// Those that Kymo adds to SQLite's own.
std::span<const SqlFunction> sql_functions();
std::span<const SqlExample> sql_examples();

// Each appends some of `sql_tables`, and has a file of its own.
void add_zone_tables(std::vector<SqlTable>& tables);
void add_sample_tables(std::vector<SqlTable>& tables);
void add_point_tables(std::vector<SqlTable>& tables);
void add_track_tables(std::vector<SqlTable>& tables);

}  // namespace kymo::analysis
