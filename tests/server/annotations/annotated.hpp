// Records the scenarios of subject.cpp.
#pragma once

#include "tests/client/analysis/questions/requests.hpp"

namespace kymo::test {

inline Words annotations_subject(const std::string& scenario) {
  return {built("kymo-annotations-subject"), scenario};
}

struct Annotated : Recording {
  /// A capture with all of the scenario's events.
  static std::unique_ptr<Annotated> whole(const std::string& scenario) {
    auto result = std::make_unique<Annotated>();
    result->printed = must_succeed(run(annotations_subject(scenario), {"KYMO_OUTPUT=" + result->path}));
    return result;
  }
  /// The capture of a client that joins once the scenario has printed a line. The history has 1 MB.
  static std::unique_ptr<Annotated> joined_late(const std::string& scenario) {
    auto result = std::make_unique<Annotated>();
    Child program(annotations_subject(scenario), {"KYMO_HISTORY_MB=1"});
    result->printed = program.read_line();
    Child recorder(kymo_command({"record", "-o", result->path, "--pid", std::to_string(program.pid())}));
    program.send_line();
    must_succeed(recorder.wait());
    return result;
  }

  Annotated() { path = folder / "out.kymo"; }

  [[nodiscard]] std::string sql(const std::string& query) const { return sql_rows(path, query); }

  Folder folder;
  std::string printed;
};

}  // namespace kymo::test
