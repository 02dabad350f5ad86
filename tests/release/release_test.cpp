// What each release has promised: its programs, scripts, captures and streams work with today's Kymo.
#include <doctest/doctest.h>
#include <poll.h>
#include <sys/socket.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "common/format/block_reader.hpp"
#include "common/format/chunk.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/sockets.hpp"

using namespace kymo;
using namespace kymo::test;
using Json = nlohmann::json;

namespace {

/// Their folders, each with a slash.
Words releases() {
  Words all;
  for (const auto& entry : std::filesystem::directory_iterator(KYMO_SOURCE "/tests/release")) {
    if (entry.is_directory()) all.push_back(entry.path().string() + "/");
  }
  REQUIRE(!all.empty());
  return all;
}

Words split(const std::string& text, char separator = '\n') {
  Words parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  REQUIRE(!parts.empty());
  return parts;
}

std::string output_of(const Words& command, const Words& variables = {}) {
  return must_succeed(run(command, variables));
}

/// Keys may be added. Warnings may be worded anew, and notes tell of the reader's own machine too.
void check_kept(const Json& held, const Json& found, const std::string& place) {
  INFO(place);
  if (!held.is_structured()) {
    CHECK(held.dump() == found.dump());
    return;
  }
  REQUIRE(held.type() == found.type());
  if (place.ends_with("/notes")) return;
  if (held.is_array()) REQUIRE(held.size() == found.size());
  if (place.ends_with("/warnings")) return;
  for (const auto& item : held.items()) {
    const Json::json_pointer key = Json::json_pointer() / item.key();
    REQUIRE_MESSAGE(found.contains(key), "the key ", item.key(), " is gone");
    check_kept(item.value(), found[key], place + key.to_string());
  }
}

void check_answers(const std::string& answers, const std::string& capture) {
  for (const std::string& line : split(read_file(answers))) {
    const Json held = Json::parse(line);
    Words arguments = held[0];
    std::replace(arguments.begin(), arguments.end(), std::string("@"), capture);
    arguments.emplace_back("--json");
    check_kept(held[1], Json::parse(output_of(kymo_command(arguments))), capture + " " + held[0].dump());
  }
}

/// Records it as if it came from a server.
void check_stream(const std::string& answers, const std::string& stream) {
  const Folder folder;
  std::string address;
  const File listener = listen_on_loopback(address);
  Child recorder(kymo_command({"record", "-o", folder / "stream.kymo", "--connect", address}), {"KYMO_TOKEN=held"});
  pollfd entry{listener.descriptor(), POLLIN, 0};
  REQUIRE(poll(&entry, 1, 30'000) == 1);
  const File client(accept(entry.fd, nullptr, nullptr), {});
  REQUIRE(send(client.descriptor(), stream.data(), stream.size(), 0) == std::ssize(stream));
  read_to_end(client);
  REQUIRE(recorder.wait().status == 0);
  check_answers(answers, folder / "stream.kymo");
}

std::string late_stream_of(const std::string& release) {
  return output_of({"xz", "-dc", release + "late.bin.xz"});
}

void note_kinds(const std::string& bytes, std::set<ChunkKind>& chunks, std::set<EventKind>& kinds) {
  Chunk chunk;
  Block block;
  for (Bytes rest = as_bytes(bytes).subspan(sizeof(Preamble)); parse_chunk(rest, chunk) == ChunkCheck::ok;
       rest = rest.subspan(chunk.size())) {
    chunks.insert(chunk.header.kind);
    if (chunk.header.kind != ChunkKind::block) continue;
    REQUIRE(block.decode(chunk.body));
    for (const uint16_t index : block.symbols) kinds.insert(kind_of(block.palette[index]));
  }
}

}  // namespace

TEST_CASE("a capture gives the answers that it gave, also compacted") {
  for (const std::string& release : releases()) {
    for (const char* name : {"capture.kymo", "compact.kymo"}) {
      check_answers(release + "capture.answers", release + name);
      const Annotations marks = must_open(release + name)->snapshot()->annotations;
      CHECK(marks.markers[0].has_value());
      CHECK(std::count_if(marks.bookmarks.begin(), marks.bookmarks.end(),
                          [](const Bookmark& each) { return each.title == "by the viewer"; }) == 1);
    }
    const Folder folder;
    output_of(kymo_command({"render", release + "capture.kymo", "-o", folder / "view.svg", "--view", "Timeline 2"}));
    CHECK(contains(read_file(folder / "view.svg"), "by the viewer"));
  }
}

TEST_CASE("a program's own snapshot gives the answers that it gave") {
  for (const std::string& release : releases()) {
    check_answers(release + "snapshot.answers", release + "snapshot.kymo");
    const Annotations marks = must_open(release + "snapshot.kymo")->snapshot()->annotations;
    REQUIRE(marks.bookmarks.size() == 1);
    CHECK(marks.bookmarks[0].title == "a bookmark");
  }
}

TEST_CASE("a stream is recorded as it was, also that of a late and stalled client") {
  for (const std::string& release : releases()) {
    check_stream(release + "stream.answers", read_file(release + "stream.bin"));
    check_stream(release + "late.answers", late_stream_of(release));
  }
}

TEST_CASE("the first release's files have every kind of chunk and of event that a server sends") {
  using enum EventKind;
  const std::string first = KYMO_SOURCE "/tests/release/0.1.0/";
  std::set<ChunkKind> chunks;
  std::set<EventKind> kinds;
  for (const std::string& bytes :
       {read_file(first + "stream.bin"), late_stream_of(first), read_file(first + "snapshot.kymo")})
    note_kinds(bytes, chunks, kinds);
  for (auto kind = static_cast<int>(ChunkKind::process); kind <= static_cast<int>(ChunkKind::bookmark); ++kind)
    CHECK_MESSAGE(chunks.contains(static_cast<ChunkKind>(kind)), kind);
  for (const EventKind kind :
       {begin,           end,          frame,    cut,     rejoin,      zone_color, zone_number, zone_text,
        counter_integer, counter_real, overhead, problem, begin_named, message,    acquire,     share,
        release,         notify,       wait,     waited,  idled,       allocate,   free,        state,
        digital,         analog,       packet,   span,    flow,        task})
    CHECK_MESSAGE(kinds.contains(kind), static_cast<int>(kind));
}

TEST_CASE("a program records the same, compiled with its own release's headers or with today's") {
  for (const std::string& release : releases()) {
    const Folder folder;
    const std::string today = KYMO_SOURCE "/server/include";
    const std::map<std::string, Row> held = stats(release + "capture.kymo");
    for (const auto& [compiler, language, headers] :
         {std::tuple{"cc", "c", release}, {"cc", "c", today}, {"c++", "c++", today}}) {
      const std::string what = language + (" with " + headers);
      INFO(what);
      output_of({compiler, "-x", language, "-O2", "-Wall", "-Wextra", "-Werror", "-I", headers, release + "whole_api.c",
                 "-L", KYMO_LIBRARIES, "-lkymo", "-pthread", "-o", folder / "program"});
      output_of(kymo_command({"record", "-o", folder / "new.kymo", "--", folder / "program"}),
                {"LD_LIBRARY_PATH=" KYMO_LIBRARIES, "KYMO_SNAPSHOT=" + folder.path()});
      std::map<std::string, Row> found = stats(folder / "new.kymo");
      if (language == std::string_view("c")) found["coroutine"] = held.at("coroutine");  // only C++ has that class
      CHECK(found.size() == held.size());
      for (const auto& row : held) CHECK_MESSAGE(found[row.first].count == row.second.count, row.first);
      for (const char* key : {"/spans", "/instants", "/frame_boundaries", "/counter_points", "/repairs", "/states"})
        CHECK(json_at(key, {"info", folder / "new.kymo"}) == json_at(key, {"info", release + "capture.kymo"}));
    }
  }
}

TEST_CASE("no symbol, command or option has gone") {
  const std::string library = KYMO_LIBRARIES "/libkymo.so.1";
  const std::string symbols = "\n" + output_of({"nm", "-D", "--defined-only", "--format=just-symbols", library});
  for (const std::string& release : releases()) {
    for (const std::string& symbol : split(read_file(release + "symbols.txt")))
      CHECK_MESSAGE(contains(symbols, "\n" + symbol + "\n"), symbol);
    for (const std::string& line : split(read_file(release + "commands.txt"))) {
      const Words words = split(line, ' ');
      std::string help = output_of(kymo_command({words[0], "--help"}));
      std::replace(help.begin(), help.end(), ',', ' ');
      std::replace(help.begin(), help.end(), '\n', ' ');
      for (const std::string& option : std::span(words).subspan(1))
        CHECK_MESSAGE(contains(help, " " + option + " "), words[0], " ", option);
    }
  }
}

TEST_CASE("the list of running programs keeps its keys") {
  const Child program({built("kymo-demo"), "60"});
  wait_until("the program", [&] { return list().contains(program.pid()); });
  const Json found = Json::parse(output_of(kymo_command({"list", "--json", "--tokens"})))["programs"][0];
  for (const char* key : {"pid", "name", "address", "token"}) CHECK_MESSAGE(found.contains(key), key);
}
