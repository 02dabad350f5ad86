// An imported file of any bytes.
#pragma once

#include <doctest/doctest.h>

#include "tests/client/formats/profilers/examples.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {

struct ImportedFile {
  explicit ImportedFile(std::string_view bytes) { write_file(path, bytes); }

  [[nodiscard]] std::string sql(const std::string& query) const { return sql_rows(path, query); }
  [[nodiscard]] std::string zones() const {
    return sql("select name, start_ns, duration_ns, depth from zones order by start_ns, depth, name");
  }
  [[nodiscard]] std::string warnings() const { return info(path).warnings; }
  [[nodiscard]] std::string refusal() const {
    const Outcome outcome = test::kymo({"info", path});
    CHECK(outcome.status == 1);
    return outcome.errors;
  }

  /// Checks the schedule that both `perfetto_system` and `perf_example` have.
  void check_schedule() const {
    Info found = info(path);
    CHECK(found.scheduled["sleeper"].running == 5000);
    CHECK(found.scheduled["sleeper"].blocked == 2000);
    CHECK(found.scheduled["sleeper"].preemptions == 1);
    CHECK(found.scheduled["waker"].cores == std::map<int, Nanos>{{1, 6000}});
    CHECK(sql("select distinct name from processes where pid = 10") == "game\n");
    CHECK(sql("select start_ns from flows where kind = 'wake'") == "4000\n");
  }

  Folder folder;
  std::string path = folder / "file";
};

}  // namespace kymo::test
