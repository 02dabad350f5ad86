#include <ucontext.h>
#include <zstd.h>

#include <sstream>

#include "tests/client/formats/profilers/imported.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

constexpr const char* kSamplesByEvent =
    "select event, sum(count), sum(weight) from samples group by event order by event";

/// Maps this program's code as process 10's.
void map_own_code(PerfMaker& perf, const std::string& build_id = {}) {
  std::istringstream maps(read_file("/proc/self/maps"));
  for (std::string line; std::getline(maps, line);) {
    if (!contains(line, " r-xp ") || !contains(line, "/")) continue;
    const auto number_after = [&](const std::string& mark) {
      return std::stoull(line.substr(line.find(mark) + mark.size()), nullptr, 16);
    };
    perf.map({10, 10}, number_after(""), number_after("-"), number_after("r-xp "), line.substr(line.find('/')),
             build_id);
  }
}

/// A sample's registers, in the order of their bits, and its copy of the stack up to `end`.
[[gnu::noinline]] __attribute__((no_sanitize("address"))) std::string sampled_inner(const char* end) {
  ucontext_t context{};
  getcontext(&context);
#if defined(__aarch64__)
  const mcontext_t& machine = context.uc_mcontext;
  const std::array<uint64_t, 4> registers{machine.regs[29], machine.regs[30], machine.sp, machine.pc};
  const auto* top = reinterpret_cast<const volatile char*>(registers[2]);
#else
  const greg_t* machine = context.uc_mcontext.gregs;
  const std::array<greg_t, 3> registers{machine[REG_RBP], machine[REG_RSP], machine[REG_RIP]};
  const auto* top = reinterpret_cast<const volatile char*>(registers[1]);
#endif
  std::string stack;
  for (; top < end; ++top) stack += *top;
  return packed(uint64_t{PERF_SAMPLE_REGS_ABI_64}, registers, stack.size()) + stack + packed(stack.size());
}

[[gnu::noinline]] std::string sampled_outer() {
  std::string fields = sampled_inner(static_cast<const char*>(__builtin_frame_address(0)) + 64);
  fields.shrink_to_fit();  // so that the call is no jump
  return fields;
}

}  // namespace

TEST_CASE("perf.data reads the same as a file, as a pipe and compressed") {
  PerfMaker compressed = perf_example();
  std::string bytes(2 * compressed.records.size(), '\0');
  bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), compressed.records.data(), compressed.records.size(), 1));
  const std::string rest = bytes.substr(50);
  compressed.records = PerfMaker::record(81, 0, bytes.substr(0, 50)) +
                       PerfMaker::record(83, 0, packed(rest.size()) + PerfMaker::padded(rest));
  for (const std::string& each : {perf_example().file(), perf_example().pipe(), compressed.file(), compressed.pipe()}) {
    const ImportedFile file(each);
    CHECK(info(file.path).complete);
    CHECK(file.sql(kSamplesByEvent) ==
          "cpu-clock,1,1000\ncycles:u,1,77\nsched:sched_switch,6,6\nsched:sched_waking,1,1\n");
    CHECK(file.sql("select stack from samples where event = 'cpu-clock'") == "\"[game];[game];[kernel]\"\n");
    file.check_schedule();
  }
}

TEST_CASE("perf's stacks are named by build id, and unwound by DWARF") {
  PerfMaker perf;
  perf_event_attr& event = perf.add_event("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
  event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
#if defined(__aarch64__)
  event.sample_regs_user = uint64_t{0xf} << 29U;
#else
  event.sample_regs_user = uint64_t{0x7} << 6U;
#endif
  perf.sample(1, {10, 10, 1000}, 1000, {}, sampled_outer());
  PerfMaker rebuilt = perf;
  map_own_code(perf);
  const std::string stack = ImportedFile(perf.file()).sql("select stack from samples");
  CAPTURE(stack);
  REQUIRE(contains(stack, "sampled_inner"));
  CHECK(stack.find("sampled_outer") < stack.find("sampled_inner"));

  map_own_code(rebuilt, "another build");
  const ImportedFile other(rebuilt.file());
  CHECK_FALSE(contains(other.sql("select stack from samples"), "sampled_"));
  CHECK(contains(other.warnings(), "has changed since the recording"));
}

TEST_CASE("perf's records of switches give states, and samples after an exit count") {
  PerfMaker perf;
  perf.add_event("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK).context_switch = 1;
  perf.name({10, 10}, "game");
  perf.add(PERF_RECORD_SWITCH, 0, {10, 10, 1000}, {});
  perf.add(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, {10, 10, 2000}, {});
  perf.add(PERF_RECORD_SWITCH, 0, {10, 10, 4000}, {});
  perf.add(PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, {10, 10, 5000}, {});
  perf.add(PERF_RECORD_SWITCH, 0, {10, 10, 9000}, {});
  perf.add(PERF_RECORD_EXIT, 0, {10, 10, 9500}, packed(10, 1, 10, 1, uint64_t{9500}));
  perf.sample(1, {10, 10, 10'000}, 1000, {});
  perf.sample(1, {0, 0, 10'000, 1}, 1000, {});
  perf.add(PERF_RECORD_LOST, 0, {10, 10, 11'000, 2}, packed(uint64_t{1}, uint64_t{5}));
  const ImportedFile file(perf.file());
  Info found = info(file.path);
  CHECK(found.samples == 2);
  CHECK(found.scheduled["game"].running == 3000);
  CHECK(found.scheduled["game"].preempted == 2000);
  CHECK(found.scheduled["game"].blocked == 4000);
  CHECK(contains(found.warnings, "5"));
}

TEST_CASE("a perf.data file that is cut short is read as far as it goes") {
  const std::string whole = perf_example().file();
  const ImportedFile cut(whole.substr(0, whole.find("/nowhere")));
  CHECK_FALSE(info(cut.path).complete);
  CHECK(info(cut.path).samples == info(ImportedFile(whole).path).samples);
  CHECK(contains(ImportedFile(whole.substr(0, 60)).refusal(), "cut short"));
}

TEST_CASE("a Windows library is not said to be missing") {
  const Folder folder;
  write_file(folder / "ntdll.dll", "MZ" + std::string(200, '\0'));
  PerfMaker perf;
  perf.add_event("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
  perf.map({10, 10}, 0x1000, 0x2000, 0, folder / "ntdll.dll");
  perf.map({10, 10}, 0x2000, 0x3000, 0, folder / "gone.dll");
  for (uint64_t time = 1000; time <= 100'000; time += 1000)
    perf.sample(1, {10, 10, time}, 1000, {PERF_CONTEXT_USER, 0x1010, 0x2010});
  const std::string warnings = ImportedFile(perf.file()).warnings();
  CHECK(contains(warnings, "[ntdll.dll] is a Windows (PE) file"));
  CHECK(contains(warnings, "[gone.dll] was not found"));
  CHECK(!contains(warnings, "to name it"));
}
