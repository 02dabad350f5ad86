// kymo-annotations-subject SCENARIO: programs that rename zones, discard pools, take images and have parameters.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <kymo/kymo.hpp>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/steps.hpp"

using namespace kymo::test;

namespace {

/// The server waits 50 ms for a zone's name. A thread that is held up for longer may be too late with it.
constexpr int64_t kPromptNanos = 40'000'000;
constexpr int64_t kMinuteNanos = 60'000'000'000;

std::array<char, 8> heap;

/// Pushes all earlier events out of a history of 1 MB, with messages that do not compress.
void flood() {
  static std::mt19937_64 random;
  std::array<uint64_t, 128> noise{};
  kymo_flush();
  for (int message = 0; message < 3000; ++message) {
    for (uint64_t& word : noise) word = random();
    KYMO_MESSAGE(std::string_view(reinterpret_cast<const char*>(noise.data()), sizeof noise));
  }
}

void wait_for_late_client() {
  step();
  await_client();
}

/// The server waits for names only in a process that has renamed a zone before.
void announce_renaming() {
  KYMO_ZONE("announce");
  KYMO_ZONE_NAME("");
}

void rename_each_kind_of_zone() {
  {
    KYMO_ZONE_COLORED("unnamed", 0x123456);
    KYMO_ZONE_NUMBER(1);
    std::string name = "scoped";
    KYMO_ZONE_NAME(name);
    name = "changed";
    KYMO_ZONE("child");
  }
  KYMO_BEGIN("unnamed");
  KYMO_ZONE_NAME(std::string_view("begun, and more").substr(0, 5));
  KYMO_END();
  {
    KYMO_ZONE_DYNAMIC("unnamed");
    KYMO_ZONE_NAME("dynamic");
  }
  for (const char* nothing : {"", static_cast<const char*>(nullptr)}) {
    KYMO_ZONE("kept");
    KYMO_ZONE_NAME(nothing);
  }
  kymo::Task task("job");
  task.enter();
  {
    KYMO_ZONE("unnamed");
    KYMO_ZONE_NAME("in a task");
  }
  {
    KYMO_ZONE("kept in a task");
    KYMO_ZONE_NAME("");
  }
  kymo::Task::leave();
}

/// It starts again if the thread was held up, and prints the number of attempts. A message starts each.
void names() {
  announce_renaming();
  for (int attempts = 1;; ++attempts) {
    KYMO_MESSAGE("attempt");
    const int64_t start = kymo_now();
    rename_each_kind_of_zone();
    if (kymo_now() - start > kPromptNanos) continue;
    std::printf("%d", attempts);
    return;
  }
}

/// Fills many pages and blocks, which end at every place in a zone. Prints how many zones were held up.
void many_names(size_t thread_count) {
  announce_renaming();
  std::atomic<int> held_up = 0;
  const auto work = [&](size_t thread) {
    std::mt19937_64 random(thread);
    for (int index = 0; index < 960'000 / static_cast<int>(thread_count); ++index) {
      for (uint64_t others = random() % 3; others != 0; --others) {
        KYMO_ZONE("plain");
      }
      const int64_t start = kymo_now();
      KYMO_ZONE("unnamed");
      if (index % 5 == 0) KYMO_ZONE_NUMBER(index);
      KYMO_ZONE_NAME(index % 2 == 0 ? "even" : "odd");
      if (kymo_now() - start > kPromptNanos) ++held_up;
    }
  };
  std::vector<std::thread> threads(thread_count);
  for (size_t thread = 0; thread < thread_count; ++thread) threads[thread] = std::thread(work, thread);
  for (std::thread& thread : threads) thread.join();
  std::printf("%d", held_up.load());
}

void late_name() {
  KYMO_ZONE("unnamed");
  kymo_flush();
  KYMO_ZONE_NAME("too late");
  kymo_flush();
  KYMO_ZONE("child");
}

void stray_name() {
  KYMO_ZONE_NAME("of no zone");
  KYMO_ZONE("after");
}

void old_name() {
  KYMO_ZONE("unnamed");
  KYMO_ZONE_NAME("long ago");
  flood();
  wait_for_late_client();
}

void sites() {
  std::string name = "script";
  std::string file = "first.lua";
  kymo_site like{0, 7, 0, 0, name.c_str(), "tick", file.c_str(), ""};
  kymo_site* const first = kymo_find_site(&like);
  kymo_site* const again = kymo_find_site(&like);
  like.line = 8;
  kymo_site* const other_line = kymo_find_site(&like);
  file = std::string(300, 'd') + "/other.lua";
  like.file = file.c_str();
  kymo_site* const other_file = kymo_find_site(&like);
  const kymo_site bare{0, 0, 0, 0, "bare", nullptr, nullptr, nullptr};
  name = "changed";
  for (kymo_site* site : {first, again, other_line, other_file, kymo_find_site(&bare)}) kymo_end(kymo_begin(site, 1));
  std::printf("%s", first == again ? "same" : "different");
}

/// Leaves 4 bytes in "arena", and 1,000 in "heap".
void use_pools(void (*before_discard)()) {
  KYMO_ALLOCATE("heap", heap.data(), 1000);
  KYMO_ALLOCATE("arena", heap.data(), 100);
  std::thread([] { KYMO_ALLOCATE("arena", &heap[1], 20); }).join();
  KYMO_FREE("heap", nullptr);
  before_discard();
  KYMO_DISCARD("arena");
  KYMO_DISCARD("never used");
  kymo_flush();
  KYMO_ALLOCATE("arena", heap.data(), 4);
}

void discard_in_summary() {
  use_pools(kymo_flush);
  flood();
  wait_for_late_client();
}

void discard_after_summary() {
  use_pools(flood);
  wait_for_late_client();
}

/// The first half of the rows is `first`, and the second half green.
std::vector<uint32_t> two_bands(uint32_t width, uint32_t height, uint32_t first) {
  std::vector<uint32_t> pixels(size_t{width} * height, 0x00ff00);
  std::fill_n(pixels.begin(), pixels.size() / 2, first);
  return pixels;
}

/// Six frames. The images are described in images_test.cpp.
void images() {
  constexpr uint32_t kRed = 0x0000ff;
  constexpr uint32_t kBlue = 0xff0000;
  const auto next_frame = [] {
    usleep(1000);
    KYMO_FRAME("frame");
    usleep(1000);
  };
  next_frame();
  KYMO_FRAME_IMAGE(two_bands(16, 8, kRed).data(), 16, 8, 0, 0);
  next_frame();
  KYMO_FRAME_IMAGE(two_bands(16, 8, kRed).data(), 16, 8, 1, 0);
  next_frame();
  const int64_t in_third_frame = kymo_now();
  next_frame();
  KYMO_FRAME_IMAGE(nullptr, 16, 8, 0, 0);
  KYMO_FRAME_IMAGE(heap.data(), 0, 8, 0, 0);
  KYMO_FRAME_IMAGE(heap.data(), 16, 0, 1, 0);
  next_frame();
  KYMO_FRAME_IMAGE(two_bands(8, 8, kBlue).data(), 8, 8, 0, in_third_frame);
  next_frame();
  KYMO_FRAME_IMAGE(two_bands(1920, 1080, kBlue).data(), 1920, 1080, 0, 0);
  next_frame();
}

/// Prints its parameters after each change, until the trigger is pressed.
void parameters() {
  await_client();
  for (uint32_t seen = 0;; seen = kymo_parameter_wait(seen, kMinuteNanos)) {
    std::string line;
    for (int reading = 0; reading < 3; ++reading) {
      line = std::to_string(kymo_parameter("enemies", KYMO_PARAMETER_NUMBER, 3));
      line.append(" ").append(std::to_string(kymo_parameter("shadows", KYMO_PARAMETER_SWITCH, 1)));
    }
    if (kymo_parameter("quit", KYMO_PARAMETER_TRIGGER, 0) != 0) return;
    std::puts(line.c_str());
    std::fflush(stdout);
  }
}

/// Registers "enemies" only after a client has changed "go".
void unregistered() {
  await_client();
  KYMO_COUNTER("score", 1);
  kymo_parameter("go", KYMO_PARAMETER_TRIGGER, 0);
  const uint32_t changes = kymo_parameter_wait(0, kMinuteNanos);
  std::printf("%u %d\n", changes, static_cast<int>(kymo_parameter("enemies", KYMO_PARAMETER_NUMBER, 3)));
}

/// Prints the sum of 300 parameters, and what two waits with no client return.
void many_parameters() {
  int64_t sum = 0;
  for (int index = 0; index < 300; ++index)
    sum += kymo_parameter(std::to_string(index).c_str(), KYMO_PARAMETER_NUMBER, index);
  std::printf("%d %u %u", static_cast<int>(sum), kymo_parameter_wait(0, -1), kymo_parameter_wait(5, INT64_MAX));
}

void old_parameter() {
  kymo_parameter("enemies", KYMO_PARAMETER_NUMBER, 3);
  flood();
  wait_for_late_client();
}

void parameter_in_child() {
  kymo_parameter("enemies", KYMO_PARAMETER_NUMBER, 3);
  if (fork() == 0) {
    kymo_parameter("enemies", KYMO_PARAMETER_NUMBER, 3);
    return;
  }
  wait(nullptr);
}

/// Reads its parameter before any client has come, and again while each of two is connected.
void parameter_on_demand() {
  kymo_start();
  kymo_parameter("enemies", KYMO_PARAMETER_NUMBER, 3);
  for (int client = 0; client < 2; ++client) {
    while (kymo_connections() != 0) usleep(1000);
    std::puts("alone");
    std::fflush(stdout);
    await_client();
    step(std::to_string(kymo_parameter("enemies", KYMO_PARAMETER_NUMBER, 3)));
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> scenarios{{"names", names},
                                                    {"many-names", [] { many_names(1); }},
                                                    {"crowded-names", [] { many_names(6); }},
                                                    {"late-name", late_name},
                                                    {"stray-name", stray_name},
                                                    {"old-name", old_name},
                                                    {"sites", sites},
                                                    {"discard", [] { use_pools(kymo_flush); }},
                                                    {"discard-in-summary", discard_in_summary},
                                                    {"discard-after-summary", discard_after_summary},
                                                    {"images", images},
                                                    {"parameters", parameters},
                                                    {"unregistered", unregistered},
                                                    {"many-parameters", many_parameters},
                                                    {"old-parameter", old_parameter},
                                                    {"parameter-in-child", parameter_in_child},
                                                    {"parameter-on-demand", parameter_on_demand}};
  if (count < 2 || !scenarios.contains(arguments[1])) return 2;
  scenarios.find(arguments[1])->second();
}
