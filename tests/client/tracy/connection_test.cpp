// Tests `kymo record --tracy` and a live session against a mock program on loopback.
#include <doctest/doctest.h>
#include <poll.h>
#include <sys/socket.h>

#include <csignal>

#include "client/record/session.hpp"
#include "client/record/tracy/local_client.hpp"
#include "tests/client/tracy/replay.hpp"
#include "tests/support/sockets.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("tracy_connection");

namespace {

/// Plays the part of a program with Tracy's client, on the test's own thread.
class MockProgram {
 public:
  static constexpr char kWelcome = 1;
  static constexpr char kOtherProtocol = 2;
  static constexpr char kUsedUp = 3;
  static constexpr size_t kQueryBytes = 13;

  /// Refuses greetings until one has `protocol`, which gets `answer`. It also returns once `is_over`.
  void accept(uint32_t protocol, char answer = kWelcome, const std::function<bool()>& is_over = {}) {
    wait_until("a greeting", [&] {
      pollfd entry{listener_.descriptor(), POLLIN, 0};
      if (poll(&entry, 1, 0) != 1) return is_over && is_over();
      socket = File(accept4(entry.fd, nullptr, nullptr, SOCK_CLOEXEC), {});
      const timeval limit{kTimeout / kSecond, 0};
      for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
        setsockopt(socket.descriptor(), SOL_SOCKET, option, &limit, sizeof limit);
      const bool fits = receive(12) == "TracyPrf" + packed_fields(protocol);
      send(std::string(1, fits ? answer : kOtherProtocol));
      if (!fits) socket = {};
      return fits;
    });
  }
  void send(std::string_view bytes) const {
    if (::send(socket.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes))
      throw std::runtime_error("the recorder did not take the bytes");
  }
  [[nodiscard]] std::string receive(size_t size) const {
    std::string bytes(size, '\0');
    if (recv(socket.descriptor(), bytes.data(), size, MSG_WAITALL) != std::ssize(bytes))
      throw std::runtime_error("the recorder sent too little");
    return bytes;
  }
  /// Ends the program's half of the connection. Closing it with queries unread could discard what has been sent.
  void hang_up() const { shutdown(socket.descriptor(), SHUT_WR); }

  std::string address;
  File socket;

 private:
  File listener_ = listen_on_loopback(address);
};

struct TracyRecorder : BridgedCapture {
  MockProgram program;
  Child child{kymo_command({"record", "-o", path, "--tracy", program.address})};
};

/// What the recorder prints when a program of that protocol gives that answer, and hangs up.
std::string refusal_of(uint32_t protocol, char answer, std::string_view then = {}) {
  TracyRecorder recorder;
  recorder.program.accept(protocol, answer, [&] { return !recorder.child.is_running(); });
  if (!then.empty()) recorder.program.send(then);
  recorder.program.hang_up();
  const Outcome outcome = recorder.child.wait();
  CHECK(outcome.status == 1);
  CHECK(recorder.folder.count_entries() == 0);
  CHECK(contains(outcome.errors, "cannot connect to " + recorder.program.address + ": "));
  return outcome.errors;
}

}  // namespace

TEST_CASE("kymo record finds the program's version, and records what Tracy's own tools do") {
  for (const RecordedStream& stream : kRecordedStreams) {
    CAPTURE(std::string(stream.name));
    TracyRecorder recorder;
    recorder.program.accept(stream.protocol);
    recorder.program.send(stream.bytes());
    // A program that exits keeps the connection open until the recorder confirms that it has all.
    if (stream.crashes()) recorder.program.hang_up();
    const std::string queries = read_to_end(recorder.program.socket);
    CHECK(queries.size() % MockProgram::kQueryBytes == 0);
    CHECK(queries.ends_with(std::string(MockProgram::kQueryBytes, '\0')));

    const Outcome outcome = recorder.child.wait();
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.errors, "was killed by SIGABRT") == stream.crashes());
    check_against_csv(recorder, stream);
    CHECK(recorder.json({"info"}, "/gpu_zones") == "40");
    CHECK(info(recorder.path).complete == !stream.crashes());
  }
}

TEST_CASE("an unknown version is named, with the versions that work") {
  const std::string known = ", and Kymo reads 0.11.1 (69), 0.12 (74), 0.13 (76), 0.14 (82)";
  CHECK(contains(refusal_of(64, MockProgram::kWelcome), "it has Tracy 0.10 (protocol 64)" + known));
  CHECK(contains(refusal_of(90, MockProgram::kWelcome), "it has a version of Tracy with protocol 90" + known));
  CHECK(contains(refusal_of(5000, MockProgram::kWelcome), "it has a version of Tracy that Kymo does not know" + known));
}

TEST_CASE("a program that cannot be recorded is refused with the reason") {
  CHECK(contains(refusal_of(82, MockProgram::kUsedUp), "it has had its one connection"));
  CHECK(contains(refusal_of(82, 'H'), "it does not speak Tracy's protocol"));
  CHECK(contains(refusal_of(82, MockProgram::kWelcome, "half a welcome"), "it closed the connection"));
  CHECK(contains(refusal_of(82, MockProgram::kWelcome, HandmadeStream(82, 0, 0).bytes()), "an impossible rate"));
}

