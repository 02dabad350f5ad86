// Builds the fuzzers' seed streams.
#include "tests/fuzz/seeds.hpp"

#include "client/derive/track_deriver.hpp"
#include "common/format/summary.hpp"
#include "tests/fuzz/all_queries.hpp"
#include "tests/fuzz/feed.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/observation_builder.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::fuzz {
namespace {

using test::ObservationBuilder;
using test::StreamBuilder;

Input copy_of(Bytes bytes) {
  return {bytes.begin(), bytes.end()};
}

/// A stream of zones. With a long `step`, the times come close to the greatest that is allowed.
Input zones(Nanos step) {
  StreamBuilder builder(2);
  Nanos time = 0;
  builder.begin(0, "main", time);
  builder.begin(1, "main", time);
  for (int round = 0; round < 4; ++round) {
    builder.frame(0, time += step);
    builder.begin(0, round % 2 == 0 ? "even" : "odd", time, round == 3);
    builder.color(0, 0x336699, time);
    builder.number(0, round, time);
    builder.text(0, "text", time);
    builder.begin(0, "main", time += step);
    builder.amount(0, "bytes", 100, time);
    builder.counter(0, "counter", round - 1, time);
    builder.message(0, "message", time);
    builder.end(0, time += step);
    builder.end(0, time += step);
    builder.flush(0, round == 1);
  }
  builder.finish(time + step);
  return copy_of(builder.bytes());
}

Input random_zones() {
  StreamBuilder builder(2);
  builder.finish(test::add_random_events(builder, 2, 120, 0));
  return copy_of(builder.bytes());
}

/// A stream of events that span threads, with a mistake of each kind. With a long `step`, the times come close to the
/// greatest that is allowed.
Input causes(Nanos step) {
  using enum EventKind;
  StreamBuilder builder(2);
  Nanos time = 0;
  const auto put = [&](uint32_t thread, EventKind kind, const std::string& name, int64_t number = 1,
                       std::initializer_list<uint64_t> fields = {}) {
    builder.event(thread, kind, name, time += step, number, test::fields_of(fields));
  };
  const auto put_phase = [&](uint32_t thread, EventKind kind, Phase phase, uint64_t entries = 0) {
    put(thread, kind, "job", 1, {static_cast<uint64_t>(phase), entries, thread});
  };
  const auto in_task = [](EventKind kind) { return kind_of(make_symbol(kind) | kInTask); };
  for (const uint32_t thread : {0, 1}) builder.begin(thread, "main", time);  // as site 1, it serves as a path too

  builder.event(0, state, "mode", time += step, 0, "calm", "calm");
  builder.frame(0, time);
  put(0, share, "one");
  put(1, wait, "one", 1, {0, 0, 0, 0, 1});
  put(0, release, "one");
  put(1, waited, "", step);
  put(1, acquire, "one");
  put(0, wait, "news", 3, {4, 101, 0});
  put(1, notify, "news", 3);
  put(0, idled, "", step);
  put(0, release, "two", 2);
  for (const EventKind kind : {span, flow}) {
    for (const Phase phase : {Phase::end, Phase::begin, Phase::begin, Phase::step, Phase::end})
      put_phase(phase == Phase::begin ? 0 : 1, kind, phase);
  }
  builder.progress(time);

  builder.event(1, state, "mode", time += step, 0, "busy");
  put_phase(0, task, Phase::ready);
  put_phase(0, task, Phase::begin, 1);
  put(0, in_task(begin), "inside");
  put(0, in_task(allocate), "heap", 1, {64, 1});
  put_phase(0, task, Phase::step);
  put_phase(1, task, Phase::ready);
  put_phase(1, task, Phase::begin, 2);
  put_phase(0, task, Phase::begin, 3);
  put(1, in_task(end), "");
  for (const uint32_t thread : {0, 1}) put_phase(thread, task, Phase::step);
  put_phase(1, task, Phase::end);
  put(1, allocate, "heap", 1, {4096, 8, 0, 1});
  for (const int64_t address : {1, 2}) put(0, EventKind::free, "heap", address);
  builder.frame(0, time);
  builder.event(0, digital, "pin", time, time - 1, as_text(bytes_of(1.0)));
  builder.event(0, analog, "supply", time, -1, as_text(bytes_of(3.3)), "V");
  builder.event(0, packet, "wire", time, 0, "payload");
  builder.message(0, "message", time);

  put(0, rejoin, "");
  put(0, acquire, "two", 2);
  put(0, wait, "one", 1, {0});
  put(1, wait, "two", 2, {0});
  builder.finish(time + 2 * step);
  return copy_of(builder.bytes());
}

Input rare_things() {
  StreamBuilder builder(0);
  Buffer out;
  out.put_bytes(builder.bytes());
  put_chunk(out, ChunkKind::sites, [](Buffer& body) {
    SiteRecord{1, 2, 0xff0000, "name", "function", "file", "bytes"}.write(body);
    SiteRecord{2, 0, 0, "", "", "", "", "0123 missing", 0x1000}.write(body);
  });
  put_chunk(out, ChunkKind::place, [](Buffer& body) { body.put_bytes(std::array<uint8_t, 2>{1, 1}); });
  put_chunk(out, ChunkKind::last_values, [](Buffer& body) {
    LastValueRecord{make_symbol(EventKind::counter_real, 1), 5, pack_real(0.5)}.write(body);
    LastValueRecord{make_symbol(EventKind::state, 1), 5, 1}.write(body);
  });
  put_chunk(out, ChunkKind::summary, [](Buffer& body) {
    const std::string fields = test::fields_of({0, 1});
    Buffer locks;
    locks.put_uint(100);
    locks.put_text("holder");
    SummaryRecord{make_symbol(EventKind::acquire, 1), 3, 1}.write(locks, {});
    SummaryRecord{make_symbol(EventKind::wait, 1), 1, 1, fields}.write(locks, {});
    body.put_uint(kSummaryFirst | kSummaryLast);
    SummaryHeader{4, 2, false, false, {{{1, 0, 1}}}}.write(body);
    SummaryRecord{make_symbol(EventKind::rejoin), 4, 0, as_text(locks.written()), 7}.write(body, {});
    for (const EventKind kind : {EventKind::state, EventKind::span, EventKind::allocate})
      SummaryRecord{make_symbol(kind, 1), 1, 1, fields, 7, 1, true}.write(body, {});
  });
  put_chunk(out, ChunkKind::pause, [](Buffer& body) { body.put_int(40); });
  const auto block = std::make_unique<BlockWriter>();
  block->reset(10);
  block->add(make_symbol(EventKind::begin, 2), 10);
  block->add(make_symbol(EventKind::counter_real, 1), 20, pack_real(1.5));
  block->add(make_symbol(EventKind::overhead), 30, 5);
  block->add(make_symbol(EventKind::cut), 40);
  block->add(make_symbol(EventKind::problem), 50, static_cast<int64_t>(Problem::resumed));
  Input scratch(BlockWriter::scratch_bound(2));
  Input bytes(BlockWriter::chunk_bound(2));
  ByteWriter chunk(bytes);
  block->finish({.flags = kBlockCheckpoint | kBlockThreadEnded}, std::array<uint8_t, 2>{}, scratch, chunk);
  out.put_bytes(chunk.written());
  put_chunk(out, ChunkKind::lost, [](Buffer& body) { body.put_uint(3); });
  put_chunk(out, ChunkKind::bookmark, [](Buffer& body) {
    body.put_int(25);
    body.put_text("hitch");
  });
  put_chunk(out, ChunkKind::end, [](Buffer& body) { EndRecord{60, Ending::killed, 11}.write(body); });
  return copy_of(out.written());
}

Input observations(uint32_t setup) {
  constexpr uint32_t kPid = ObservationBuilder::kPid;
  constexpr Nanos kStep = kMillisecond;
  const std::array<uint64_t, 3> code{0x10000, 0x20000, 0x10000};
  const std::array<uint64_t, 2> stack{0x10010, 0};
  ObservationBuilder builder(2, setup);
  builder.add({Observed::mapping, 0, kPid, 0, kNoCore, 0, 0, "0123 missing", code});
  builder.start_thread(101, "worker", 0);
  builder.flush(0);
  builder.add({Observed::seen, 0, kPid, kPid, 1, Observation::kRunning, 1});
  builder.run(101, 0, 0, kStep, Observed::preempted);
  builder.sample(101, kStep / 2, "ab");
  builder.add({Observed::value, kStep, 0, 0, kNoCore, static_cast<uint32_t>(Gauge::load), 5000});
  builder.add({Observed::value, kStep, 0, 0, 1, static_cast<uint32_t>(Gauge::load), 2500});
  builder.flush(kStep);
  builder.add({Observed::switch_in, 2 * kStep, kPid, 101, 1});
  builder.add({Observed::interrupt, 2 * kStep, 0, 0, 1, 0, 0, "timer"});
  builder.add({Observed::interrupt_end, 3 * kStep, 0, 0, 1});
  builder.sample(101, 3 * kStep, "ac", Counter::cycles, 1000);
  builder.add({Observed::waiting, 4 * kStep, kPid, 101, kNoCore, 0, 0, {}, stack});
  builder.add({Observed::value, 4 * kStep, 0, 0, kNoCore, static_cast<uint32_t>(Gauge::idle), 100});
  builder.flush(4 * kStep);
  builder.add({Observed::born, 5 * kStep, 200, 200, kNoCore, 0, int64_t{kPid} << 32U | kPid});
  builder.add({Observed::named, 6 * kStep, 200, 200, 0, Observation::kExec, 0, "child"});
  builder.add({Observed::died, 7 * kStep, 200, 200});
  builder.add({.kind = Observed::note, .code = Observation::kWarning, .text = "note"});
  builder.add({.kind = Observed::lost, .number = 2});
  const test::Folder folder;
  return copy_of(as_bytes(test::read_file(builder.save(8 * kStep, folder / "stream"))));
}

/// The stream with a boot id and a rank, and a clock answer after each chunk. The clock steps half way.
Input from_another_machine(const Input& stream) {
  Buffer out;
  out.put_bytes(bytes_of(Preamble{}));
  Chunk chunk;
  for (Bytes rest = Bytes(stream).subspan(sizeof(Preamble)); frame_chunk(rest, chunk) == ChunkCheck::ok;
       rest = rest.subspan(chunk.size())) {
    put_chunk(out, chunk.header.kind, [&](Buffer& body) {
      if (chunk.header.kind != ChunkKind::process) return body.put_bytes(chunk.body);
      ByteReader in(chunk.body);
      ProcessRecord process = ProcessRecord::read(in);
      std::tie(process.boot, process.rank) = std::pair("boot", 3);
      process.write(body);
    });
    const Nanos own = static_cast<Nanos>(out.size()) * kMicrosecond + (rest.size() < stream.size() / 2 ? kSecond : 0);
    put_chunk(out, ChunkKind::clock_answer, [&](Buffer& body) {
      ClockAnswer{Feed::kArrival - 10 * kMillisecond, false, own, own + 5}.write(body);
    });
  }
  return copy_of(out.written());
}

}  // namespace

