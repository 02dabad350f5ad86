// Tests the import of Trace Event JSON: containers, times, nesting, ids, counters, spans, flows and samples.
#include "client/analysis/zones/busy_range.hpp"
#include "tests/client/formats/core/trace.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

const std::string kOne = "{'name':'a','ph':'X','ts':1,'dur':1}";
const std::string kTwo = "{'name':'b','ph':'X','ts':3,'dur':1}";
const std::string kBoth = "a 1000-2000 b 3000-4000 ";

std::string complete(const std::string& name, const std::string& time, const std::string& duration) {
  return fmt::format("{{'name':'{}','ph':'X','ts':{},'dur':{}}},", name, time, duration);
}

std::string event(char phase, const std::string& name, int time, int pid = 1) {
  return fmt::format("{{'name':'{}','ph':'{}','ts':{},'pid':{},'id':7,'bp':'e'}},", name, phase, time, pid);
}

}  // namespace

TEST_CASE("every container that tracers write reads without a warning") {
  const std::vector<std::string> texts{"[" + kOne + "," + kTwo + "]",
                                       "[" + kOne + "," + kTwo,
                                       "[," + kOne + kTwo + ",\n",
                                       "[" + kOne + "," + kTwo + ",{}]",
                                       "{'traceEvents':[" + kTwo + ",," + kOne + ",],'displayTimeUnit':'ns'}",
                                       kOne + "\n" + kTwo + "\n",
                                       "[" + kOne + "][" + kTwo + "]",
                                       "[" + kOne + ",\n[" + kTwo,
                                       " { 'traceEvents' : [ " + kOne + kTwo + " ] } "};
  for (const std::string& text : texts) {
    CAPTURE(text);
    const Trace trace(text);
    CHECK(trace.zones() == kBoth);
    CHECK(trace.remarks().empty());
  }
  const Trace pasted("// see {this}\n```json\n[" + kOne + "," + kTwo + "]\n```\n");
  CHECK(pasted.zones() == kBoth);
  CHECK(info(pasted.path).warnings.empty());
}

TEST_CASE("a file cut at any byte has its whole events, and reports the cut") {
  const std::string start = R"({'otherData':{'x':['}\\','\'']},'traceEvents':[)" + kOne + "," + kTwo;
  const std::string rest = R"(,{'name':'c\'','ph':'X','args':{'k':[1,{}]},'ts':5,'dur':12)";
  for (size_t size = 0; size <= rest.size(); ++size) {
    CAPTURE(size);
    const Trace trace(start + rest.substr(0, size));
    CHECK(trace.zones() == kBoth);
    CHECK(contains(trace.remarks(), size < 2 ? "before its outer object" : "middle of an event"));
  }
}

TEST_CASE("what is skipped is listed, with how often and where first") {
  const Trace trace("[" + kOne +
                    ",{'name':'x','ph':'X','ts':'100a','dur':1},{'name':'x','ph':'X','dur':1},{'name':'x' 'ph' 3}," +
                    "7,{'name':'x','ph':'X','ts':1,'dur':-5},{'ph':'E','ts':9},{'ph':'E','ts':0},{'ph':'Z','ts':1},"
                    "{'name':'x','ts':1}," +
                    kTwo + "]");
  CHECK(trace.zones() == kBoth);
  const std::string warnings = info(trace.path).warnings;
  for (const char* part :
       {"no number or out of range was skipped (2 times, first at event 2)", "not valid JSON was skipped (at byte 128)",
        "ends before it begins was skipped (at event 5)", "without a begin was skipped (2 times, first at event 6)",
        "unknown phase was skipped (at event 8)", "without a phase was skipped (at event 9)"})
    CHECK_MESSAGE(contains(warnings, part), warnings);
}

TEST_CASE("named ends find their zones out of order, and uftrace's preemptions end none") {
  const Trace shuffled(
      "[{'name':'b','ph':'B','ts':10},{'name':'b','ph':'E','ts':20},{'name':'a','ph':'B','ts':0},{'name':'a','ph':'E','"
      "ts':10}]");
  CHECK(shuffled.zones() == "a 0-10000 b 10000-20000 ");
  CHECK(shuffled.remarks().empty());
  const Trace preempted(
      "[{'name':'main','ph':'B','ts':0},{'name':'linux:schedule','ph':'E','ts':3},{'name':'main','ph':'E','ts':100}]");
  CHECK(preempted.zones() == "main 0-100000 ");
  CHECK(contains(preempted.remarks(), "preemption"));
}

