#include "client/formats/unsupported_formats.hpp"

#include "client/capture/model/text.hpp"

namespace kymo::formats {
namespace {

using namespace std::string_view_literals;

struct UnsupportedFormat {
  std::string_view start;
  std::string_view signature;  // must occur near the start of the file
  std::string_view advice;
};

constexpr std::string_view kTracy =
    "a Tracy capture; `tracy-csvexport -u FILE` lists its zones, but no converter gives a format that Kymo reads";

constexpr std::string_view kTable =
    "a table of statistics, which has no events; open the capture that it was made from";

constexpr UnsupportedFormat kUnsupportedFormats[] = {
    {"2ELIFREP", "", "a big-endian machine's perf.data; convert it with: perf script -i FILE > FILE.txt"},
    {"tr\xfdP", "", kTracy},
    {"tlZ\x04", "", kTracy},
    {"tZst", "", kTracy},
    {"\x10\x00\x04\x46\x78\x54\x16\x00"sv, "",
     "a Fuchsia trace (FXT); convert it with Perfetto's: traceconv json FILE FILE.json"},
    {"FLR\0"sv, "",
     "a Java Flight Recorder file; convert it with async-profiler's: jfrconv -o collapsed FILE FILE.folded"},
    {"Ftrace!", "",
     "a part of a uftrace recording; convert its folder with: uftrace dump --chrome -d FOLDER > FILE.json"},
    {"\x17\x08\x44tracing", "",
     "a trace-cmd file; record with perf, or convert its report with Perfetto's: traceconv json"},
    {"# tracer:", "", "ftrace text; convert it with Perfetto's: traceconv json FILE FILE.json"},
    {"go 1.", " trace\0"sv, "a Go execution trace; convert it with: go tool trace -pprof=sched FILE > FILE.pprof"},
    {"# callgrind format", "",
     "a Callgrind profile, which has no whole stacks; record the program with `kymo record` or perf"},
    {"Nettrace", "", "a .NET trace; convert it with: dotnet-trace convert --format Chromium FILE"},
    {"MDF     ", "", "an MDF file, which Kymo only writes; open the capture that it was exported from"},
    {"{", "\"resourceSpans\"", "an OpenTelemetry trace; Kymo reads it only after a converter to Trace Event JSON"},
    {"{\"snapshot\"", "\"node_fields\"", "a V8 heap snapshot, which has no times; record with: node --cpu-prof"},
    {"{", "\"selfSize\"", "a sampled heap profile of V8, which Kymo does not read; record with: node --cpu-prof"},
    {"<", "Android System Trace", "a systrace page; convert it with Perfetto's: traceconv json FILE FILE.json"},
    {"<!", "", "a web page; open the capture or the trace that it was made from"},
    {"<?xml", "", "XML or SVG, which Kymo only writes; open the capture, or the folded stacks, that it was made from"},
    {"name,", "_ns,", kTable},
    {"id,parent_id,depth,", "", kTable},
    {"PK\x03\x04", "", "a zip archive or a workbook; unpack it, or save the sheet as CSV"},
    {"\xfd"
     "7zXZ",
     "", "compressed with xz; use: xz -dc FILE | kymo import - -o FILE.kymo"},
    {"BZh", "1AY&SY", "compressed with bzip2; use: bzip2 -dc FILE | kymo import - -o FILE.kymo"},
    {"\x04\x22\x4d\x18", "", "compressed with LZ4; use: lz4 -dc FILE | kymo import - -o FILE.kymo"},
    {"", "\0ustar"sv, "a tar archive; unpack it first"},
    {"\x7f"
     "ELF",
     "", "a program; to profile it, use: kymo record -- PROGRAM"},
    {"version https://git-lfs", "", "a pointer of Git LFS; get the file itself with: git lfs pull"},
};

}  // namespace

std::optional<std::string> advice_on_format(std::string_view head) {
  constexpr size_t kSignatureSearchBytes = 2048;
  const bool has_events = head.find("\"traceEvents\"") != std::string_view::npos;
  for (const UnsupportedFormat& each : kUnsupportedFormats) {
    if (head.starts_with(each.start) &&
        head.substr(0, kSignatureSearchBytes).find(each.signature) != std::string_view::npos &&
        !(has_events && head.starts_with('{')))
      return std::string(each.advice);
  }
  const bool has_zero_pairs = head.size() >= 4 && (head[0] == 0) != (head[1] == 0) &&
                              (head[0] == 0) == (head[2] == 0) && (head[1] == 0) == (head[3] == 0);
  if (has_zero_pairs) return "not UTF-8, and has no byte-order mark; if it is text, " + std::string(kEncodingAdvice);
  return std::nullopt;
}

}  // namespace kymo::formats
