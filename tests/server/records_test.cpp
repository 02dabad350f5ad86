// Tests the parsing of the kernel's perf records, on synthetic ones with the layouts of perf_event_open(2).
#include "server/observe/sources/records.hpp"

#include <doctest/doctest.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstring>
#include <ostream>
#include <thread>
#include <vector>

#include "server/observe/sources/kernel.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/machine.hpp"

using namespace kymo;
using namespace kymo::sources;

TEST_SUITE_BEGIN("kernel");

namespace {

using RecordWords = std::vector<uint64_t>;

constexpr uint64_t pair_of(uint32_t first, uint32_t second) {
  return uint64_t{second} << 32U | first;
}

constexpr uint64_t kWho = pair_of(7, 8);

RecordWords with_header(uint32_t type, uint32_t misc, RecordWords body) {
  body.insert(body.begin(), pair_of(type, misc | static_cast<uint32_t>(body.size() + 1) * 8 << 16U));
  return body;
}

/// Any record but a sample, of thread 8 in process 7.
RecordWords record_of(uint32_t type, uint32_t misc, RecordWords body, uint64_t time = 1000) {
  body.insert(body.end(), {kWho, time});
  return with_header(type, misc, body);
}

uint64_t word_of(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, std::min(std::strlen(text), sizeof word));
  return word;
}

Bytes view_of(const RecordWords& words) {
  return {reinterpret_cast<const uint8_t*>(words.data()), words.size() * sizeof(uint64_t)};
}

Record parse(const RecordWords& words, const RecordRing& ring = {.core = 255}) {
  const std::optional<Record> record = parse_record(view_of(words), ring);
  REQUIRE(record);
  return *record;
}

struct FakeRing {
  void put(const RecordWords& record) {
    for (const uint64_t word : record) {
      words[control.data_head / 8 % words.size()] = word;
      control.data_head += 8;
    }
  }
  void put_switch(uint64_t time) { put(record_of(PERF_RECORD_SWITCH, 0, {}, time)); }
  RecordRing of_core(uint32_t core) { return {.core = core, .control = &control, .data = view_of(words)}; }

  perf_event_mmap_page control{};
  RecordWords words = RecordWords(32);
};

}  // namespace

TEST_CASE("a switch record gives its direction and its reason") {
  const Observation in = parse(record_of(PERF_RECORD_SWITCH, 0, {})).observation;
  CHECK(in.kind == Observed::switch_in);
  CHECK((in.pid == 7 && in.thread == 8 && in.core == 255 && in.time == 1000));
  CHECK(parse(record_of(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, {})).observation.kind == Observed::blocked);
  const uint32_t preempted = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
  const Observation out = parse(record_of(PERF_RECORD_SWITCH_CPU_WIDE, preempted, {pair_of(50, 51)})).observation;
  CHECK((out.kind == Observed::preempted && out.thread == 8));
}

TEST_CASE("fork, name, mapping and loss records belong to the thread in their bodies") {
  const Observation born = parse(record_of(PERF_RECORD_FORK, 0, {pair_of(20, 7), pair_of(21, 8), 999})).observation;
  CHECK((born.kind == Observed::born && born.pid == 20 && born.thread == 21 && born.number == pair_of(8, 7)));

  const RecordWords comm = record_of(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, {pair_of(20, 21), word_of("ls")});
  const Observation named = parse(comm).observation;
  CHECK((named.text == "ls" && named.thread == 21 && named.code == Observation::kExec));

  const RecordWords mmap =
      record_of(PERF_RECORD_MMAP2, 0, {kWho, 0x1000, 0x200, 0x30, 8, 77, 0, 0, word_of("/bin/ls")});
  const Record mapping = parse(mmap);
  CHECK((mapping.start == 0x1000 && mapping.end == 0x1200 && mapping.offset == 0x30));
  CHECK((mapping.observation.text == "/bin/ls" && mapping.inode == 77));

  const Observation lost = parse(record_of(PERF_RECORD_LOST, 0, {5, 321})).observation;
  CHECK((lost.kind == Observed::lost && lost.number == 321));
  CHECK_FALSE(parse_record(view_of(record_of(PERF_RECORD_READ, 0, {1, 2, 3})), {}));
}

