// Presents each SqlTable as a virtual table, and turns a query's comparisons into its Constraints.
#include <cmath>
#include <set>

#include "client/analysis/sql/bindings.hpp"

namespace kymo::analysis {
namespace {

struct VirtualTable : sqlite3_vtab {
  const SqlTable* table = nullptr;
  SqlSource* source = nullptr;
};

struct VirtualCursor : sqlite3_vtab_cursor {
  std::unique_ptr<RowCursor> rows;
  bool is_at_end = true;
};

const SqlTable& table_behind(sqlite3_vtab* base) {
  return *static_cast<VirtualTable*>(base)->table;
}

bool is_bounded(SqlColumn::Role role) {
  return role == SqlColumn::Role::start || role == SqlColumn::Role::end || role == SqlColumn::Role::duration;
}

int connect_table(sqlite3* connection, void* source, int /*count*/, const char* const* words, sqlite3_vtab** made,
                  char** /*error*/) {
  const SqlTable& table = *std::ranges::find(sql_tables(), std::string_view(words[2]), &SqlTable::name);
  std::string declaration;
  for (const SqlColumn& column : table.columns) {
    declaration.append(declaration.empty() ? "CREATE TABLE x(\"" : ", \"")
        .append(column.name)
        .append("\" ")
        .append(column.type);
    if (column.role == SqlColumn::Role::argument) declaration += " HIDDEN";
  }
  const int status = sqlite3_declare_vtab(connection, (declaration + ")").c_str());
  if (status == SQLITE_OK) *made = new VirtualTable{{}, &table, static_cast<SqlSource*>(source)};
  return status;
}

int disconnect_table(sqlite3_vtab* base) {
  delete static_cast<VirtualTable*>(base);
  return SQLITE_OK;
}

/// The plan's text has two letters for each constraint that is passed on: its column, and its operator. The estimates
/// only need to order the plans: a look-up by id goes before a range of time, and that before a name or a key.
int plan_table(sqlite3_vtab* base, sqlite3_index_info* info) {
  using enum SqlColumn::Role;
  const SqlTable& table = table_behind(base);
  double rows = table.is_small ? 100 : 1e8;
  double start_cost = 1;
  std::string plan;
  std::set<int> arguments;
  for (int index = 0; index < info->nConstraint; ++index) {
    const auto& constraint = info->aConstraint[index];
    const SqlColumn::Role role =
        constraint.iColumn >= 0 ? table.columns[static_cast<size_t>(constraint.iColumn)].role : none;
    const bool is_equality = constraint.op == SQLITE_INDEX_CONSTRAINT_EQ;
    const bool is_order = constraint.op == SQLITE_INDEX_CONSTRAINT_GT || constraint.op == SQLITE_INDEX_CONSTRAINT_GE ||
                          constraint.op == SQLITE_INDEX_CONSTRAINT_LT || constraint.op == SQLITE_INDEX_CONSTRAINT_LE;
    if (role == argument && is_equality && constraint.usable == 0) return SQLITE_CONSTRAINT;
    if (role == none || constraint.usable == 0 || !(is_equality || (is_order && is_bounded(role)))) continue;
    if (sqlite3_stricmp(sqlite3_vtab_collation(info, index), "BINARY") != 0) continue;
    if (role == argument && !arguments.insert(constraint.iColumn).second) continue;
    plan.append({static_cast<char>('A' + constraint.iColumn), static_cast<char>(constraint.op)});
    info->aConstraintUsage[index] = {static_cast<int>(plan.size() / 2), static_cast<unsigned char>(role == argument)};
    rows = role == id                           ? 1
           : role == parent || role == argument ? std::min(rows, 10.0)
                                                : rows / (role == start || role == end ? 30 : 3);
    if (role == start || role == end) start_cost = 20;
  }
  if (std::ssize(arguments) != std::ranges::count(table.columns, argument, &SqlColumn::role)) {
    base->zErrMsg = sqlite3_mprintf("%s needs its arguments, as in FROM %s", table.name, table.signature().c_str());
    return SQLITE_ERROR;
  }
  info->idxStr = sqlite3_mprintf("%s", plan.c_str());
  info->needToFreeIdxStr = 1;
  info->estimatedRows = std::llround(std::max(rows, 1.0));
  info->estimatedCost = start_cost + rows;
  return info->idxStr != nullptr ? SQLITE_OK : SQLITE_NOMEM;
}

/// The integers that a comparison with `value` can accept, or more.
Bounds bounds_for(int comparison, sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  if (type == SQLITE_NULL) return {1, 0};
  Bounds equal{sqlite3_value_int64(value), sqlite3_value_int64(value)};
  if (type == SQLITE_FLOAT && std::abs(sqlite3_value_double(value)) < 0x1p62) {
    equal = {std::llround(std::floor(sqlite3_value_double(value))),
             std::llround(std::ceil(sqlite3_value_double(value)))};
  } else if (type != SQLITE_INTEGER) {
    return {};
  }
  if (comparison == SQLITE_INDEX_CONSTRAINT_EQ) return equal;
  const bool is_lower = comparison == SQLITE_INDEX_CONSTRAINT_GT || comparison == SQLITE_INDEX_CONSTRAINT_GE;
  return is_lower ? Bounds{.least = equal.least} : Bounds{.most = equal.most};
}

/// Returns false if no row can meet the constraint.
bool add_constraint(const SqlTable& table, size_t column, int comparison, sqlite3_value* value,
                    Constraints& constraints) {
  using enum SqlColumn::Role;
  const SqlColumn::Role role = table.columns[column].role;
  if (role == name || role == key) {
    if (sqlite3_value_type(value) == SQLITE_TEXT) (role == name ? constraints.name : constraints.key) = text_in(value);
    return sqlite3_value_type(value) != SQLITE_NULL;
  }
  const Bounds bounds = bounds_for(comparison, value);
  if (is_bounded(role)) {
    Bounds& all = role == start ? constraints.start : role == end ? constraints.end : constraints.duration;
    all = {std::max(all.least, bounds.least), std::min(all.most, bounds.most)};
    return all.least <= all.most;
  }
  if (role == argument) {
    constraints.arguments[table.columns[column - 1].role == argument ? 1 : 0] = bounds.least;
    return bounds.least <= bounds.most && bounds != Bounds{};
  }
  (role == id       ? constraints.id
   : role == parent ? constraints.parent
   : role == track  ? constraints.track
                    : constraints.thread) = bounds.least;
  return bounds.least == bounds.most;
}

int step_cursor(sqlite3_vtab_cursor* base) {
  auto& cursor = *static_cast<VirtualCursor*>(base);
  cursor.is_at_end = !cursor.rows->next();
  return cursor.rows->source.context.is_cancelled() ? SQLITE_INTERRUPT : SQLITE_OK;
}

int start_cursor(sqlite3_vtab_cursor* base, int /*number*/, const char* plan, int count, sqlite3_value** values) {
  auto& cursor = *static_cast<VirtualCursor*>(base);
  Constraints constraints;
  cursor.is_at_end = true;
  for (sqlite3_value* value : std::span(values, static_cast<size_t>(count))) {
    if (!add_constraint(table_behind(base->pVtab), static_cast<size_t>(plan[0] - 'A'), plan[1], value, constraints))
      return SQLITE_OK;
    plan += 2;
  }
  cursor.rows->start(constraints);
  return step_cursor(base);
}

sqlite3_module module_for_tables() {
  sqlite3_module module{};
  module.xCreate = connect_table;
  // A module whose two functions are the same could also be used as a table by its own name.
  module.xConnect = [](sqlite3* connection, void* source, int count, const char* const* words, sqlite3_vtab** made,
                       char** error) { return connect_table(connection, source, count, words, made, error); };
  module.xBestIndex = plan_table;
  module.xDisconnect = module.xDestroy = disconnect_table;
  module.xOpen = [](sqlite3_vtab* base, sqlite3_vtab_cursor** made) {
    *made = new VirtualCursor{{}, table_behind(base).open(*static_cast<VirtualTable*>(base)->source)};
    return SQLITE_OK;
  };
  module.xClose = [](sqlite3_vtab_cursor* base) {
    delete static_cast<VirtualCursor*>(base);
    return SQLITE_OK;
  };
  module.xFilter = start_cursor;
  module.xNext = step_cursor;
  module.xEof = [](sqlite3_vtab_cursor* base) { return static_cast<VirtualCursor*>(base)->is_at_end ? 1 : 0; };
  module.xColumn = [](sqlite3_vtab_cursor* base, sqlite3_context* result, int column) {
    set_result(
        result,
        table_behind(base->pVtab).columns[static_cast<size_t>(column)].read(*static_cast<VirtualCursor*>(base)->rows));
    return SQLITE_OK;
  };
  // SQLite joins the parts of an OR by their rows' ids, so those must not depend on the constraints.
  module.xRowid = [](sqlite3_vtab_cursor* base, sqlite3_int64* id) {
    *id = static_cast<VirtualCursor*>(base)->rows->row_id();
    return SQLITE_OK;
  };
  return module;
}

}  // namespace

void set_result(sqlite3_context* result, const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return sqlite3_result_int64(result, *integer);
  if (const auto* real = std::get_if<double>(&cell)) return sqlite3_result_double(result, *real);
  const auto* text = std::get_if<std::string_view>(&cell);
  if (text == nullptr) return sqlite3_result_null(result);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's constant
  sqlite3_result_text64(result, text->empty() ? "" : text->data(), text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

std::string_view text_in(sqlite3_value* value) {
  const auto* letters = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return {letters, static_cast<size_t>(sqlite3_value_bytes(value))};
}

int create_virtual_tables(sqlite3* connection, SqlSource& source) {
  static const sqlite3_module kModule = module_for_tables();
  std::string statements;
  for (const SqlTable& table : sql_tables())
    statements.append("CREATE VIRTUAL TABLE \"").append(table.name).append("\" USING kymo;");
  const int status = sqlite3_create_module(connection, "kymo", &kModule, &source);
  return status != SQLITE_OK ? status : sqlite3_exec(connection, statements.c_str(), nullptr, nullptr, nullptr);
}

}  // namespace kymo::analysis