TEST_CASE("clang's date is kept") {
  const Trace trace("{'traceEvents':[{'name':'a','ph':'X','ts':5,'dur':1}],'beginningOfTime':1700000000000000}");
  CHECK(trace.capture->snapshot()->streams[0].unix_start == 1'700'000'000'000'005'000);
  CHECK(trace.remarks().empty());
}

TEST_CASE("times are exact, whatever their form") {
  CHECK(Trace("[{'name':'a','ph':'X','ts':1695835542481129.123,'dur':'0.0015'}]").zones() ==
        "a 1695835542481129123-1695835542481129125 ");
  CHECK(Trace("[{'name':'a','ph':'X','ts':'-2.5','dur':1e1}]").zones() == "a -2500-7500 ");
}

TEST_CASE("zones nest by their times, and at equal times as the file says") {
  const auto edge = [](const std::string& name, int time) {
    return "{'name':'" + name + "','ph':'" + (name.empty() ? "E" : "B") + "','ts':" + std::to_string(time) + "},";
  };
  const auto whole = [](const std::string& name, int time, int length) {
    return "{'name':'" + name + "','ph':'X','ts':" + std::to_string(time) + ",'dur':" + std::to_string(length) + "},";
  };
  CHECK(Trace("[" + whole("child", 0, 1) + whole("next", 2, 1) + whole("parent", 0, 2)).zones() ==
        "parent 0-2000 next 2000-3000 >child 0-1000 ");
  CHECK(Trace("[" + edge("early", 0) + edge("", 0) + edge("outer", 0) + edge("first", 0) + edge("", 0) +
              whole("x", 0, 1) + edge("last", 2) + edge("", 2) + edge("", 2) + edge("after", 2) + edge("", 2))
            .zones() == "early 0-0 outer 0-2000 after 2000-2000 >first 0-0 >x 0-1000 >last 2000-2000 ");
  CHECK(Trace("[" + edge("", 3) + edge("inner", 0) + whole("outer", 0, 4)).zones() == "outer 0-4000 >inner 0-3000 ");

  const Trace overlapping("[" + whole("a", 0, 4) + whole("b", 2, 6) + whole("in b", 5, 1) + whole("c", 9, 1));
  CHECK(overlapping.zones() == "a 0-4000 c 9000-10000 | b 2000-8000 >in b 5000-6000 ");
  CHECK(contains(overlapping.remarks(), "further row of its thread (at event 2)"));
  CHECK(info(overlapping.path).threads == std::map<std::string, int64_t>{{"trace", 4}});

  const Trace open("[" + edge("never", 0) + whole("a", 1, 4) + "{'name':'nor','ph':'X','ts':2}," + whole("z", 8, 1));
  CHECK(open.zones() == "never 0~9000 >a 1000-5000 | nor 2000~9000 >z 8000-9000 ");
}

TEST_CASE("arguments and escapes come through as text") {
  const Trace trace(R"([{'name':'\u00e9\ud83d\ude00\'\\ C:\dir','ph':'B','ts':0,'args':{'n':1.50,'o':{'s':'x\ty','l':[1,
     2]}}},{'ph':'E','ts':1,'args':{'late':null}},{'name':'tick','ph':'i','ts':1,'args':{'a':1,'b':2}}])");
  CHECK(trace.zones() == "é😀\"\\ C:\\dir 0-1000 (n=1.5) (o.s=x\ty) (o.l=[1,2]) (late=null) ");
  Reader reader(*trace.capture);
  const NodeRef root = series_named(*trace.capture, SeriesKind::messages).roots[0];
  CHECK(reader.points(root)->points.at(0).text == "tick (a: 1, b: 2)");
}

