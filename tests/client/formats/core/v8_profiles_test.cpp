// Tests the import of V8's CPU profiles, as Node and Chrome write them.
#include "tests/client/formats/core/trace.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

struct Script {
  std::string function;
  std::string url = "file:///site/index.js";
  int line = 0;
  int column = 0;
};

/// A .cpuprofile whose nodes from 1 on are those functions, with the further members of `rest`.
std::string cpu_profile(const std::vector<Script>& functions, const std::string& rest) {
  std::string nodes;
  for (size_t index = 0; index < functions.size(); ++index) {
    const Script& each = functions[index];
    nodes += fmt::format(
        "{{'id':{},'hitCount':{},'callFrame':{{'functionName':'{}','url':'{}','lineNumber':{},'columnNumber':{}}}}},",
        index + 1, index + 1, each.function, each.url, each.line, each.column);
  }
  return "{'nodes':[" + nodes + "]," + rest + "}";
}

}  // namespace

TEST_CASE("a sample of V8 weighs the time since the one before it, in order of time") {
  const auto weights = [](const std::string& samples, const std::string& deltas) {
    return Trace(
               cpu_profile({{"a"}, {"b"}}, "'startTime':500,'samples':[" + samples + "],'timeDeltas':[" + deltas + "]"))
        .weights();
  };
  CHECK(weights("1,2,2,2", "80000,200,200,200") == Weights{{"a", 200'000}, {"b", 600'000}});
  CHECK(weights("1,1,2,1", "100,300,-100,200") == Weights{{"a", 300'000}, {"b", 200'000}});
  CHECK(weights("1,1,1,2,1", "100,100,100,900100,100") ==
        Weights{{"a", 400'000}, {"b", 100'000}, {"[unsampled]", 900'000'000}});

  // More samples than are sorted at once. Every third one is out of order.
  std::string samples;
  std::string deltas;
  for (int round = 0; round < 50'000; ++round) {
    samples += "1,1,2,";
    deltas += "20,20,-10,";
  }
  CHECK(weights(samples, deltas) == Weights{{"a", 1'000'000'000}, {"b", 500'000'000}});
}

TEST_CASE("every layout of V8's profiles is read") {
  const std::string times = "'startTime':0,'endTime':60,'samples':[1,2,2],'timeDeltas':[20,20,20]";
  const std::string tree =
      "'head':{'children':[{'functionName':'a','children':[],'hitCount':1,'id':1},"
      "{'id':2,'functionName':'b','hitCount':2}],'functionName':'(root)','id':9},'startTime':3.5,'endTime':3.50006";
  for (const std::string& text :
       {cpu_profile({{"a"}, {"b"}}, times), "{'id':1,'profile':" + cpu_profile({{"a"}, {"b"}}, times) + "}",
        cpu_profile({{"a"}, {"b"}}, "'startTime':0,'endTime':60"),
        "{'samples':[1,2,2" + std::string(300'000, ' ') + "]," + cpu_profile({{"a"}, {"b"}}, times).substr(1),
        "{" + tree + ",'samples':[1,2,2],'timestamps':[3500020,3500040,3500060]}", "{" + tree + ",'samples':[2,1,2]}",
        "{" + tree + "}"}) {
    CAPTURE(text.substr(0, 400));
    const Trace trace(text);
    CHECK(trace.weights() == Weights{{"a", 20'000}, {"b", 40'000}});
    CHECK(info(trace.path).samples == 3);
  }
  CHECK(contains(refusal_of(cpu_profile({}, "'samples':[]")), "profile of V8 without any sample"));
  CHECK(contains(refusal_of("{'head':{'callFrame':{},'selfSize':8,'children':[]}}"), "heap profile"));
  CHECK(contains(refusal_of("[{'ph':'E','ts':'soon'}]"), "time is missing"));
}

TEST_CASE("JavaScript functions of one name are told apart, and match between two profiles") {
  const std::vector<Script> functions{{"step", "file:///site/ui/main.js", 3}, {"step", "file:///site/net/main.js", 3},
                                      {"", "file:///site/util.js", 10},       {"", "file:///site/util.js", 20, 4},
                                      {"", "file:///site/util.js", 20, 30},   {"step", "file:///site/ui/main.js", 3}};
  const Trace all(cpu_profile(functions, "'startTime':0,'samples':[1,2,3,4,5,6],'timeDeltas':[1,2,3,4,5,6]"));
  CHECK(all.weights() == Weights{{"step (ui/main.js)", 7000},
                                 {"step (net/main.js)", 2000},
                                 {"(anonymous) (util.js:11)", 3000},
                                 {"(anonymous) (util.js:21) #1", 4000},
                                 {"(anonymous) (util.js:21) #2", 5000}});
  const Trace one(cpu_profile(functions, "'startTime':0,'samples':[2,2],'timeDeltas':[9,9]"));
  CHECK(one.weights() == Weights{{"step", 18000}});
  const auto rows = Recording{one.path}.rows({"compare", all.path});
  CHECK(rows.size() == 5);
  CHECK(rows.contains("step (net/main.js)"));
}