std::vector<Input> valid_streams() {
  return {zones(1000),
          zones(kLatestTime / 18),
          random_zones(),
          causes(40 * kMillisecond),
          causes(kLatestTime / 48),
          rare_things(),
          from_another_machine(causes(40 * kMillisecond)),
          from_another_machine(observations(Observation::kSwitches)),
          observations(Observation::kSwitches),
          observations(Observation::kWall)};
}

Input recorded(Bytes stream) {
  Capture capture(file_with({}), Store::Access::append);
  TrackDeriver deriver;
  Indexer indexer(capture.store, capture.dictionary, {}, &deriver);
  Feed feed(indexer, stream);
  Chunk chunk;
  for (size_t offset = sizeof(Preamble); parse_chunk(stream.subspan(offset), chunk) == ChunkCheck::ok;
       offset += chunk.size()) {
    feed.add(stream.subspan(offset, chunk.size()));
    const size_t manifest_offset = stream.size() * 2 / 3;
    if (offset <= manifest_offset && manifest_offset < offset + chunk.size()) indexer.write_manifest();
  }
  feed.finish();
  indexer.write_manifest();
  Input bytes(capture.store.size());
  if (!capture.store.read(0, bytes)) throw std::runtime_error("cannot read the capture");
  return bytes;
}

}  // namespace kymo::fuzz
