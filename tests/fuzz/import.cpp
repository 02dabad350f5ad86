// Fuzzes one importer and the builder, and runs the viewer's queries on the result.
#include <unistd.h>

#include <stdexcept>

#include "client/analysis/reports/summary.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/unsupported_formats.hpp"
#include "client/formats/walk/event_exporters.hpp"
#include "client/formats/walk/stack_exporters.hpp"
#include "tests/client/formats/profilers/examples.hpp"
#include "tests/fuzz/all_queries.hpp"
#include "tests/fuzz/target.hpp"

extern const char kFuzzedImporter[];

namespace kymo::fuzz {
namespace {

constexpr std::string_view kTrace = R"({"otherData":{"a":["\""]},"traceEvents":[
{"ph":"M","name":"thread_name","pid":1,"tid":"2","args":{"name":"main"}},{"ph":"M","name":"process_sort_index","args":{"sort_index":1}},
{"ph":"B","name":"a,\u00e9\n","cat":"c","pid":1,"tid":2,"ts":0,"args":{"k":{"l":[1,2]}}},{"ph":"X","name":"b","pid":1,"tid":2,"ts":1.5,"dur":"9e0"},
{"ph":"E","pid":1,"tid":2,"ts":4,"args":{"r":1}},{"ph":"X","name":"c","ts":-2,"bind_id":"0x1","flow_out":true},
{"ph":"C","name":"n","ts":1,"args":{"x":1,"y":".5"}},{"ph":"i","name":"i","ts":2},{"ph":"R","name":"r","ts":2},
{"ph":"b","name":"s","id2":{"local":1},"ts":1},{"ph":"n","name":"s","id":1,"ts":2},{"ph":"e","name":"s","id2":{"local":1},"ts":3},
{"ph":"s","name":"f","id":1,"ts":0},{"ph":"t","name":"f","id":1,"ts":1},{"ph":"f","name":"f","id":1,"ts":1,"pid":1,"tid":2}]})";

constexpr std::string_view kProfile = R"json({"samples":[{"ts":1,"sf":2,"weight":1.5},{"ts":2,"sf":1}],
"stackFrames":{"1":{"name":"main"},"2":{"name":"leaf","parent":1}},"systemTraceEvents":{"events":[{"ph":"p","pid":1,"name":"p"}]},
"traceEvents":[{"ph":"P","id":1,"ts":1,"args":{"data":{"startTime":1,"timeDeltas":[1,-1],"cpuProfile":{"samples":[1,2],"nodes":[
{"id":1,"children":[2],"callFrame":{"functionName":"(root)"}},{"id":2,"parent":1,"callFrame":{"functionName":"f","url":"u","lineNumber":3}}]}}}}]})json";

constexpr std::string_view kBtf = R"(#version 2.2.0
#creationDate 2026-01-05T09:00:00Z
#timeScale us
#entityTable
#-0 job
0,tick,0,STI,tick,0,trigger
0,tick,0,T,job,0,activate
1,Core_0,0,T,job,0,start
1,job,0,R,step,0,start
2,job,0,SIG,level,0,write,-4.5
3,job,0,R,step,0,suspend
3,Core_0,0,T,job,0,preempt
3,Core_0,0,I,timer,0,start
4,Core_0,0,I,timer,0,terminate
4,Core_0,0,T,job,0,resume
4,job,0,R,step,0,resume
5,job,0,R,step,0,terminate
6,Core_0,0,T,job,0,wait
)";

constexpr std::string_view kPerf = R"(# cmdline : perf record -g
my worker 2 10/11 [001] 5.000100:     250 cycles:u:
	    4005d6 ns::leaf<a, b>(int)+0x1a (inlined)
	  leaf.cpp:12
	ffffffff81000000 [unknown] ([kernel.kallsyms])
	    4005a0 main+0x10 (/opt/my app/bin (deleted))

app    12  5.001: cpu-clock:  4005d6 main (/opt/app)
app    12 [000] 5.002000001: sched:sched_switch: prev_comm=app ==> next_pid=0
)";

constexpr std::string_view kFolded =
    "# interval: 100\nmain;std::map<a; b>::at(int) const;leaf_[k] 12\r\nmain;other one 0.25\n\nmain 3 4\n";

constexpr std::string_view kCountedStacks = R"(Tracing... Hit Ctrl-C to end.

              libc.so.1`write+0x7
              app`main+0x30
               12

    leaf
    --
    main
    -                app (10)
        3

@[
    leaf+16
    main+4
, app]: 2
)";

