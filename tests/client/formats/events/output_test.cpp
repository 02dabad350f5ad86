// Tests that a failed export never replaces a good file with a partial one, and that wrong outputs are refused.
#include "client/formats/export.hpp"
#include "tests/client/formats/every_kind.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_CASE("an export that is cancelled or meets a full disk leaves the old file") {
  const Folder folder;
  StreamBuilder builder(2);
  builder.finish(add_random_events(builder, 1, 40'000, 0));
  write_file(folder / "whole", as_text(builder.bytes()));
  const std::shared_ptr<Capture> capture = must_open(folder / "whole");
  const std::string path = folder / "out";
  write_file(path, "good");
  for (const ExportFormat& format : export_formats()) {
    CAPTURE(std::string(format.name));
    ExportRequest request{{.run = {capture, capture->snapshot(), Scope::everything(*capture->snapshot())}}};
    double done = 0;
    request.on_progress = [&](double now) {
      CHECK(std::exchange(done, now) <= now);
      return now < 0.5;
    };
    const Status status = export_to(path, format, request);
    REQUIRE_FALSE(status.ok());
    CHECK(status.error().message == "cancelled");
    CHECK(read_file(path) == "good");

    const Outcome outcome = run({"bash", "-c", "set -o pipefail; (ulimit -f 1; exec \"$@\") 2>&1 | cat", "bash",
                                 built("kymo"), "export", folder / "whole", "-o", path, "--format", format.name});
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.output, "File too large"));
    CHECK(read_file(path) == "good");
    CHECK(folder.count_entries() == 2);
  }
}

TEST_CASE("wrong outputs are refused, with the cause") {
  const Folder folder;
  const std::string path = folder / "trace.json";
  const std::string text = exported(save_every_kind(folder / "whole"), "json");
  write_file(path, text);
  const auto refusal = [](const Words& arguments, int status) {
    const Outcome outcome = test::kymo(arguments);
    CHECK(outcome.status == status);
    return outcome.errors;
  };
  CHECK(contains(refusal({"export", path, "-o", folder / "./trace.json"}, 1), "the file that is being read"));
  CHECK(read_file(path) == text);
  CHECK(contains(refusal({"export", path, "-o", folder / "no/out.csv"}, 1), "No such file"));
  CHECK(contains(refusal({"export", path, "-o", folder / "out.doc"}, 2), ".mf4"));
  CHECK(contains(refusal({"export", path, "-o", folder / "out.png"}, 2), "kymo render"));
  CHECK(contains(refusal({"import", path, "-o", folder / "out.csv"}, 2), "kymo export"));
  CHECK(contains(refusal({"export", path, "-o", folder / "out.csv", "--thread", "nobody"}, 1), "nothing to export"));
  CHECK(folder.count_entries() == 2);
}
