// What a far side that breaks the rules can do to the near side. A script stands in for ssh.
#include <doctest/doctest.h>

#include <csignal>
#include <filesystem>

#include "client/derive/track_deriver.hpp"
#include "client/record/ssh/relay_link.hpp"
#include "client/record/ssh/relayed_streams.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {
namespace {

struct FalseRelay {
  FalseRelay() {
    add(RelayMessage::started, [](Buffer& body) { body.put_uint(12); });
    add(ChunkKind::process, 0, [](Buffer& body) { ProcessRecord{12, kSecond, kSecond, "false", "far"}.write(body); });
  }

  void add(ChunkKind kind, uint32_t stream, const std::function<void(Buffer&)>& write_body, uint8_t flags = 0) {
    const size_t start = chunks.size();
    put_chunk(chunks, kind, write_body);
    seal_chunk(chunks.written().subspan(start), kind, stream, flags);
  }
  void add(RelayMessage message, const std::function<void(Buffer&)>& write_body) {
    add(static_cast<ChunkKind>(message), 0, write_body, kOfRelay);
  }

  /// It greets, waits for the request, which has a line with the program's name, sends the chunks and runs `then`.
  Child start(const std::string& then = "cat >/dev/null; true") {
    write_file(folder / "greeting", as_text(bytes_of(greeting)));
    write_file(folder / "chunks", as_text(chunks.written()));
    write_file(folder / "ssh", "cd " + folder.path() + "; cat greeting; grep -qa program; cat chunks; " + then);
    return Child(launched_to(path, {"program\n"}, {"--ssh", "box"}), {"KYMO_SSH=sh " + folder / "ssh"});
  }
  std::string complaint(const std::string& then = "cat >/dev/null; true") {
    const Outcome outcome = start(then).wait();
    CHECK(outcome.status == 1);
    return outcome.errors.substr(0, outcome.errors.find("; the capture has what came before\n"));
  }

  Folder folder;
  std::string path = folder / "run.kymo";
  RelayGreeting greeting;
  Buffer chunks;
};

TEST_SUITE_BEGIN("false_relay");

TEST_CASE_FIXTURE(FalseRelay, "a host is never an option, and a shell is given only the fixed command") {
  write_file(folder / "ssh", "printf '%s\\n' \"$@\" >" + folder / "words");
  const Words variables{"KYMO_SSH=sh " + folder / "ssh" + " -p '2 2'"};
  CHECK(kymo({"record", "--ssh=-oProxyCommand=true", "--", "true"}, variables).status == 2);
  CHECK(kymo({"list", "--ssh=-V"}, variables).status == 2);
  CHECK(kymo({"list", "--ssh", "a\nb"}, variables).status == 1);
  CHECK(kymo({"record", "--ssh", "box", "--listen", "7000"}, variables).status == 2);
  CHECK(kymo({"view", "--ssh", "box"}, variables).status == 2);
  CHECK(!std::filesystem::exists(folder / "words"));
  CHECK(run(launched_to(path, {"secret"}, {"--ssh", "me@box"}), variables).errors ==
        "kymo: `kymo relay` on me@box ended with status 0 without an answer\n");
  CHECK(read_file(folder / "words").starts_with("-p\n2 2\n"));
  CHECK(read_file(folder / "words").ends_with("\n--\nme@box\nkymo relay\n"));
}

TEST_CASE_FIXTURE(FalseRelay, "other versions are named") {
  greeting.version = 0;
  CHECK(complaint() == "kymo: the kymo on box is too old for this one; install this version there\n");
  greeting = {.stream_version = 99};
  CHECK(contains(complaint(), "use a newer Kymo here"));
}

TEST_CASE_FIXTURE(FalseRelay, "endless noise ends") {
  CHECK(kymo({"list", "--ssh", "box"}, {"KYMO_SSH=yes --"}).errors ==
        "kymo: box printed over 1 MiB, and no kymo answered\n");
}

TEST_CASE_FIXTURE(FalseRelay, "a connection that closes keeps what came") {
  CHECK(complaint("echo Connection reset >&2") == "kymo: the connection to box broke: Connection reset");
  CHECK(info(path).processes == 1);
  CHECK(!info(path).complete);
}

TEST_CASE_FIXTURE(FalseRelay, "damage and forbidden chunks end the recording") {
  std::string expected = "kymo: box sent a chunk that only this side may write";
  SUBCASE("a clock") {
    add(ChunkKind::clock, 0, [](Buffer&) {});
  }
  SUBCASE("a derived block") {
    add(
        ChunkKind::block, 0, [](Buffer&) {}, kDerived);
  }
  SUBCASE("a stream that has not begun") {
    add(ChunkKind::progress, 7, [](Buffer& body) { body.put_int(0); });
    expected = "kymo: box sent a stream out of order";
  }
  SUBCASE("a huge chunk") {
    chunks.put_bytes(bytes_of(ChunkHeader{.kind = ChunkKind::manifest, .size = 400'000'000}));
    expected = "kymo: box sent damaged data; does its login print in the background?";
  }
  SUBCASE("output to another descriptor") {
    add(RelayMessage::data, [](Buffer& body) { body.put_uint(3), body.put_text("text"); });
    expected = "kymo: box sent a damaged message";
  }
  SUBCASE("more output than it may send") {
    add(RelayMessage::data, [](Buffer& body) { body.put_uint(1), body.put_text(std::string(1 << 20, 'x')); });
    expected = "kymo: box sent a damaged message";
  }
  SUBCASE("an error with control characters") {
    add(RelayMessage::ended, [](Buffer& body) { body.put_text("\x1b[2J"); });
    add(RelayMessage::exited, [](Buffer& body) { body.put_uint(0), body.put_uint(0); });
    expected = "kymo: box: \\x1b[2J\n";
  }
  CHECK(complaint() == expected);
  CHECK(info(path).processes == 1);
}

TEST_CASE_FIXTURE(FalseRelay, "a far side that will not finish cannot keep the user waiting") {
  Child child = start();
  wait_until("the file", [&] { return std::filesystem::exists(path); });
  child.signal(SIGINT);
  CHECK(!child.ends_within(500 * kMillisecond));
  child.signal(SIGINT);
  CHECK(child.wait(20 * kSecond).errors.starts_with("kymo: stopped before box had sent all of the recording"));
}

TEST_CASE("streams, attachments and symbols are bounded") {
  const auto count_taken = [](ChunkKind kind, Bytes body) {
    RelayedStreams streams;
    uint32_t count = 0;
    for (; count < kMaxStreams && streams.take({{.kind = kind, .stream = count}, body}, 0).ok(); ++count)
      streams.messages.clear();
    return count;
  };
  CHECK(count_taken(ChunkKind::process, {}) == kMaxStreams / 2);
  CHECK(count_taken(ChunkKind::attachment, std::vector<uint8_t>(1 << 20)) == 47);

  // One address with two million empty frames.
  Buffer symbols;
  symbols.put_text("id");
  symbols.put_uint(0);
  symbols.put_uint(2'000'000);
  symbols.put_bytes(std::vector<uint8_t>(12'000'000));
  Buffer chunk;
  put_chunk(chunk, ChunkKind::symbols, [&](Buffer& body) { body.put_packed(symbols.written()); });
  CHECK(!TrackDeriver().learn_relayed(chunk.written()));
}

TEST_SUITE_END();

}  // namespace
}  // namespace kymo::test
