// The parsed command line of `kymo` and `kymo-viewer`, as plain data.
#pragma once

#include <variant>

#include "client/analysis/attributes/condition.hpp"
#include "client/analysis/calls/reshaping.hpp"
#include "client/analysis/reports/print_options.hpp"
#include "client/record/target.hpp"
#include "common/base/time.hpp"

namespace kymo::cli {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
/// A gate cannot tell.
constexpr int kUnclear = 3;

struct RecordOptions {
  Target target;
  std::string output;  // if empty, the first free capture[-N].kymo
  std::optional<Nanos> duration;
};

struct ViewOptions {
  Target target;
  std::string file;
  std::vector<std::string> inspectors;  // files
  std::string report;                   // a file that is kept up to date with what the window shows
};

struct ListOptions {
  bool tokens = false;
  bool json = false;
  std::string ssh_host;
};

/// Only `--ssh` runs this command, so the help does not show it.
struct RelayOptions {};

/// A ReshapeStep whose name has not been looked up yet.
struct ReshapeOption {
  ReshapeStep::Kind kind = ReshapeStep::Kind::merge;
  std::optional<std::string> name;
};

/// Times count from the capture's start.
struct QueryOptions {
  std::string file;
  std::optional<Nanos> from;
  std::optional<Nanos> to;
  std::optional<std::string> thread;
  std::optional<std::string> process;
  std::optional<std::string> machine;
  bool per_machine = false;
  std::optional<std::string> under;  // a function's name
  bool samples = false;
  bool gpu = false;
  std::optional<std::string> event;
  std::optional<std::string> within;  // a zone's name
  std::optional<uint32_t> core;
  bool is_unknown = false;  // only the time before the first task ran on `core`
  bool cpu_time = false;
  bool shows_idle = false;          // idle threads are not folded into one row
  std::optional<std::string> area;  // "variable=value"
  std::optional<std::string> task;
  std::vector<Condition> where;
  bool spans = false;                   // the query is of spans, and so are the keys of `where`
  std::vector<std::string> inspectors;  // files
  std::vector<std::string> symbols;     // folders
  bool wants_states = false;            // run the capture's saved inspectors too
  bool json = false;
  bool csv = false;
  std::vector<ReshapeOption> reshaping;
};

struct InfoOptions : QueryOptions {
  std::optional<size_t> top;
};

/// What `kymo stats` reports on. The values up to `locks` must match analysis::Topic.
enum class StatsData { states, tasks, spans, flows, signals, locks, memory, processes, findings, zones };

/// The command-line flag that selects `data`.
const char* flag_of(StatsData data);

struct StatsOptions : QueryOptions {
  StatsData data = StatsData::zones;
  // When memory is counted as live, if not at the end.
  bool at_peak = false;
  std::optional<Nanos> at;

  std::optional<size_t> top;
  static constexpr size_t kUsualOrder = SIZE_MAX;

  size_t order = kUsualOrder;  // or a CallTree::Order
  bool per_thread = false;
  std::optional<std::string> function;
  bool frames = false;
  std::optional<Nanos> budget;
  std::optional<size_t> frame;
  std::vector<std::string> group_by;
  std::optional<std::string> attribute;
  bool percentiles = false;
};

struct TreeOptions : QueryOptions {
  size_t order = 0;
  bool per_thread = false;
  bool bottom_up = false;
  uint32_t depth = UINT32_MAX;
  double least_share = 0;
  std::vector<std::string> path;
  std::string metric = "time";
};

struct CallersOptions : QueryOptions {
  std::string name;
};

struct AnnotateOptions : QueryOptions {
  std::string name;
  bool shows_code = true;
};

struct PathOptions : QueryOptions {
  std::string name;
  std::optional<Nanos> at;
};

struct OutliersOptions : QueryOptions {
  std::string name;
  double slowest_share = 0.01;
  std::vector<Condition> chosen;
  std::optional<size_t> top;
};

struct ImbalanceOptions : QueryOptions {
  static constexpr size_t kProcesses = 1;  // as `peers`; 0 is for all kinds
  static constexpr size_t kThreads = 2;

  std::optional<std::string> waits;
  std::optional<std::string> function;
  size_t peers = 0;
  std::optional<size_t> top;
};

/// With `shows_schema`, `file` is the name of a table, or empty.
struct SqlOptions : QueryOptions {
  std::optional<std::string> query;
  bool shows_schema = false;
};

/// What a gate does with its verdicts.
struct VerdictOptions {
  int fail_status = 1;
  std::optional<int> unclear_status;
  std::optional<std::string> markdown;  // files
  std::optional<std::string> junit;

  [[nodiscard]] bool takes_output() const { return markdown == "-" || junit == "-"; }
};

constexpr Nanos kUsualTimeLimit = 300 * kSecond;

/// The inherited `file` is the first of `new_files`.
struct CompareOptions : QueryOptions {
  std::string old_file;
  std::vector<std::string> old_files;
  std::vector<std::string> new_files;
  bool runs_commands = false;  // each side is one shell command
  std::optional<Nanos> time_limit;
  std::optional<Nanos> old_from;
  std::optional<Nanos> old_to;
  size_t per = 0;  // a Per
  std::optional<double> fail_over;
  std::string metric = "time";
  std::vector<double> percents;
  bool frames = false;
  size_t top = SIZE_MAX;
  VerdictOptions verdicts;
};

struct CheckOptions : QueryOptions {
  std::string budget;  // a file
  VerdictOptions verdicts;
};

struct ImportOptions {
  std::string file;
  std::string output;
};

struct ExportOptions : QueryOptions {
  std::string output;
  std::string format;  // a name in the table of formats
  bool has_command_lines = false;
  bool strips = false;
  std::optional<bool> has_source;  // by default, only a capture has it
  std::vector<std::string> tags;   // KEY=VALUE
};

struct MergeOptions {
  std::vector<std::string> files;
  std::vector<std::string> offset_texts;
  std::vector<std::optional<Nanos>> offsets;  // by file
  std::string output;
};

struct CompactOptions {
  std::string file;
  std::string output;
};

struct RenderOptions {
  std::string file;
  std::string output;
  std::optional<Nanos> from;
  std::optional<Nanos> to;
  PrintOptions print_options;
  std::optional<std::string> view;
  std::optional<std::string> layout;  // a template's name or file
  std::optional<std::string> filter;
  std::optional<Nanos> bin;
  std::vector<std::string> functions;
  std::string find;
  bool xray = false;
  std::vector<std::string> inspectors;  // files
  std::vector<std::string> symbols;
};

/// Help, the version or a usage error has been printed, and there is nothing more to do.
struct Finished {
  int status = 0;
};

using Command = std::variant<Finished, RecordOptions, ViewOptions, ListOptions, RelayOptions, InfoOptions, StatsOptions,
                             TreeOptions, CallersOptions, AnnotateOptions, PathOptions, OutliersOptions,
                             ImbalanceOptions, SqlOptions, CompareOptions, CheckOptions, ImportOptions, ExportOptions,
                             MergeOptions, CompactOptions, RenderOptions>;

/// `arguments` are those after the program's name.
Command parse_arguments(std::vector<std::string> arguments);

}  // namespace kymo::cli
