#include "client/cli/file_options.hpp"

#include <fmt/core.h>

#include "client/formats/export/export.hpp"

namespace kymo {
namespace {

void add_capture_output(CLI::App& command, std::string& output) {
  command.add_option("-o,--output", output, "The capture to write")->required()->type_name("FILE");
}

/// Nobody wants a capture in a file that is named as something else.
void check_capture_output(const std::string& output) {
  if (const ExportFormat* format = format_of_path(output); format != nullptr && format != format_named("kymo"))
    throw CLI::ValidationError("--output",
                               fmt::format("this writes a .kymo file; for .{}, use `kymo export`", format->name));
}

}  // namespace

void add_import(CLI::App& app, ImportOptions& options, std::optional<Command>& result) {
  CLI::App& command = *app.add_subcommand("import", "Turn another tool's trace or profile into a capture");
  command.add_option("IN", options.file, "A file, or - for standard input")->required()->type_name("");
  add_capture_output(command, options.output);
  command.footer(
      "It reads Trace Event JSON, folded stacks, perf script text, pprof, BTF and Kymo's CSV, plain or packed with\n"
      "gzip or zstd. Every other command takes these too; a capture only opens faster.\n\n"
      "Examples:\n  kymo import trace.json.gz -o trace.kymo\n  perf script | kymo import - -o perf.kymo");
  command.callback([&] {
    check_capture_output(options.output);
    result = options;
  });
}

void add_merge(CLI::App& app, MergeOptions& options, std::optional<Command>& result) {
  CLI::App& command = *app.add_subcommand("merge", "Put several captures or traces on one timeline");
  command.add_option("FILES", options.files, "Two or more")->required()->type_name("");
  add_capture_output(command, options.output);
  command.footer("Example:\n  kymo merge client.kymo server.kymo -o both.kymo");
  command.callback([&] {
    if (options.files.size() < 2) throw CLI::ValidationError("merge needs two files or more");
    check_capture_output(options.output);
    result = options;
  });
}

void add_compact(CLI::App& app, CompactOptions& options, std::optional<Command>& result) {
  CLI::App& command = *app.add_subcommand("compact", "Write a capture smaller, to keep or to send");
  command.add_option("FILE", options.file, "A capture, or another tool's trace")->required()->type_name("");
  add_capture_output(command, options.output);
  command.footer(
      "It packs with zstd. Nothing is left out, and the result opens like any capture.\n\n"
      "Example:\n  kymo compact run.kymo -o small.kymo");
  command.callback([&] {
    if (options.output == kStandardStream) throw CLI::ValidationError("--output", "compact needs a file to write");
    check_capture_output(options.output);
    result = options;
  });
}

void add_output(CLI::App& command, ExportOptions& options) {
  command.add_option("-o,--output", options.output, "The file to write, or - for standard output")
      ->required()
      ->type_name("FILE");
  command.add_option("--format", options.format, "One of the endings below, if the file has another")
      ->type_name("ENDING");
  std::string footer = "The ending chooses the format:\n";
  for (const ExportFormat& format : export_formats()) footer += fmt::format("  .{:8}{}\n", format.name, format.purpose);
  command.footer(footer +
                 "For a table as CSV, give --csv to stats, tree, callers, path or compare.\n\nExamples:\n"
                 "  kymo export run.kymo -o report.html\n  kymo export run.kymo -o hitch.kymo --from 12s --to 13s\n"
                 "  kymo export run.kymo -o - --format json | gzip > run.json.gz");
}

void check_output(ExportOptions& options) {
  const bool is_named = !options.format.empty();
  const ExportFormat* format = is_named ? format_of_path("." + options.format) : format_of_path(options.output);
  if (format != nullptr) {
    options.format = format->name;
    options.wants_states = options.format != "kymo" && options.format != "folded" && options.format != "pprof";
    return;
  }
  if (!is_named && Paper::format_of(options.output)) throw CLI::ValidationError("for a picture, use `kymo render`");
  if (!is_named && (options.output.ends_with(".gz") || options.output.ends_with(".zst")))
    throw CLI::ValidationError("an export is not packed; pipe it, as in `-o - --format json | gzip > run.json.gz`");
  std::string endings;
  for (const ExportFormat& each : export_formats()) endings += fmt::format(" {}{}", is_named ? "" : ".", each.name);
  throw CLI::ValidationError(is_named ? "--format must be one of" + endings
                                      : "give --format, or a name that ends in one of" + endings);
}

}  // namespace kymo
