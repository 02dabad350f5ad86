// Encodes synthetic observations as a stream.
#include "tests/support/observation_builder.hpp"

#include <vector>

#include "common/format/chunk.hpp"
#include "common/format/records.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/sum_rule.hpp"

namespace kymo::test {
namespace {

constexpr uint64_t kFunctionBytes = 0x100;

}  // namespace

ObservationBuilder::ObservationBuilder(uint32_t cores, uint32_t setup) {
  stream_.put_bytes(bytes_of(Preamble{}));
  put_chunk(stream_, ChunkKind::process, [](Buffer& body) { ProcessRecord{0, 0, 0, "kymo", "here"}.write(body); });
  add({.kind = Observed::setup, .core = cores, .code = setup, .number = kMillisecond});
  add({.kind = Observed::found, .pid = kPid, .thread = kPid, .text = "invented"});
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    const uint64_t span[] = {letter * kFunctionBytes, (letter + 1) * kFunctionBytes};
    add({.kind = Observed::jit, .pid = kPid, .text = {&letter, 1}, .addresses = span});
  }
}

void ObservationBuilder::start_thread(uint32_t thread, std::string_view name, Nanos time) {
  add({Observed::born, time, kPid, thread, kNoCore, 0, int64_t{kPid} << 32U | kPid});
  add({Observed::named, time, kPid, thread, kNoCore, 0, 0, name});
}

void ObservationBuilder::run(uint32_t thread, uint32_t core, Nanos from, Nanos to, Observed then) {
  add({Observed::switch_in, from, kPid, thread, core});
  add({then, to, kPid, thread, core});
}

void ObservationBuilder::sample(uint32_t thread, Nanos time, std::string_view stack, Counter counter, int64_t weight) {
  std::vector<uint64_t> addresses;
  for (const char letter : stack) addresses.insert(addresses.begin(), letter * kFunctionBytes + 1);
  add({Observed::sample, time, kPid, thread, kNoCore, static_cast<uint32_t>(counter), weight, {}, addresses});
}

void ObservationBuilder::flush(Nanos until, bool is_lost) {
  std::vector<uint8_t> bytes(writer_->chunk_bound());
  ByteWriter chunk(bytes);
  writer_->finish(++sequence_, until, chunk);
  if (!is_lost) stream_.put_bytes(chunk.written());
}

std::string ObservationBuilder::save(Nanos end, const std::string& path) {
  flush(end);
  put_chunk(stream_, ChunkKind::end, [&](Buffer& body) { EndRecord{end, Ending::exited}.write(body); });
  write_file(path, as_text(stream_.written()));
  check_sum_rule(path);
  return path;
}

std::string save_walk(const std::string& path) {
  constexpr uint32_t kWalker = 101;
  constexpr uint32_t kCores = 4;
  ObservationBuilder builder(kCores);
  builder.start_thread(kWalker, "walker", 0);
  for (uint32_t core = 0; core < kCores; ++core) {
    const Nanos start = core * kSecond;
    builder.add({Observed::switch_in, start, ObservationBuilder::kPid, kWalker, core});
    for (Nanos step = 0; step < 900; ++step)
      builder.sample(kWalker, start + step * kMillisecond, step < 450 ? "a" : "ab");
    builder.add({Observed::preempted, start + 900 * kMillisecond, ObservationBuilder::kPid, kWalker, core});
    builder.flush(start + 900 * kMillisecond);
  }
  return builder.save(kCores * kSecond, path);
}

}  // namespace kymo::test
