// Records the scenarios of subject.cpp in each recording mode.
#include "tests/client/derive/recordings.hpp"

#include <doctest/doctest.h>

namespace kymo::test {

Recording launched(const Folder& folder, const Words& program) {
  must_succeed(run(launched_to(folder / "launched", program)));
  return {folder / "launched"};
}

Recording joined(const Folder& folder, const Words& program, const Words& variables) {
  Child child(program, variables);
  child.read_line();
  const Outcome outcome = kymo({"record", "-o", folder / "joined", "--pid", std::to_string(child.pid())});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  CHECK(child.wait().status == 0);
  return {folder / "joined"};
}

Words subject(const std::string& scenario) {
  return {built("kymo-causes-subject"), scenario};
}

void check_each_recording_mode(const std::string& scenario, const std::function<void(const Recording&)>& check,
                               bool has_children) {
  const Folder folder;
  const Recording first = launched(folder, subject(scenario));
  // A file without its footer has its whole index rebuilt.
  const std::string contents = read_file(first.path);
  write_file(folder / "indexed again", std::string_view(contents).substr(0, contents.size() - 32));
  const Folder no_symbols;
  std::vector<Recording> all{first, {folder / "indexed again"}, {first.path, {"--symbols", no_symbols.path()}}};
  if (!has_children) {
    CHECK(run(subject(scenario), {"KYMO_OUTPUT=" + folder / "output"}).status == 0);
    all.push_back({folder / "output"});
    Words lingering = subject(scenario);
    lingering.emplace_back("linger");
    all.push_back(joined(folder, lingering));
  }
  for (const Recording& recording : all) {
    CAPTURE(recording.path);
    CAPTURE(recording.options.size());
    check(recording);
  }
}

}  // namespace kymo::test