TEST_CASE("a hardware counter's sample has its period and its chain") {
  const RecordRing ring{3, static_cast<uint32_t>(Counter::cache_misses), kCommonFields | PERF_SAMPLE_CALLCHAIN};
  const RecordWords words = with_header(PERF_RECORD_SAMPLE, 0, {kWho, 1000, 4321, 3, PERF_CONTEXT_USER, 0x500, 0x600});
  const Record sample = parse(words, ring);
  CHECK((sample.observation.code == ring.code && sample.observation.number == 4321));
  std::array<uint64_t, kMaxSampleDepth> room{};
  const std::span<const uint64_t> addresses = std::span(room).first(put_user_frames(sample.chain, room));
  CHECK(RecordWords(addresses.begin(), addresses.end()) == RecordWords{0x500, 0x5ff});
}

TEST_CASE("a sample's count of losses is no part of its chain") {
  const RecordRing ring{.fields = kCommonFields | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN, .has_loss_counts = true};
  const RecordWords words = with_header(PERF_RECORD_SAMPLE, 0, {kWho, 1000, 4321, 77, 0, 2, PERF_CONTEXT_USER, 0x500});
  CHECK(parse(words, ring).chain.size() == 2);
}

TEST_CASE("a full ring's losses are counted without a further record, and not again with one" *
          doctest::skip(!test::has_perf_loss_counts())) {
  constexpr int64_t kNames = 5000;  // several times what the ring holds
  constexpr int64_t kMostSwitches = 1000;
  Kernel kernel;
  int64_t missing = 0;
  int64_t lost = 0;
  int reports = 0;
  const auto rename_and_drain = [&](int64_t times) {
    for (int64_t index = 0; index < times; ++index) prctl(PR_SET_NAME, "renamed");
    missing += times;
    kernel.drain(now(), [&](const Record& record) {
      if (record.observation.kind == Observed::named) --missing;
      if (record.observation.kind != Observed::lost) return;
      lost += record.observation.number;
      ++reports;
    });
  };
  std::thread([&] {
    cpu_set_t one_core{};
    CPU_SET(static_cast<size_t>(sched_getcpu()), &one_core);
    CHECK(sched_setaffinity(0, sizeof one_core, &one_core) == 0);
    const int threads[] = {gettid()};
    CHECK(kernel.watch_threads({threads}, size_t{64} << 10U) == 0);
    for (int round = 1; round <= 2; ++round) {
      rename_and_drain(kNames);
      CHECK(missing > round * kNames / 2);
      CHECK(lost >= missing);
      rename_and_drain(1);
      CHECK(reports == 2 * round);
      CHECK(lost < missing + kMostSwitches);
    }
  }).join();
}

TEST_CASE("a copied stack is as long as the kernel could fill it, and a cut record is refused") {
  const RecordRing ring{0, 0, kCommonFields | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, 2};
  RecordWords words =
      with_header(PERF_RECORD_SAMPLE, 0, {kWho, 1000, 1, PERF_SAMPLE_REGS_ABI_64, 11, 12, 24, 1, 2, 3, 16});
  CHECK(parse(words, ring).registers[1] == 12);
  CHECK(parse(words, ring).stack.size() == 16);
  words[4] = PERF_SAMPLE_REGS_ABI_32;
  CHECK(parse(words, ring).registers.empty());
  for (words.pop_back(); !words.empty(); words.pop_back()) CHECK_FALSE(parse_record(view_of(words), ring));
  CHECK(parse(with_header(PERF_RECORD_SAMPLE, 0, {kWho, 1000, 1, PERF_SAMPLE_REGS_ABI_NONE, 0}), ring).stack.empty());
}

TEST_CASE("256 rings are merged by time, through their ends and small disorder") {
  std::vector<FakeRing> cores(256);
  std::vector<RecordRing> rings;
  for (uint32_t core = 0; core < cores.size(); ++core) rings.push_back(cores[core].of_core(core));
  RecordOrder order;
  Nanos expected = 0;
  const auto check = [&](const Record& record) {
    CHECK(record.observation.time == expected);
    CHECK(record.observation.core == 255 - expected++ % 256);
  };
  for (uint64_t start = 0; start < 7680; start += 768) {
    for (uint32_t core = 0; core < cores.size(); ++core) {
      for (const uint64_t step : {256, 0, 512}) cores[core].put_switch(start + step + 255 - core);
    }
    order.drain(rings, static_cast<Nanos>(start) + 600, check);
    CHECK(expected == start + 601);
    order.drain(rings, kEndOfTime, check);
  }
  CHECK(expected == 7680);
  CHECK(cores[9].control.data_tail == cores[9].control.data_head);
}