struct Format {
  std::string_view name;
  bool (*looks_so)(std::string_view);
  Status (*import)(formats::Input&, Builder&);
  Status (*write)(const ExportJob&, Output&);
  std::array<std::string_view, 2> examples;
};

const Format& format() {
  static const std::string perfetto[] = {test::perfetto_events(), test::perfetto_system()};
  static const std::string perf_data[] = {test::perf_example().file(), test::perf_example().pipe()};
  static const Format formats[] = {
      {"import_perfetto", looks_like_perfetto, import_perfetto, export_perfetto, {perfetto[0], perfetto[1]}},
      {"import_perf_data", looks_like_perf_data, import_perf_data, nullptr, {perf_data[0], perf_data[1]}},
      {"import_speedscope", looks_like_speedscope, import_speedscope, nullptr, {test::kSpeedscopeExample}},
      {"import_firefox",
       looks_like_firefox,
       import_firefox,
       nullptr,
       {test::kFirefoxExample, test::kSharedFirefoxExample}},
      {"import_ninja", looks_like_ninja_log, import_ninja_log, nullptr, {test::kNinjaExample}},
      {"import_json", looks_like_trace_events, import_trace_events, export_trace_events, {kTrace, kProfile}},
      {"import_csv", looks_like_csv, import_csv, export_csv, {}},
      {"import_btf", looks_like_btf, import_btf, export_btf, {kBtf}},
      {"import_pprof", looks_like_pprof, import_pprof, export_pprof, {}},
      {"import_perf", looks_like_perf_script, import_perf_script, nullptr, {kPerf}},
      {"import_counted", looks_like_counted_stacks, import_counted_stacks, nullptr, {kCountedStacks}},
      {"import_folded", looks_like_folded, import_folded, export_folded, {kFolded}}};
  return *std::find_if(std::begin(formats), std::end(formats),
                       [](const Format& each) { return each.name == kFuzzedImporter; });
}

/// Returns null if the importer refuses the input.
std::shared_ptr<Capture> import(Bytes bytes, const Format& with) {
  constexpr size_t kFewItems = 512;  // so that there are runs to merge
  const File file = file_with(bytes);
  lseek(file.descriptor(), 0, SEEK_SET);
  formats::Input input(file);
  const std::string_view head = input.peek(size_t{64} << 10U);
  if (advice_on_format(head) || !with.looks_so(head)) return nullptr;
  Builder builder("fuzz", kFewItems);
  if (!with.import(input, builder).ok()) return nullptr;
  Result<std::shared_ptr<Capture>> capture = builder.finish(file_with({}));
  return capture.ok() ? *capture : nullptr;
}

}  // namespace

void take(Bytes input) {
  const std::shared_ptr<Capture> capture = import(input, format());
  if (capture == nullptr) return;
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  summarize(*capture, *snapshot, Scope::everything(*snapshot));
  // Running all queries takes far longer than the import.
  if (input.size() % 32 == 0) run_all_queries(*capture);
  if (capture->has_unreadable_parts || snapshot->problems != ProblemCounts{})
    throw std::logic_error("the builder wrote what the indexer found fault with");
}

std::vector<Input> seeds() {
  std::vector<Input> all;
  for (const std::string_view example : format().examples) {
    if (!example.empty()) all.emplace_back(example.begin(), example.end());
  }
  for (const std::string_view example : {kTrace, kProfile}) {
    if (format().write == nullptr) break;
    const std::shared_ptr<Capture> capture =
        import(as_bytes(example), {"", looks_like_trace_events, import_trace_events});
    const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
    const File file = file_with({});
    Output out(file);
    if (!format().write({{capture, snapshot, Scope::everything(*snapshot, usual_event(*snapshot))}}, out).ok())
      continue;
    out.flush();
    all.emplace_back(file.size());
    if (!file.read_at(0, all.back())) throw std::runtime_error("cannot read an export");
    // Mutations reach more code in a seed that is not compressed.
    lseek(file.descriptor(), 0, SEEK_SET);
    formats::Input unpacked(file);
    const std::string_view bytes = unpacked.peek(formats::Input::kMostAtOnce);
    if (unpacked.is_converted()) all.emplace_back(bytes.begin(), bytes.end());
  }
  if (std::none_of(all.begin(), all.end(), [](const Input& seed) { return import(seed, format()) != nullptr; }))
    throw std::logic_error("the importer refuses all of its seeds");
  return all;
}

}  // namespace kymo::fuzz