TEST_CASE("a malformed address is refused") {
  const Folder folder;
  for (const char* address : {"127.0.0.1:port", "127.0.0.1:0", "127.0.0.1:70000"}) {
    const Outcome outcome = test::kymo({"record", "-o", folder / "out", "--tracy", address});
    CHECK(outcome.status != 0);
    CHECK(contains(outcome.errors, "is not an address of the form HOST:PORT"));
  }
}

TEST_CASE("a connection that is cut or damaged leaves a capture with what came before, and a warning") {
  for (const bool is_damaged : {false, true}) {
    TracyRecorder recorder;
    recorder.program.accept(82);
    const std::string frame = compressed_frame("\xf0");
    recorder.program.send(stream_with_a_zone().bytes() + frame.substr(0, frame.size() - (is_damaged ? 0 : 1)));
    recorder.program.hang_up();
    const std::string errors = recorder.child.wait().errors;
    CHECK(contains(errors, "the stream of game (pid 100) broke off"));
    CHECK(contains(errors, "it sent an item of the unknown kind 240") == is_damaged);
    CHECK(stats(recorder.path).at("early").inclusive == 20);
  }
}

TEST_CASE("Ctrl-C ends the recording of a program that goes on, and tells the program") {
  TracyRecorder recorder;
  recorder.program.accept(82);
  recorder.program.send(stream_with_a_zone().bytes());
  // A query shows that the zone has been read.
  CHECK(recorder.program.receive(MockProgram::kQueryBytes) ==
        packed_fields(uint8_t{2}, uint64_t{HandmadeStream::kPid}, 0));
  recorder.child.signal(SIGINT);
  CHECK(read_to_end(recorder.program.socket).ends_with(std::string(MockProgram::kQueryBytes, '\0')));
  CHECK(recorder.child.wait().status == 0);
  CHECK(stats(recorder.path).at("early").inclusive == 20);
  CHECK(recorder.warnings() == "");
}

TEST_CASE("a live session shows a quiet program's parameter, and sends its change to the program") {
  MockProgram program;
  const auto session =
      Session::start({.tracy_addresses = {program.address}}, std::move(*File::create_spool()), {.live = true});
  REQUIRE(session.ok());
  program.accept(82);
  HandmadeStream stream;
  stream.item(wire::kParameter, 7, uint64_t{0x600}, uint8_t{0}, 3);
  stream.data(wire::kString, 0x600, "enemies");
  program.send(stream.bytes());
  CHECK(program.receive(MockProgram::kQueryBytes) == packed_fields(uint8_t{1}, uint64_t{0x600}, 0));

  const Capture& capture = *(*session)->capture();
  const auto shows = [&](double value) {
    const auto snapshot = capture.snapshot();
    return snapshot != nullptr && std::ranges::any_of(snapshot->series, [&](const auto& series) {
             return capture.dictionary.text(series->name) == "enemies" && series->total.last == value;
           });
  };
  wait_until("the parameter", [&] { return shows(3); });
  (*session)->set_parameter(capture.snapshot()->streams.at(0), "enemies", 12);
  CHECK(program.receive(MockProgram::kQueryBytes) == packed_fields(uint8_t{6}, 12, 7, 0));
  wait_until("the change", [&] { return shows(12); });
}

TEST_CASE("a launched program that has Tracy's client is noticed, also behind a shell") {
  const std::string program = built("kymo-tracy-mock");
  const BridgedCapture direct;
  const Outcome outcome = test::kymo({"record", "-o", direct.path, "--", program});
  CHECK(outcome.status == 0);
  CHECK(outcome.output == "TRACY_NO_EXIT=1 TRACY_ONLY_LOCALHOST=1 ");
  CHECK(direct.sql("SELECT name, duration_ns FROM zones") == "work,1000\n");
  CHECK(info(direct.path).threads["kymo-tracy-mock"] == 1);

  const BridgedCapture indirect;
  const std::string port = "TRACY_PORT=" + std::to_string(record::tracy::find_free_port());
  Child recorder(kymo_command({"record", "-o", indirect.path, "--", "sh", "-c", program + "; true"}), {port});
  CHECK(recorder.wait().status == 0);
  CHECK(indirect.sql("SELECT name, duration_ns FROM zones") == "work,1000\n");
}

TEST_CASE("under Wine, the server's socket is taken for the program's only if Wine runs no other program") {
  const auto record_beside = [](const BridgedCapture& capture, const std::string& neighbour) {
    const std::string port = "TRACY_PORT=" + std::to_string(record::tracy::find_free_port());
    return Child(kymo_command({"record", "-o", capture.path, "--", "sh", "-c", R"("$0" "$1" && echo connected; true)",
                               built("kymo-tracy-mock"), neighbour}),
                 {port})
        .wait();
  };
  const BridgedCapture alone;
  CHECK(contains(record_beside(alone, R"(C:\windows\system32\services.exe)").output, "connected"));
  CHECK(alone.sql("SELECT name, duration_ns FROM zones") == "work,1000\n");

  const BridgedCapture shared;
  CHECK(!contains(record_beside(shared, R"(C:\games\other.exe)").output, "connected"));
  CHECK(contains(shared.warnings(), "Wine runs other programs too"));
}