TEST_CASE("a full ring is an overflow from its last record on") {
  FakeRing ring;
  for (uint64_t time = 1; time <= 10; ++time) ring.put_switch(time);
  const RecordRing rings[] = {ring.of_core(3)};
  RecordOrder order;
  std::vector<std::pair<Nanos, Nanos>> overflows;
  const auto note = [&](const Record& record) {
    const Observation& seen = record.observation;
    if (seen.kind == Observed::overflow && seen.core == 3) overflows.emplace_back(seen.time, seen.number);
  };
  order.drain(rings, 50, note);
  ring.put(record_of(PERF_RECORD_LOST, 0, {0, 7}, 60));
  order.drain(rings, 70, note);
  ring.put_switch(80);
  order.drain(rings, 90, note);
  CHECK(overflows == std::vector<std::pair<Nanos, Nanos>>{{10, 50}, {50, 60}});
}

TEST_CASE("kernel addresses become numbers of functions, each named once") {
  const test::Folder folder;
  test::write_file(folder / "symbols",
                   "ffffffff81000100 t __alias\nffffffff81000100 T vfs_read\nffffffff81000200 t helper\t[module]\n"
                   "ffffffff810001f0 t __pfx_helper\nffffffff81000180 D data\n0000000000000000 T hidden\n");
  KernelFunctions functions;
  functions.load((folder / "symbols").c_str());
  const RecordWords chain{PERF_CONTEXT_KERNEL, 0xffffffff81000200, 0xffffffff81000200, 0xffffffff90000000,
                          0xffffffff90000010,  0xffffffff81000101, PERF_CONTEXT_USER,  0x500};
  std::string names;
  RecordWords frames(8);
  frames.resize(functions.put_frames(chain, frames, [&](const Observation& seen) {
    names += std::to_string(seen.number) + std::string(seen.text) + " ";
  }));
  CHECK(frames == RecordWords{kKernelFrames + 1, kKernelFrames + 2, kKernelFrames, kKernelFrames + 2});
  CHECK(names == "1helper 2vfs_read ");
}

TEST_CASE("a ring with a record of no size is emptied, and goes on") {
  FakeRing ring;
  ring.put_switch(1);
  ring.put({0, 0});
  const RecordRing rings[] = {ring.of_core(0)};
  RecordOrder order;
  std::vector<Nanos> times;
  const auto note = [&](const Record& record) { times.push_back(record.observation.time); };
  order.drain(rings, kEndOfTime, note);
  ring.put_switch(2);
  order.drain(rings, kEndOfTime, note);
  CHECK(times == std::vector<Nanos>{1, 2});
}

TEST_CASE("the time for which the CPU clock is throttled goes to the thread's next sample") {
  Throttling throttling;
  std::vector<Observation> passed;
  const auto take = [&](const Record& record) {
    throttling.take(record, [&](const Record& each) { passed.push_back(each.observation); });
  };
  const auto throttle = [&](uint32_t type, uint64_t time, Counter counter = Counter::cpu_clock) {
    take(parse(record_of(type, 0, {time, 1, 1}, time), {.code = static_cast<uint32_t>(counter)}));
  };
  const auto sample = [&](uint32_t thread, Nanos time) {
    take({{.kind = Observed::sample, .time = time, .pid = 7, .thread = thread, .number = 100}});
    return passed.back().number;
  };
  throttle(PERF_RECORD_THROTTLE, 1000);
  CHECK(sample(8, 1001) == 100);
  throttle(PERF_RECORD_UNTHROTTLE, 4000);
  CHECK(sample(9, 4050) == 100);
  CHECK(sample(8, 4100) == 3100);
  // The thread is not throttled while it is off its core.
  throttle(PERF_RECORD_THROTTLE, 5000);
  take(parse(record_of(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, {}, 5500)));
  throttle(PERF_RECORD_UNTHROTTLE, 90'000);
  CHECK(sample(8, 90'100) == 600);
  CHECK(sample(8, 90'200) == 100);
  CHECK(passed.size() == 6);

  for (const uint64_t time : {91'000, 92'000}) throttle(PERF_RECORD_THROTTLE, time, Counter::cycles);
  REQUIRE(passed.size() == 7);
  CHECK((passed.back().kind == Observed::note && passed.back().code == Observation::kWarning));
}

TEST_CASE("the kernel's lists of cores are read") {
  CHECK(parse_core_list("0-2,5,7-8\n") == CoreSet("110100111"));
  CHECK(parse_core_list("3") == CoreSet("1000"));
  for (const char* none : {"", "\n", "(null)\n"}) CHECK(parse_core_list(none).none());
}
