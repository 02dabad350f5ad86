// Programs that call a recorder, and recordings of several connections, on loopback.
#include <doctest/doctest.h>
#include <sys/socket.h>

#include <csignal>
#include <list>

#include "client/record/session.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/sockets.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("callers");

namespace {

Words plain_host() {
  return {built("kymo-host"), "0", "0"};
}

/// Stops the program's ticks, and returns how many events it has recorded.
int64_t stop_ticks(Child& program) {
  program.send_line();
  return std::stoll(program.read_line());
}

/// A live recording in this process.
struct OpenRecording {
  explicit OpenRecording(const Target& target) {
    Result<std::unique_ptr<Session>> started = Session::start(target, std::move(*File::create_spool()), {.live = true});
    REQUIRE_MESSAGE(started.ok(), started.error().message);
    session = std::move(*started);
  }

  [[nodiscard]] std::string variable() const { return "KYMO_RECORDER=" + session->listening_on(); }
  void wait_for(size_t connection, ConnectionState::Phase phase) const {
    wait_until("a connection's phase", [&] {
      const SessionState state = session->state();
      return state.connections.size() > connection && state.connections[connection].phase == phase &&
             (phase != ConnectionState::Phase::live || state.connections[connection].first_stream);
    });
  }
  [[nodiscard]] SessionState finish() const {
    session->finish();
    wait_until("the end", [&] { return session->state().phase == SessionState::Phase::over; });
    return session->state();
  }

  std::unique_ptr<Session> session;
};

}  // namespace

TEST_CASE("short-lived callers lose nothing, are named by rank, and keep this machine's exact clock") {
  const OpenRecording recording({.listen = "0"});
  CHECK(recording.session->listening_on().starts_with("127.0.0.1:"));
  const std::vector<Words> jobs{{"OMPI_COMM_WORLD_RANK=0", "SLURM_PROCID=9", "SLURM_STEP_ID=0"},
                                {"PMI_RANK=1"},
                                {"SLURM_PROCID=2", "SLURM_STEP_ID=0"},
                                {"SLURM_PROCID=0"}};
  for (Words variables : jobs) {
    variables.push_back(recording.variable());
    const Outcome outcome = run(plain_host(), variables);
    CHECK(outcome.output == "ready\n4\n");
    CHECK(outcome.errors.empty());
  }
  const SessionState state = recording.finish();
  CHECK(state.events == 16);
  CHECK(state.warnings.empty());
  const std::shared_ptr<const Snapshot> snapshot = recording.session->capture()->snapshot();
  REQUIRE(snapshot->machines.size() == 1);
  CHECK(snapshot->machines[MachineIndex(0)].clock == ClockFit{});
  std::multiset<uint32_t> ranks;
  for (const Process& process : snapshot->processes) ranks.insert(process.rank);
  CHECK(ranks == std::multiset<uint32_t>{0, 1, 2, kNoRank});
  for (const Stream& stream : snapshot->streams) CHECK(stream.ending == Ending::exited);
}

TEST_CASE("a program whose recorder is absent runs on, and calls once it is there") {
  std::string address;
  bind_to_loopback(address);
  const Words variables{"KYMO_RECORDER=" + address, "KYMO_TOKEN=secret"};
  const Outcome alone = run(plain_host(), variables);
  CHECK(alone.status == 0);
  CHECK(alone.errors.empty());

  Child program(plain_host(), variables);
  program.read_line();
  const OpenRecording recording({.listen = address, .token = "secret"});
  recording.wait_for(0, ConnectionState::Phase::live);
  const int64_t events = stop_ticks(program);
  CHECK(static_cast<int64_t>(recording.finish().events) == events);
}