TEST_CASE("ids of any kind name threads, which come in their sort order") {
  std::string text =
      "[{'ph':'M','name':'thread_name','pid':7,'tid':'9','args':{'name':'first'}},"
      "{'ph':'M','name':'thread_sort_index','pid':7,'tid':9,'args':{'sort_index':'-1'}},"
      "{'ph':'M','name':'process_sort_index','pid':'GPU','args':{'sort_index':-3}},"
      "{'ph':'M','name':'process_name','pid':7,'args':{'name':'app'}},";
  for (const char* ids : {"'pid':7,'tid':0", "'pid':'7','tid':'9'", "'pid':7,'tid':9", "'pid':7", "'pid':0,'tid':-1",
                          "'pid':'GPU','tid':'stream 1'"})
    text += std::string("{'name':'a','ph':'X','ts':1,'dur':1,") + ids + "},";
  const Trace trace(text);
  std::string names;
  for (const Process& process : trace.snapshot->processes) {
    names += process.name + ":";
    for (const auto& track : trace.snapshot->tracks)
      names += &trace.snapshot->processes[track->process] == &process
                   ? " " + track->name + " " + std::to_string(track->zones) + ";"
                   : "";
  }
  CHECK(names == "GPU: stream 1 1;process 0: thread -1 1;app: first 2; thread 0 1; thread 7 1;");
}

TEST_CASE("counters have a series for each key, and keep whole numbers whole") {
  const Trace trace(
      "[{'name':'c','ph':'C','ts':2,'args':{'big':9007199254740993,'x':'.75','no':'many'}},"
      "{'name':'c','id':4,'ph':'C','ts':1,'args':{'value':'+10.5'}}]");
  const auto last = [&](const char* name) {
    const NodeRef root = series_named(*trace.capture, SeriesKind::counter, name).roots[0];
    return Reader(*trace.capture).points(root)->points.back().number;
  };
  CHECK(last("c big") == 9007199254740993);
  CHECK(unpack_real(last("c x")) == 0.75);
  CHECK(unpack_real(last("c 4")) == 10.5);
  CHECK(contains(trace.remarks(), "value that is no number"));
}

TEST_CASE("asynchronous events pair by category, id and name") {
  const Trace trace(
      "[{'name':'s','ph':'b','cat':'k','id':'0x1f','pid':1,'ts':0},{'name':'s','ph':'b','cat':'other','id':31,'pid':1,'"
      "ts':1},"
      "{'name':'t','ph':'b','cat':'k','id':31,'pid':1,'ts':2},{'name':'s','ph':'e','cat':'k','id':31,'pid':2,'ts':3,'"
      "args':{'r':1}},"
      "{'ph':'e','cat':'k','id2':{'global':31},'pid':1,'ts':4},{'name':'s','ph':'e','cat':'other','id2':{'local':31},'"
      "pid':1,'ts':5}]");
  CHECK(trace.zones(TrackKind::spans) == "s 0-3000 (r=1) | s 1000~5000 | t 2000-4000 ");
  CHECK(contains(trace.remarks(), "span's end without a begin was skipped (at event 6)"));
}

TEST_CASE("flows lead from zone to zone") {
  const Trace trace(
      "[{'name':'f','ph':'f','id':1,'tid':1,'ts':5},{'name':'f','ph':'t','id':1,'tid':1,'ts':1},{'name':'f','ph':'s','"
      "id':1,'tid':2,'ts':1},"
      "{'name':'a','ph':'X','tid':2,'ts':0,'dur':2,'bind_id':'0xa','flow_out':true},"
      "{'name':'b','ph':'X','tid':1,'ts':7,'dur':2,'bind_id':10,'flow_in':true}]");
  std::string arrows;
  const NodeRef root = trace.snapshot->series[trace.snapshot->tracks[TrackIndex(0)]->arrivals]->roots[0];
  const auto leaf = Reader(*trace.capture).points(root);
  for (const Point& point : leaf->points) {
    const CausalLink link = CausalLink::read(point.text, trace.snapshot->tracks.size()).value();
    arrows += link.name + " " + std::to_string(link.from) + "@" + std::to_string(link.from_time) + "-" +
              std::to_string(link.to_time) + " ";
  }
  CHECK(arrows == "f 1@1000-1000 a 1@0-7000 f 0@1000-7000 ");
}

