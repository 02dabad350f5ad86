// Tests kymo_parameter and kymo_parameter_wait, with a live session as the viewer has.
#include <doctest/doctest.h>

#include "client/record/session.hpp"
#include "tests/server/annotations/annotated.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("parameters");

namespace {

class ParameterClient {
 public:
  explicit ParameterClient(const Child& program) {
    wait_until("the program's server", [&] { return test::list().contains(program.pid()); });
    auto started = Session::start({.pids = {program.pid()}}, std::move(*File::create_spool()), {.live = true});
    if (!started.ok()) throw std::runtime_error(started.error().message);
    session_ = std::move(*started);
  }

  /// Waits until the capture has a counter of that name, and returns the stream that it is in.
  [[nodiscard]] Stream stream_with(const std::string& name) const {
    std::optional<Stream> stream;
    wait_until("the counter " + name, [&] {
      const std::shared_ptr<const Snapshot> snapshot = session_->capture()->snapshot();
      if (snapshot == nullptr) return false;
      for (const auto& series : snapshot->series) {
        if (session_->capture()->dictionary.text(series->name) == name) stream = snapshot->streams[series->stream];
      }
      return stream.has_value();
    });
    return stream.value();
  }
  void set(const Stream& stream, const std::string& name, int64_t value) {
    session_->set_parameter(stream, name, value);
  }

  /// Ends the recording, and returns each counter's unit and values, as in "enemies (parameter) 3 4\n".
  std::string finish() {
    session_->finish();
    wait_until("the recording's end", [&] { return session_->state().phase == SessionState::Phase::over; });
    Capture& capture = *session_->capture();
    Reader reader(capture);
    const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
    std::map<std::string, std::string> lines;
    for (const auto& series : snapshot->series) {
      if (series->kind != SeriesKind::counter) continue;
      std::string& line = lines[capture.dictionary.text(series->name)] = capture.dictionary.text(series->unit);
      for (const Point& point : points_in(reader, *series, {}, 100))
        line.append(" ").append(std::to_string(point.number));
    }
    std::string text;
    for (const auto& [name, line] : lines) text.append(name).append(" ").append(line).append("\n");
    return text;
  }

 private:
  std::unique_ptr<Session> session_;
};

}  // namespace

TEST_CASE("a change wakes the program and reaches it, and the capture has each value once") {
  Child program(annotations_subject("parameters"));
  ParameterClient client(program);
  CHECK(program.read_line() == "3 1");
  const Stream stream = client.stream_with("quit");
  client.set(stream, "enemies", INT64_MIN);
  CHECK(program.read_line() == std::to_string(INT64_MIN) + " 1");
  client.set(stream, "enemies", 12);
  CHECK(program.read_line() == "12 1");
  client.set(stream, "shadows", 0);
  CHECK(program.read_line() == "12 0");
  client.set(stream, "quit", 1);
  CHECK(program.wait().status == 0);
  CHECK(client.finish() ==
        "enemies (parameter) 3 " + std::to_string(INT64_MIN) + " 12\nquit (trigger) 0 1\nshadows (switch) 1 0\n");
}

TEST_CASE("a client can change only what the program has registered") {
  Child program(annotations_subject("unregistered"));
  ParameterClient client(program);
  const Stream stream = client.stream_with("go");
  client.set(stream, "enemies", 12);
  client.set(stream, "score", 12);
  client.set(stream, "", 12);
  client.set(stream, "go", 1);
  CHECK(program.read_line() == "1 3");
  CHECK(program.wait().status == 0);
  CHECK(client.finish() == "enemies (parameter) 3\ngo (trigger) 0\nscore  1\n");
}

TEST_CASE("a parameter past the limit keeps its first value, with one warning") {
  const Annotated capture;
  const Outcome outcome = run(annotations_subject("many-parameters"), {"KYMO_OUTPUT=" + capture.path});
  CHECK(outcome.output == "44850 0 0");
  CHECK(contains(outcome.errors, "a program can have 256 parameters, so those from '256' on cannot be changed"));
  CHECK(std::ranges::count(outcome.errors, '\n') == 1);
  CHECK(capture.sql("SELECT count(*), sum(cast(name AS integer) = value) FROM counters WHERE unit = '(parameter)'") ==
        "256,256\n");
}

TEST_CASE("with KYMO_MODE=off, a parameter has its first value") {
  const Outcome outcome = run(annotations_subject("many-parameters"), {"KYMO_MODE=off"});
  CHECK(outcome.output == "44850 0 0");
  CHECK(outcome.errors == "");
}

TEST_CASE("a client that joins late sees a parameter whose value has left the history") {
  CHECK(Annotated::joined_late("old-parameter")->sql("SELECT unit, value FROM counters WHERE name = 'enemies'") ==
        "(parameter),3\n");
}

TEST_CASE("in on-demand mode, each client sees the parameters") {
  Child program(annotations_subject("parameter-on-demand"), {"KYMO_MODE=on-demand"});
  for (int round = 0; round < 2; ++round) {
    CAPTURE(round);
    CHECK(program.read_line() == "alone");
    ParameterClient client(program);
    CHECK(program.read_line() == "3");
    CHECK(client.finish() == "enemies (parameter) 3\n");
    program.send_line();
  }
}

TEST_CASE("a forked child records the parameters that it has inherited") {
  const Annotated capture;
  must_succeed(run(launched_to(capture.path, annotations_subject("parameter-in-child"))));
  CHECK(capture.sql("SELECT count(DISTINCT process_id), sum(value) FROM counters WHERE name = 'enemies'") == "2,6\n");
}