TEST_CASE("a caller needs the token, and so does the recorder") {
  const OpenRecording recording({.listen = "0", .token = "secret"});
  CHECK(contains(run(plain_host(), {recording.variable(), "KYMO_TOKEN=wrong"}).errors,
                 "refused this program: wrong token"));
  CHECK(run(plain_host(), {recording.variable()}).status == 0);
  const SessionState state = recording.finish();
  CHECK(state.streams == 0);
  CHECK(state.warnings == Words{"a program that called from 127.0.0.1 was refused: wrong token"});

  std::string address;
  const File listener = listen_on_loopback(address);
  Child program(plain_host(), {"KYMO_RECORDER=" + address, "KYMO_TOKEN=secret"});
  const File socket(accept(listener.descriptor(), nullptr, nullptr), {});
  Buffer hello;
  hello.put_bytes(bytes_of(Preamble{}));
  put_chunk(hello, ChunkKind::hello, [](Buffer& body) { HelloRecord{.token = "guess"}.write(body); });
  send(socket.descriptor(), hello.written().data(), hello.size(), MSG_NOSIGNAL);
  const std::string received = read_to_end(socket);
  CHECK(contains(received, "wrong token"));
  CHECK_FALSE(contains(received, "kymo-host"));
}

TEST_CASE("only loopback goes without a token") {
  const Folder folder;
  const Outcome recorder = kymo::test::kymo({"record", "-o", folder / "out", "--listen", "0.0.0.0:0"});
  CHECK(recorder.status == 1);
  CHECK(contains(recorder.errors, "an address that is not loopback needs KYMO_TOKEN"));
  CHECK(contains(kymo::test::kymo({"record", "-o", folder / "out", "--listen", "port"}).errors, "not an address"));
  CHECK(contains(run(plain_host(), {"KYMO_RECORDER=7000"}).errors, "KYMO_RECORDER is '7000', not host:port"));
}

TEST_CASE("callers without a hello, or with a damaged stream, harm no other") {
  const OpenRecording recording({.listen = "0", .token = "secret"});
  const std::string address = recording.session->listening_on();
  std::list<File> idle;
  while (idle.size() < 300) send(idle.emplace_back(connect_to(address)).descriptor(), "\x89", 1, MSG_NOSIGNAL);
  Child program(plain_host(), {recording.variable(), "KYMO_TOKEN=secret"});
  program.read_line();
  recording.wait_for(0, ConnectionState::Phase::live);

  Buffer stream;
  stream.put_bytes(bytes_of(Preamble{}));
  put_chunk(stream, ChunkKind::hello, [](Buffer& body) { HelloRecord{.token = "secret", .client = 1}.write(body); });
  put_chunk(stream, ChunkKind::process, [&](Buffer& body) {
    ProcessRecord{static_cast<uint32_t>(program.pid()), now(), read_clock(CLOCK_REALTIME), "twin", "there"}.write(body);
  });
  // Only the recorder may say where a clock is.
  put_chunk(stream, ChunkKind::clock, [](Buffer& body) { ClockRecord{0, {}, {}, {{0, kSecond}}}.write(body); });
  stream.put_bytes(as_bytes("this is no chunk at all"));
  const File socket = connect_to(address);
  send(socket.descriptor(), stream.written().data(), stream.size(), MSG_NOSIGNAL);
  recording.wait_for(1, ConnectionState::Phase::failed);

  const int64_t events = stop_ticks(program);
  const SessionState state = recording.finish();
  CHECK(state.error.empty());
  CHECK(static_cast<int64_t>(state.connections[0].events) == events);
  CHECK(contains(state.connections[1].error, "damaged chunk"));
  const Capture& capture = *recording.session->capture();
  CHECK(capture.snapshot()->processes.size() == 2);
  CHECK(capture.snapshot()->machines[MachineIndex(1)].clock.error == kUnknownClockError);
  CHECK(capture.dictionary.clocks.map(0, 5) == 5);
}

TEST_CASE("a caller whose connection breaks goes on where it was") {
  const OpenRecording recording({.listen = "0", .token = "secret"});
  std::optional<Child> program;
  Relay relay(recording.session->listening_on());
  program.emplace(plain_host(), Words{"KYMO_RECORDER=" + relay.address, "KYMO_TOKEN=secret"});
  program->read_line();
  for (int round = 0; round < 2; ++round) {
    recording.wait_for(0, ConnectionState::Phase::live);
    relay.is_down = true;
    recording.wait_for(0, ConnectionState::Phase::reconnecting);
    relay.is_down = false;
  }
  recording.wait_for(0, ConnectionState::Phase::live);
  const int64_t events = stop_ticks(*program);
  const SessionState state = recording.finish();
  CHECK(state.streams == 1);
  CHECK(static_cast<int64_t>(state.events) == events);
  CHECK(state.lost_events == 0);
}

