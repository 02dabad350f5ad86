#include "tests/client/tracy/replay.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <sstream>

#include "client/derive/track_deriver.hpp"

namespace kymo::test {
namespace {

Words parts_of(const std::string& text, char separator) {
  Words parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

std::string sorted_lines(Words lines) {
  std::ranges::sort(lines);
  std::string text;
  for (const std::string& line : lines) text.append(line).append("\n");
  return text;
}

}  // namespace

Replay::Replay(uint32_t protocol, Translator::Options settings)
    : translator(protocol, std::move(settings), [this](Bytes chunks) { translated_.put_bytes(chunks); }) {
  translated_.put_bytes(bytes_of(Preamble{}));
}

Replay::Replay(const RecordedStream& stream, size_t piece) : Replay(stream.protocol) {
  catch_up(stream.bytes(), piece);
  finish();
}

Replay::Replay(HandmadeStream& stream, Translator::Options settings) : Replay(stream.protocol, std::move(settings)) {
  stream.item(wire::kTerminate);
  catch_up(stream.bytes());
  finish();
}

void Replay::catch_up(std::string_view stream, size_t piece) {
  while (taken_ < stream.size() && error.empty()) {
    const std::string_view bytes = stream.substr(taken_, piece);
    taken_ += bytes.size();
    error = translator.take(as_bytes(bytes)).error().message;
    if (error.empty()) translator.release(false);
  }
}

std::string Replay::save(const std::string& file) {
  TrackDeriver deriver;
  LiveCapture live(kDefaultCacheBytes, &deriver);
  live.catch_up(translated_.written());
  return live.save(file);
}

int64_t Replay::released_zones() {
  return info(save(folder / "so-far.kymo")).zones;
}

void Replay::finish() {
  translator.end(translator.has_terminated() && error.empty() ? Ending::exited : Ending::dropped, error);
  save(path);
}

void check_against_csv(const BridgedCapture& capture, const RecordedStream& stream) {
  Words expected = parts_of(stream.csv(), '\n');
  REQUIRE(expected.at(0) == "name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns");
  expected.erase(expected.begin());
  REQUIRE(expected.size() >= 9);
  for (std::string& line : expected) {
    const Words cells = parts_of(line, ',');
    line = fmt::format("{},{},{},{},{},{},{}", cells.at(0), cells.at(1), cells.at(2), cells.at(3), cells.at(5),
                       cells.at(7), cells.at(8));
  }
  const std::string found = capture.sql(R"(
      SELECT iif(name LIKE 'enemy %', 'simulate', name), file, line, sum(duration_ns), count(*), min(duration_ns),
             max(duration_ns)
      FROM zones WHERE duration_ns > 0 GROUP BY 1, 2, 3)");
  CHECK(sorted_lines(parts_of(found, '\n')) == sorted_lines(expected));
}

}  // namespace kymo::test
