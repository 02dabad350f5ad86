// `kymo annotate`: prints a function's source and disassembly, with the share of each line and instruction.

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"

namespace kymo::cli {
namespace {

/// The two columns of a line or an instruction, which are blank without samples.
std::string share_columns(const MetricValues& values, int64_t total) {
  const auto column = [&](int64_t weight) {
    return weight != 0 ? fmt::format("{:5.1f} %", 100 * to_double(weight) / to_double(total)) : std::string(7, ' ');
  };
  return column(values.self) + "  " + column(values.inclusive);
}

void print_source(const SourceView& view, bool is_sampled) {
  fmt::print("{}{}\n\n", printable(view.file.path),
             view.file.is_embedded ? ", as recorded"
             : view.is_newer       ? ", changed after the capture"
                                   : "");
  fmt::print("{}  {:>6}\n", is_sampled ? "   self    total" : "    calls       self      total", "line");
  for (uint32_t line = view.first_line; line != 0 && line <= view.last_line; ++line) {
    std::string columns(is_sampled ? 16 : 31, ' ');
    if (const auto found = view.samples.lines.find(line); found != view.samples.lines.end())
      columns = share_columns(found->second, view.samples.total);
    if (const auto found = view.times.find(line); found != view.times.end())
      columns = fmt::format("{:>9}  {:>9}  {:>9}", format_count(found->second.count()), format_time(found->second.self),
                            format_time(found->second.inclusive));
    const std::string& text = view.file.lines[line - 1].text;
    fmt::print("{}  {:6}{}{}\n", columns, line, text.empty() ? "" : "  ", text);
  }
}

void print_code(const SourceView& view) {
  const CodeListing& code = view.code;
  fmt::print("{} in {}\n\n   self    total    line   address\n",
             code.function.empty() ? "code" : printable(code.function), printable(code.module));
  for (const CodeListing::Row& row : code.rows) {
    const Instruction& instruction = row.instruction;
    std::string text = instruction.operands.empty()
                           ? instruction.mnemonic
                           : fmt::format("{:7} {}", instruction.mnemonic, instruction.operands);
    if (!instruction.target.empty()) text += "  ; " + printable(instruction.target);
    fmt::print("{}  {:>6}  {:8x}  {}\n", share_columns(row.values, view.samples.total),
               row.line != 0 ? std::to_string(row.line) : "", instruction.address, text);
  }
}

int print_annotation(const AnnotateOptions& options, Query& query) {
  Result<NameId> function = query.find_function(options.name);
  if (!function.ok()) return query.fail(function.error());
  Reader reader(*query.capture);
  const Dictionary& dictionary = reader.dictionary();
  const bool is_sampled = query.scope.event != 0;
  SiteId site = dictionary.first_site_of(*function, is_sampled);
  if (site == 0) site = dictionary.first_site_of(*function);
  const auto modules = options.shows_code ? std::make_shared<Modules>(SymbolSearchPaths{options.symbols}) : nullptr;
  const SourceView view = *read_source(
      reader, *query.snapshot, {query.scope, dictionary.site(site), {}, options.file, modules}, show_progress());
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const std::vector<std::string> warnings = query.warn();
  const bool has_source = view.first_line != 0;
  const bool has_code = !view.code.rows.empty();
  const std::string why_no_source =
      view.error.empty() ? printable(view.file.path) + " is shorter than it was" : view.error;
  if (!has_source) print_error("no source for '" + options.name + "': " + why_no_source);
  if (!view.code_error.empty() && (is_sampled || !has_source)) print_error("no disassembly: " + view.code_error);
  if (!has_source && !has_code) return kFailure;
  if (options.json) {
    print_annotation_json(query, *function, view, warnings);
    return 0;
  }
  if (has_source) print_source(view, is_sampled);
  if (has_source && has_code) std::puts("");
  if (has_code) print_code(view);
  return 0;
}

}  // namespace

int run_annotate(const AnnotateOptions& options) {
  return with_query(options, [&](Query& query) {
    // A name that no zone has may be a sampled function's.
    const std::vector<NameId> events = sampled_events(*query.snapshot);
    if (query.scope.event == 0 && !events.empty() && !query.find_function(options.name).ok()) {
      query.scope.tracks = tracks_of(*query.snapshot, query.scope.tracks, events[0]);
      query.scope.event = events[0];
    }
    return print_annotation(options, query);
  });
}

}  // namespace kymo::cli