TEST_CASE("connections are added and dropped while the others go on") {
  Child first(plain_host());
  Child second(plain_host());
  first.read_line();
  second.read_line();
  std::string nobody;
  const File unused = bind_to_loopback(nobody);
  const std::string first_address = list().at(first.pid()).address;
  const OpenRecording recording({.addresses = {first_address}});
  recording.wait_for(0, ConnectionState::Phase::live);
  CHECK(contains(recording.session->add({.addresses = {first_address}}).error().message, "already"));
  CHECK(recording.session->add({.addresses = {nobody, list().at(second.pid()).address}}).ok());
  recording.wait_for(1, ConnectionState::Phase::failed);
  recording.wait_for(2, ConnectionState::Phase::live);

  recording.session->drop(1);
  wait_until("its end", [&] {
    const std::shared_ptr<const Snapshot> snapshot = recording.session->capture()->snapshot();
    return !snapshot->streams.empty() && snapshot->streams[0].ending == Ending::client_stopped;
  });
  // Added again, it goes on where it was dropped. A second way to one program is refused.
  CHECK(recording.session->add({.addresses = {first_address}}).ok());
  recording.wait_for(3, ConnectionState::Phase::live);
  const std::string alias = "127.1" + first_address.substr(first_address.find(':'));
  CHECK(recording.session->add({.addresses = {alias}, .token = list().at(first.pid()).token}).ok());
  recording.wait_for(4, ConnectionState::Phase::failed);
  const int64_t first_events = stop_ticks(first);
  const int64_t events = stop_ticks(second);
  const SessionState state = recording.finish();
  CHECK(state.error.empty());
  CHECK(state.connections[0].phase == ConnectionState::Phase::ended);
  CHECK(static_cast<int64_t>(state.connections[2].events) == events);
  CHECK(static_cast<int64_t>(state.connections[0].events + state.connections[3].events) == first_events);
  CHECK(contains(state.connections[4].error, "already"));
}

TEST_CASE("a parameter reaches only its own program, on a machine with another clock") {
  const OpenRecording recording({.listen = "0"});
  Child far({built("kymo-host"), "5000", "0"}, {recording.variable()});
  Child near(plain_host(), {recording.variable()});
  const auto level_of = [](Child& program) {
    program.send_line("level");
    return program.read_line();
  };
  for (Child* program : {&far, &near}) {
    program->read_line();
    CHECK(level_of(*program) == "0");
  }
  const Capture& capture = *recording.session->capture();
  wait_until("both streams", [&] { return capture.snapshot()->machines.size() == 2; });
  const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
  for (const Stream& stream : snapshot->streams) {
    if (stream.source.machine != 0) recording.session->set_parameter(stream, "level", 7);
  }
  wait_until("the change", [&] { return level_of(far) == "7"; });
  CHECK(level_of(near) == "0");
}

TEST_CASE("a launch, pids and addresses mix") {
  const Folder folder;
  Child first(plain_host());
  Child second(plain_host());
  first.read_line();
  second.read_line();
  const int64_t events = stop_ticks(first) + stop_ticks(second);
  const std::string address = list().at(second.pid()).address;
  must_succeed(kymo::test::kymo({"record", "-o", folder / "out", "--pid", std::to_string(first.pid()), "--connect",
                                 address, "--duration", "300ms"}));
  CHECK(info(folder / "out").events == events);
  // The launched program has KYMO_RECORDER too, and must not be recorded twice.
  must_succeed(run(launched_to(folder / "out", plain_host(), {"--connect", address, "--listen", "0"})));
  CHECK(info(folder / "out").processes == 2);
  CHECK(info(folder / "out").complete);
}
