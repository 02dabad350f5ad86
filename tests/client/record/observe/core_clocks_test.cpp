// Tests when a core gets a sampling clock of its own, and which of that clock's samples are kept.
#include "client/record/observe/kernel/core_clocks.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace kymo::record {
namespace {

struct SwitchingProgram {
  static constexpr uint32_t kThread = 7;

  /// A window in which the thread leaves core 1 so often a second, and core 0 never.
  void switch_at(int64_t rate) {
    clocks.update(time, choose);
    for (int64_t count = 0; count < rate * CoreClocks::kWindow / kSecond; ++count) {
      clocks.take({Observed::blocked, time, kThread, kThread, 1});
      clocks.take({Observed::switch_in, time, kThread, kThread, 1});
    }
    clocks.update(time += CoreClocks::kWindow, choose);
  }
  [[nodiscard]] bool keeps(uint32_t thread, uint32_t core) const {
    Observation sample{Observed::sample, time, thread, thread, core};
    return clocks.admit(sample, thread == kThread);
  }

  CoreClocks clocks;
  Nanos time = 0;
  bool is_allowed = true;
  std::vector<std::pair<uint32_t, bool>> asked;
  CoreClocks::Choose choose = [this](uint32_t core, bool is_wide) {
    asked.emplace_back(core, is_wide);
    return is_allowed;
  };
};

}  // namespace

TEST_SUITE("accounts") {
  TEST_CASE("a core has a clock of its own only while the program switches often on it") {
    SwitchingProgram program;
    program.switch_at(1000);
    CHECK(program.asked.empty());
    program.switch_at(5000);
    program.switch_at(1000);
    CHECK(program.asked == std::vector{std::pair(1U, true)});
    CHECK(program.keeps(SwitchingProgram::kThread, 1));
    CHECK(!program.keeps(99, 1));
    program.clocks.take({Observed::preempted, program.time, SwitchingProgram::kThread, SwitchingProgram::kThread, 1});
    CHECK(!program.keeps(SwitchingProgram::kThread, 1));
    CHECK(program.keeps(SwitchingProgram::kThread, 0));
    program.switch_at(100);
    CHECK(program.asked == std::vector{std::pair(1U, true), std::pair(1U, false)});
    // The ring may still have samples of the core's clock.
    CHECK(!program.keeps(99, 1));
  }

  TEST_CASE("a refused clock for a core is not asked for again, and no sample is dropped") {
    SwitchingProgram program;
    program.is_allowed = false;
    program.switch_at(5000);
    program.switch_at(5000);
    CHECK(program.asked.size() == 1);
    program.clocks.take({Observed::blocked, program.time, SwitchingProgram::kThread, SwitchingProgram::kThread, 1});
    CHECK(program.keeps(SwitchingProgram::kThread, 1));
  }
}

}  // namespace kymo::record