TEST_CASE("sampled profiles of both kinds become samples") {
  const Trace listed(
      "{'samples':[{'ts':1,'sf':2,'weight':'3'},{'ts':2,'sf':'1'},{'ts':3,'sf':3}],"
      "'stackFrames':{'2':{'name':'leaf','parent':1},'1':{'name':'main'},'3':{'name':'loop','parent':3}}}");
  CHECK(listed.zones(TrackKind::samples) == "main 1000-3000 loop 3000-4000 >leaf 1000-2000 ");
  CHECK(samples(listed.path).at("main").weight == 4);
  const Trace mixed(
      "{'samples':[{'ts':1,'sf':1,'name':'cpu','unit':'ns','weight':2e9},{'ts':2,'sf':1,'name':'x','weight':0.5}],"
      "'stackFrames':{'1':{'name':'main'}}}");
  CHECK(samples(mixed.path, {"--event", "cpu"}).at("main").weight == 2'000'000'000);
  CHECK(contains(test::kymo({"stats", mixed.path, "--event", "cpu"}).output, "2.000 s"));

  const std::string nodes =
      "'nodes':[{'id':1,'callFrame':{'functionName':'(root)'},'children':[2]},"
      "{'id':2,'callFrame':{'functionName':'run'}},{'id':3,'parent':2,'callFrame':{'functionName':''}}]";
  for (const std::string& text :
       {"[{'ph':'P','id':1,'tid':9,'ts':30,'args':{'data':{'cpuProfile':{'samples':[2]},'timeDeltas':[4]}}},"
        "{'ph':'P','id':1,'tid':9,'ts':20,'args':{'data':{'cpuProfile':{" +
            nodes +
            ",'samples':[2,3]},'timeDeltas':[2,3]}}},"
            "{'ph':'P','id':1,'tid':5,'ts':11,'args':{'data':{'startTime':10}}}]",
        "{" + nodes + ",'startTime':10,'samples':[2,3,2],'timeDeltas':[2,3,4]}"}) {
    const Trace profile(text);
    CHECK(contains(profile.zones(TrackKind::samples), ">(anonymous) 15000-19000 "));
    const auto rows = samples(profile.path);
    CHECK(rows.size() == 2);
    CHECK(rows.at("run").weight == 9000);
  }
}

TEST_CASE("a trace that mixes clocks is shown from its busiest part") {
  const std::string early = "[{'name':'gpu','ph':'b','id':1,'ts':1},{'name':'gpu','ph':'e','id':1,'ts':9},";
  const auto at = [](const std::string& time) {
    return "{'name':'a','ph':'X','ts':" + time + ",'dur':5},{'name':'b','ph':'X','ts':" + time + ",'dur':1}]";
  };
  CHECK(busy_range(*Trace(early + at("1e6")).snapshot) == Range{kSecond, kSecond + 5000});
  CHECK_FALSE(busy_range(*Trace(early + at("100")).snapshot));

  const Trace profile(
      "[{'ph':'P','id':1,'ts':5,'args':{'data':{'startTime':0}}},{'ph':'P','id':1,'ts':6,'args':{'data':{'cpuProfile':"
      "{'startTime':1e9,'nodes':[{'id':1,'callFrame':{'functionName':'f'}}],'samples':[1,1]},'timeDeltas':[2,2]}}}]");
  CHECK(profile.snapshot->begin == 2000);
}

TEST_CASE("zones that overlap by the file's last digit still nest, and keep their lengths where there is room") {
  const Trace late("[" + complete("frame", "0.000", "50.000") + complete("draw", "20.001", "30.000"));
  CHECK(late.zones() == "frame 0-50000 >draw 20000-50000 ");
  CHECK(info(late.path).warnings.empty());
  CHECK(contains(late.remarks(), "was moved"));
  CHECK(Trace("[" + complete("a", "0", "50") + complete("b", "20", "31") + complete("c", "40", "12")).zones() ==
        "a 0-50000 >b 19000-50000 >>c 38000-50000 ");
  CHECK(Trace("[" + complete("a", "0", "5.0") + complete("b", "4.9", "3.0")).zones() == "a 0-5000 b 5000-8000 ");
  CHECK(Trace("[" + complete("child", "9.99", "2") + complete("parent", "10.00", "7")).zones() ==
        "parent 10000-17000 >child 10000-12000 ");
  const Trace full("[" + complete("a", "0", "50") + complete("b", "0", "20") + complete("c", "20", "31"));
  CHECK(full.zones() == "a 0-50000 >b 0-20000 >c 20000-50000 ");
  CHECK(contains(full.remarks(), "was shortened"));
  // A double steps by a quarter of a microsecond here.
  CHECK(Trace("[" + complete("a", "1700000000000000.000", "9.100") + complete("b", "1700000000000004.250", "5.000"))
            .zones() == "a 1700000000000000000-1700000000000009100 >b 1700000000000004100-1700000000000009100 ");

  for (const char* begin : {"20.002", "20.5", "22"}) {
    CAPTURE(begin);
    CHECK(contains(Trace("[" + complete("a", "0", "50") + complete("b", begin, "30")).remarks(), "further row"));
  }
  std::string row = "[";
  for (int index = 0; index < 100; ++index) row += complete("step", std::to_string(10 * index), "11");
  const Trace steps(row);
  CHECK(steps.snapshot->tracks.size() == 1);
  CHECK(steps.snapshot->end <= 1'002'000);
}

TEST_CASE("a begin and an end that were written together are a pair, in whatever order the pairs come") {
  struct Pair {
    std::string name;
    int begin;
    int end;
  };
  std::array<Pair, 5> pairs{{{"a", 0, 90}, {"b", 0, 40}, {"c", 0, 10}, {"d", 40, 60}, {"e", 90, 95}}};
  const auto by_name = [](const Pair& left, const Pair& right) { return left.name < right.name; };
  do {
    for (const bool has_names : {false, true}) {
      std::string text = "[";
      for (const Pair& pair : pairs)
        text += event('B', pair.name, pair.begin) + event('E', has_names ? pair.name : "", pair.end);
      CAPTURE(text);
      const Trace trace(text);
      CHECK(trace.zones() == "a 0-90000 e 90000-95000 >b 0-40000 >d 40000-60000 >>c 0-10000 ");
      CHECK(trace.remarks().empty());
    }
  } while (std::next_permutation(pairs.begin(), pairs.end(), by_name));

  CHECK(Trace("[" + event('B', "in", 0) + event('B', "out", 0) + event('E', "in", 2) + event('E', "out", 8)).zones() ==
        "out 0-8000 >in 0-2000 ");
  CHECK(Trace("[" + event('B', "a", 0) + event('E', "a", 50) + event('B', "b", 20) + event('E', "b", 70)).zones() ==
        "a 0-50000 | b 20000-70000 ");
  // The two ends at 5 are written from the outside in.
  CHECK(Trace("[" + event('B', "a", 0) + event('B', "b", 0) + event('B', "a", 2) + event('E', "b", 5) +
              event('E', "a", 5) + event('E', "a", 9))
            .zones() == "a 0-9000 >b 0-5000 >>a 2000-5000 ");
}

TEST_CASE("processes that use the same ids keep their own spans and flows, which may still cross to another") {
  const auto spans = [](const std::string& events) { return Trace("[" + events).zones(TrackKind::spans); };
  CHECK(spans(event('b', "s", 0, 1) + event('b', "s", 2, 2) + event('e', "s", 3, 1) + event('e', "s", 9, 2)) ==
        "s 0-3000 | s 2000-9000 ");
  CHECK(spans(event('b', "s", 0, 1) + event('e', "s", 3, 2) + event('b', "s", 4, 2) + event('e', "s", 6, 1)) ==
        "s 0-3000 | s 4000-6000 ");
  // The second process's span began before the trace did.
  CHECK(spans(event('b', "s", 0, 1) + event('e', "s", 3, 2) + event('e', "s", 8, 1)) == "s 0-8000 ");

  const auto arrows = [](const std::string& events) { return Trace("[" + events).arrows(); };
  CHECK(arrows(event('s', "f", 0, 1) + event('s', "f", 2, 2) + event('f', "f", 3, 1) + event('t', "f", 5, 2) +
               event('f', "f", 9, 2)) == "0-3 2-5 5-9 ");
  CHECK(arrows(event('s', "f", 0, 1) + event('t', "f", 2, 2) + event('s', "f", 4, 3) + event('t', "f", 6, 2)) ==
        "0-2 4-6 ");

  // An id is used again at the moment when it becomes free.
  CHECK(arrows(event('s', "f", 0) + event('f', "f", 4) + event('s', "f", 4) + event('f', "f", 9)) == "0-4 4-9 ");
  CHECK(spans(event('b', "s", 0, 1) + event('e', "s", 4, 2) + event('b', "s", 4, 1) + event('e', "s", 9, 2)) ==
        "s 0-4000 s 4000-9000 ");
}

TEST_CASE("an id is the same in every spelling of its number") {
  const Trace trace(
      "[{'name':'a','ph':'X','ts':0,'dur':9,'pid':30,'tid':2.0},{'name':'b','ph':'X','ts':1,'dur':5,'pid':3e1,'tid':'2."
      "00'},"
      "{'name':'c','ph':'X','ts':1,'dur':5,'pid':30,'tid':2.4},"
      "{'name':'s','ph':'b','ts':0,'pid':30.0,'id2':{'local':16.0}},{'name':'s','ph':'e','ts':4,'pid':30,'id2':{'local'"
      ":'0x10'}},"
      "{'name':'f','ph':'s','ts':1,'pid':30,'tid':2,'id':5.0},{'name':'f','ph':'f','bp':'e','ts':2,'pid':30,'tid':2,'"
      "id':5}]");
  CHECK(trace.zones() == "a 0-9000 >b 1000-6000 | c 1000-6000 ");
  CHECK(trace.zones(TrackKind::spans) == "s 0-4000 ");
  CHECK(trace.arrows() == "1-2 ");
  CHECK(Trace("{'samples':[{'ts':1,'sf':2.0}],'stackFrames':{'1':{'name':'a'},'2':{'name':'b','parent':1.0}}}")
            .weights() == Weights{{"a", 1}, {"b", 1}});
}

TEST_CASE("the numbers of samples, counters and dates lose no digit and no sign") {
  const std::string frames = "],'stackFrames':{'1':{'name':'a'}}}";
  const Trace heavy("{'samples':[{'ts':1,'sf':1,'weight':9007199254740993},{'ts':2,'sf':1,'weight':'7 ms'}" + frames);
  CHECK(heavy.weights().at("a") == 9007199254740993);
  CHECK(contains(info(heavy.path).warnings, "weight or count is no number"));
  CHECK(contains(refusal_of("{'samples':[{'ts':1,'sf':1,'weight':1e18},{'ts':2,'sf':1,'weight':1e18}" + frames),
                 "sample 2: it goes past the limit"));
  CHECK(contains(refusal_of("{'samples':[{'ts':1,'sf':1,'count':1.5}" + frames), "weight or count"));

  const Trace trace(
      R"({'traceEvents':[{'name':'c','ph':'C','ts':0,'args':{'value':'\u22125'}}],'beginningOfTime':1.7e15})");
  const NodeRef root = series_named(*trace.capture, SeriesKind::counter, "c").roots[0];
  CHECK(Reader(*trace.capture).points(root)->points.back().number == -5);
  CHECK(trace.snapshot->streams[0].unix_start == 1'700'000'000 * kSecond);
}

TEST_CASE("markers of length 0 do not hide a profile's samples") {
  const std::string profile = "],'stackFrames':{'1':{'name':'busy'}},'samples':[{'ts':0,'sf':1},{'ts':5,'sf':1}]}";
  const Trace marked("{'traceEvents':[" + event('B', "start", 0) + event('E', "", 0) + complete("stop", "9", "0") +
                     profile);
  CHECK(json_at("/rows/0/self_samples", {"stats", marked.path}) == "2");
  CHECK(info(marked.path).instants == 2);
  CHECK(
      info(Trace("{'traceEvents':[" + complete("start", "0", "0") + complete("load", "1", "3") + profile).path).zones ==
      2);
}

TEST_CASE("a flow connects across two traces that are merged") {
  const Trace client("[" + complete("send", "0", "5") + event('s', "rpc", 2));
  const Trace server("[" + complete("serve", "8", "5") + event('f', "rpc", 9));
  const Recording both{client.folder / "both.kymo"};
  must_succeed(kymo::test::kymo({"merge", client.path, server.path, "-o", both.path}));
  CHECK(both.rows({"stats", "--flows"}).at("rpc").at("max_ns") == 7000);
}

TEST_CASE("the export of a capture that is not complete reads back as not complete") {
  for (const bool is_cut : {false, true}) {
    const Trace trace("[" + kOne + (is_cut ? ",{'name':" : "]"));
    must_succeed(kymo::test::kymo({"export", trace.path, "-o", trace.folder / "again.json"}));
    CHECK(info(trace.folder / "again.json").complete == !is_cut);
  }
}
