// Tests the import and export of BTF, the Best Trace Format.
#include <set>
#include <sstream>

#include "client/formats/open.hpp"
#include "tests/client/formats/every_kind.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

const std::string kEvents = R"(0,alarm,0,STI,alarm,0,trigger
0,alarm,0,T,control,0,activate
1,Core_0,0,T,control,0,start
1,control,0,R,step,0,start
2,control,0,R,filter,0,start
3,control,0,SIG,level,0,write,-4.5
4,control,0,R,filter,0,suspend
4,Core_0,0,T,control,0,preempt
4,Core_0,0,I,timer,0,start
6,Core_0,0,I,timer,0,terminate
6,Core_0,0,T,control,0,resume
6,control,0,R,filter,0,resume
7,control,0,R,filter,0,terminate
9,control,0,R,step,0,terminate
10,Core_0,0,T,control,0,terminate
)";

}  // namespace

TEST_CASE("another tool's BTF gives tasks, cores, runnables and signals") {
  const Folder folder;
  const std::string path = folder / "in";
  for (const auto& scale : {std::pair("#timeScale us", 1000), {"#timescale ms", 1'000'000}}) {
    write_file(path, "#version 2.2.1\n" + std::string(scale.first) + "\n# a comment\n" + kEvents);
    const std::map<std::string, Row> rows = stats(path);
    CHECK(rows.at("step").inclusive == 8 * scale.second);
    CHECK(rows.at("step").self == 3 * scale.second);
    CHECK(rows.at("control").inclusive == 7 * scale.second);
    CHECK(rows.at("timer").inclusive == 2 * scale.second);
    const Info found = info(path);
    CHECK(found.warnings == "");
    CHECK(found.threads.at("Core_0") == 3);
    CHECK(found.threads.at("control") == 2);
    CHECK(contains(exported(path, "txt"), "level = -4.5\n"));
  }
  CHECK(contains(must_succeed(test::kymo({"stats", path, "--states"})), "ready"));
}

TEST_CASE("BTF in numeric mode takes its names from the header") {
  const Folder folder;
  write_file(folder / "in",
             "#version 2.1.3\n#timeScale ps\n#entityType\n#-0 T\n#-1 R\n#entityTable\n#-0 job\n#-1 work\n#-2 Core_1\n"
             "1000,2,0,0,0,0,start\n2000,0,0,1,1,0,start\n5000,0,0,1,1,0,terminate\n9000,2,0,0,0,0,terminate\n");
  CHECK(stats(folder / "in").at("work").self == 3);
  CHECK(info(folder / "in").threads == std::map<std::string, int64_t>{{"Core_1", 1}, {"job", 1}});
}

TEST_CASE("faults in BTF are reported with their lines") {
  const Folder folder;
  write_file(folder / "in", "#timeScale ns\n" + kEvents + "11,control\n12,control,0,R,never,0,terminate\n");
  const std::string warnings = info(folder / "in").warnings;
  CHECK(contains(warnings, "fewer than 7 fields"));
  CHECK(contains(warnings, "line 17"));
  CHECK(contains(warnings, "line 18"));
  write_file(folder / "in", "#timeScale days\n" + kEvents);
  CHECK(contains(test::kymo({"info", folder / "in"}).errors, "line 1: the time scale"));
}

TEST_CASE("the numbers of BTF lose no character") {
  const Folder folder;
  const std::string path = folder / "in";
  write_file(path,
             "#timeScale ns\n#creationDate 1970-01-02T02:00:00.25+02:00\n0,job,0,R,step,1,start\n"
             "1,job,0,SIG,level,0,write,\u22123\n2,job,0,R,step,1.0,terminate\n1,000,job,0,SIG,level,0,write,4\n");
  CHECK(contains(exported(path, "txt"), "level = -3\n"));
  CHECK(stats(path).at("step").self == 2);
  CHECK(contains(info(path).warnings, "ambiguous (at line 6)"));
  CHECK((*open_any(path))->snapshot()->streams[0].unix_start == 86'400'250 * kMillisecond);
}

TEST_CASE("the BTF export keeps the rules of a reader that only splits at commas") {
  const Folder folder;
  for (const auto& name : kHostileNames) {
    CAPTURE(name.second);
    std::istringstream text(exported(save_every_kind(folder / "whole", name.first), "btf"));
    CHECK(text.str().starts_with("#version 2.2.0\n"));
    std::map<std::string, std::string> types;
    std::set<std::string> running;
    Nanos time = 0;
    int runnables = 0;
    for (std::string line; std::getline(text, line);) {
      if (line.starts_with('#')) continue;
      CAPTURE(line);
      std::istringstream rest(line);
      Words fields;
      for (std::string field; std::getline(rest, field, ',');) fields.push_back(field);
      REQUIRE((fields.size() == 7 || fields.size() == 8));
      CHECK(std::exchange(time, std::stoll(fields[0])) <= std::stoll(fields[0]));
      CHECK(types.try_emplace(fields[4], fields[3]).first->second == fields[3]);
      if (fields[3] == "T" && fields[6] == "start") running.insert(fields[4]);
      if (fields[3] == "R" || fields[3] == "SIG") CHECK(running.contains(fields[1]));
      runnables += fields[3] == "R" && fields[6] == "start" ? 1 : 0;
    }
    CHECK(runnables == 4);
  }
}
