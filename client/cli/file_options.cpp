#include "client/cli/file_options.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "client/analysis/search/pattern.hpp"
#include "client/analysis/units.hpp"
#include "client/formats/export.hpp"

namespace kymo::cli {
namespace {

void add_capture_output(CLI::App& command, std::string& output) {
  command.add_option("-o,--output", output, "The capture to write")->required()->type_name("FILE");
}

/// Refuses to write a capture to a file whose extension names another format.
void check_capture_output(const std::string& output) {
  if (const ExportFormat* format = format_of_path(output); format != nullptr && format != format_named("kymo"))
    throw CLI::ValidationError("--output",
                               fmt::format("this writes a .kymo file; for .{}, use `kymo export`", format->name));
}

void check(const std::string& option, const Status& status) {
  if (!status.ok()) throw CLI::ValidationError(option, status.error().message);
}

void check_expression(const std::string& option, const std::string& source) {
  const Result<Pattern> pattern = Pattern::expression(source);
  if (!pattern.ok()) throw CLI::ValidationError(option + " is not a regular expression: " + pattern.error().message);
}

void read_offsets(MergeOptions& options) {
  options.offsets.assign(options.files.size(), std::nullopt);
  for (const std::string& text : options.offset_texts) {
    const size_t equals = text.rfind('=');
    if (equals == std::string::npos)
      throw CLI::ValidationError("--offset", fmt::format("'{}' is not of the form FILE=TIME", text));
    const std::string file = text.substr(0, equals);
    // Of a file that is given twice, the last is moved, so that a run can be laid over itself.
    const auto found = std::find_if(options.files.rbegin(), options.files.rend(), [&](const std::string& each) {
      std::error_code ignored;
      return each == file || std::filesystem::equivalent(each, file, ignored);
    });
    if (found == options.files.rend())
      throw CLI::ValidationError("--offset", fmt::format("'{}' is not among the files to merge", file));
    std::optional<Nanos>& offset = options.offsets[static_cast<size_t>(options.files.rend() - found) - 1];
    if (offset) throw CLI::ValidationError("--offset", fmt::format("'{}' has an offset already", file));
    const char sign = text[equals + 1];
    offset = read_time("--offset", text.substr(equals + (sign == '-' || sign == '+' ? 2 : 1))) * (sign == '-' ? -1 : 1);
  }
}

}  // namespace

void add_render(CLI::App& app, RenderOptions& options, std::optional<Command>& result) {
  CLI::App& command = *app.add_subcommand("render", "Draw the timeline to a picture; needs no display");
  command.add_option("FILE", options.file, kAnyFile)->required()->type_name("");
  command.add_option("-o,--output", options.output, "The .png, .svg or .pdf file to write")
      ->required()
      ->type_name("FILE");
  PrintOptions& print_options = options.print_options;
  command
      .add_option_function<std::string>(
          "--size", [&print_options](const std::string& text) { check("--size", print_options.read_size(text)); },
          "In pixels; 1920x1080 by default")
      ->type_name("WxH");
  command.add_option("--scale", print_options.scale, "Make text and rows this many times larger")->type_name("N");
  command.add_flag("--xray", options.xray, "Colour threads and zones by the core that they ran on");
  add_symbols(command, options.symbols);
  command.add_flag("--light", print_options.is_light, "Use the light theme");
  add_range(command, options.from, options.to);
  command.add_option("--pages", print_options.pages, "Divide the time over so many pages")->type_name("N");
  command.add_flag("--all-tracks", print_options.has_all_tracks, "Put tracks that do not fit on further pages");
  add_text(command, "--view", options.view, "NAME", "Start from a view that was saved with the capture");
  add_text(command, "--template", options.layout, "NAME|FILE",
           "Lay the tracks out by one of your templates, or a .json file");
  add_text(command, "--filter", options.filter, "REGEX", "Only the processes, threads and tracks that have a match");
  const auto read_bin = [&](const std::string& text) {
    options.bin = text == "auto" ? 0 : parse_time(text).value_or(0);
    if (text != "auto" && (*options.bin < kMicrosecond || *options.bin > kSecond))
      throw CLI::ValidationError("--bin must be auto, or a time from 1us to 1s");
  };
  command
      .add_option_function<std::string>("--bin", read_bin,
                                        "Average charts and heat strips over so long: auto, or 1us to 1s")
      ->type_name("TIME");
  add_texts(command, "--function", options.functions, "NAME",
            "Add a row for the zones of this name, or for a FILE:LINE; may be repeated");
  add_inspectors(command, options.inspectors);
  command.add_option("--find", options.find, "Highlight the zones whose name has a match")->type_name("REGEX");
  command.footer(
      "Several pages of PNG or SVG go to OUT-1.png, OUT-2.png and so on.\n\n"
      "Examples:\n  kymo render run.kymo -o hitch.png --from 1.5s --to 1.6s\n  kymo render run.kymo -o cores.svg "
      "--xray");
  command.callback([&] {
    check_range(options.from, options.to);
    if (!PrintOptions::format_of(options.output))
      throw CLI::ValidationError("--output", "the picture's name must end in .png, .svg or .pdf");
    if (const Status status = options.print_options.check(); !status.ok())
      throw CLI::ValidationError(status.error().message);
    check_expression("--filter", options.filter.value_or(""));
    check_expression("--find", options.find);
    result = options;
  });
}

void add_import(CLI::App& app, ImportOptions& options, std::optional<Command>& result) {
  CLI::App& command = *app.add_subcommand("import", "Turn another tool's trace or profile into a capture");
  command.add_option("IN", options.file, "A file, or - for standard input")->required()->type_name("");
  add_capture_output(command, options.output);
  command.footer(
      "It reads Trace Event JSON, folded stacks, perf script text, pprof, BTF and Kymo's CSV, plain or compressed "
      "with\n"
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
  add_texts(command, "--offset", options.offset_texts, "FILE=TIME",
            "Move that file so much later than the wall clock says, or with a minus earlier; may be repeated");
  command.footer(
      "Files of different machines are lined up by the flows between them, and otherwise by the wall clock.\n\n"
      "Examples:\n  kymo merge client.kymo server.kymo -o both.kymo\n"
      "  kymo merge client.kymo server.kymo --offset server.kymo=-2.5ms -o both.kymo");
  command.callback([&] {
    if (options.files.size() < 2) throw CLI::ValidationError("merge needs two files or more");
    read_offsets(options);
    check_capture_output(options.output);
    result = options;
  });
}

void add_compact(CLI::App& app, CompactOptions& options, std::optional<Command>& result) {
  CLI::App& command = *app.add_subcommand("compact", "Write a capture smaller, to keep or to send");
  command.add_option("FILE", options.file, "A capture, or another tool's trace")->required()->type_name("");
  add_capture_output(command, options.output);
  command.footer(
      "It compresses with zstd. Nothing is left out, and the result opens like any capture.\n\n"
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
  command.add_flag("--command-lines", options.has_command_lines,
                   "Put processes' command lines and titles in a report or another tool's file");
  command.add_flag("--strip", options.strips,
                   "Remove command lines, folders, host names, texts and source from a .kymo file");
  command.add_flag_callback(
      "--no-source", [&options] { options.has_source = false; },
      "Leave the source files and the machine code out of a .kymo file");
  command.add_flag_callback(
      "--source", [&options] { options.has_source = true; }, "Put the source of the hottest functions in a report");
  command.add_flag("--idle", options.shows_idle,
                   "In a report of wall-clock samples, do not fold the threads that hardly ran");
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
    if (options.strips && options.format != "kymo")
      throw CLI::ValidationError("--strip writes a .kymo file; export that file to another format afterwards");
    if (options.has_source.value_or(false) &&
        (options.strips || (options.format != "kymo" && options.format != "parquet" && options.format != "html")))
      throw CLI::ValidationError("--source is for a report, and does not go with --strip or another tool's format");
    if (options.strips && options.has_command_lines)
      throw CLI::ValidationError("--strip does not go with --command-lines");
    options.wants_states = options.format != "kymo" && options.format != "folded" && options.format != "pprof";
    return;
  }
  if (!is_named && PrintOptions::format_of(options.output))
    throw CLI::ValidationError("for a picture, use `kymo render`");
  if (!is_named && (options.output.ends_with(".gz") || options.output.ends_with(".zst")))
    throw CLI::ValidationError("an export is not compressed; pipe it, as in `-o - --format json | gzip > run.json.gz`");
  std::string endings;
  for (const ExportFormat& each : export_formats()) endings += fmt::format(" {}{}", is_named ? "" : ".", each.name);
  throw CLI::ValidationError(is_named ? "--format must be one of" + endings
                                      : "give --format, or a name that ends in one of" + endings);
}

}  // namespace kymo::cli
