// A program with every kind of event that Tracy has. It is built with Kymo's headers for Tracy's macros, and the
// streams beside it were recorded from builds with Tracy's own client.
//
// With the argument "crash" it crashes at the end, and with "parameters" it runs until its trigger is pressed.
#include <tracy/TracyC.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <tracy/Tracy.hpp>

namespace {

constexpr int kFrames = 20;

void pause_for(int microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

[[gnu::noinline]] void load_level() {
  ZoneScopedS(8);
  static std::array<char, 4096> level;
  TracyAllocNS(level.data(), level.size(), 8, "levels");
  TracyMessageLS("loaded", 8);
}

void simulate(int frame) {
  ZoneScopedNC("simulate", 0x3366cc);
  ZoneValue(static_cast<uint64_t>(frame));
  for (int enemy = 0; enemy < 3; ++enemy) {
    ZoneScoped;
    ZoneColor(0x00ff00);
    ZoneNameF("enemy %d", enemy % 2);
    ZoneText("thinks", 6);
  }
  const std::string script = "script " + std::to_string(frame % 2);
  ZoneTransientN(transient, script.c_str(), true);
}

void use_c_zones() {
  TracyCZoneN(zone, "from C", 1);
  const TracyCZoneCtx made =
      ___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc_name(7, "game.lua", 8, "tick", 4, "from Lua", 8, 0), 1);
  TracyCZoneEnd(made);
  TracyCZoneEnd(zone);
}

/// The top half is red and the bottom half blue. It is given from the bottom up, one frame late.
void send_image() {
  constexpr size_t kSide = 16;
  std::array<uint32_t, kSide * kSide> pixels{};
  for (size_t index = 0; index < pixels.size(); ++index)
    pixels[index] = index < pixels.size() / 2 ? 0xffff0000 : 0xff0000ff;
  FrameImage(pixels.data(), kSide, kSide, 1, true);
}

int64_t gpu_ticks() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(2);
}

/// A pretended GPU whose ticks last 2 ns. It draws for 100 µs, of which 40 are shadows.
void draw() {
  static const ___tracy_source_location_data kPass{"draw", "draw", "every_event.cpp", 1, 0};
  static const ___tracy_source_location_data kShadows{"shadows", "draw", "every_event.cpp", 2, 0};
  ___tracy_emit_gpu_zone_begin_serial({reinterpret_cast<uint64_t>(&kPass), 0, 5});
  ___tracy_emit_gpu_zone_begin_serial({reinterpret_cast<uint64_t>(&kShadows), 1, 5});
  ___tracy_emit_gpu_zone_end_serial({2, 5});
  ___tracy_emit_gpu_zone_end_serial({3, 5});
  pause_for(200);
  const int64_t start = gpu_ticks();
  pause_for(300);
  uint16_t query = 0;
  for (const int64_t ticks : {0, 10'000, 30'000, 50'000}) ___tracy_emit_gpu_time_serial({start + ticks, query++, 5});
}

void run_frames() {
  ___tracy_emit_gpu_new_context_serial({gpu_ticks(), 2, 5, 0, 4});
  ___tracy_emit_gpu_context_name_serial({5, "main queue", 10});
  TracyPlotConfig("heap", tracy::PlotFormatType::Memory, true, false, 0xff8800);
  static std::array<char, kFrames> blocks;
  FrameMark;
  for (int frame = 0; frame < kFrames; ++frame) {
    {
      ZoneScopedN("frame work");
      simulate(frame);
      use_c_zones();
      draw();
      TracyAlloc(&blocks[static_cast<size_t>(frame)], 100);
      if (frame % 2 != 0) TracyFree(&blocks[static_cast<size_t>(frame)]);
    }
    TracyPlot("heap", int64_t{1024} * frame);
    TracyPlot("speed", 0.5F);
    TracyPlot("ratio", 0.25);
    if (frame == 5) send_image();
    FrameMarkStart("audio");
    FrameMarkEnd("audio");
    FrameMarkNamed("physics");
    FrameMark;
  }
}

/// The second thread waits once for each lock.
void contend() {
  static TracyLockableN(std::mutex, queue, "the queue");
  static TracySharedLockable(std::shared_mutex, table);
  LockableName(table, "the table", 9);
  std::atomic<int> stage = 0;
  queue.lock();
  table.lock_shared();
  std::thread other([&] {
    tracy::SetThreadName("the other");
    ZoneScopedN("wait twice");
    stage = 1;
    queue.lock();
    queue.unlock();
    table.lock_shared();
    table.unlock_shared();
    stage = 2;
    table.lock();
    table.unlock();
  });
  for (const int wanted : {1, 2}) {
    while (stage != wanted) pause_for(100);
    pause_for(50'000);
    wanted == 1 ? queue.unlock() : table.unlock_shared();
  }
  other.join();
}

void use_fibers() {
#ifdef TRACY_FIBERS
  static const char* const kWalker = "walker";
  TracyFiberEnter(kWalker);
  TracyCZoneN(walk, "in a fiber", 1);
  TracyFiberLeave;
  std::thread([&] {
    TracyFiberEnter(kWalker);
    TracyCZoneEnd(walk);
    TracyFiberLeave;
  }).join();
#endif
}

void use_newer_macros() {
#ifdef TracyMemoryDiscard
  static const char* const kArena = "arena";
  static std::array<char, 3> blocks;
  TracyAllocN(blocks.data(), 10, kArena);
  TracyAllocN(&blocks[1], 20, kArena);
  TracyMemoryDiscard(kArena);
  TracyAllocN(blocks.data(), 7, kArena);
#endif
#ifdef TracySectionEnter
  TracySectionSetup(3, "levels");
  const uint32_t section = TracySectionEnterCategory(3, "level %d", 1);
  TracyLogString(tracy::MessageSeverity::Warning, 0, 0, "low on memory");
  TracySectionLeave(section);
#endif
}

void follow_parameters(bool waits) {
  static std::atomic<bool> is_done = false;
  const auto on_change = [](void* /*data*/, uint32_t index, int32_t value) {
    const std::string text = "parameter " + std::to_string(index) + " is " + std::to_string(value);
    TracyMessage(text.data(), text.size());
    if (index == 9) is_done = true;
  };
  TracyParameterRegister(on_change, nullptr);
  TracyParameterSetup(7, "enemies", 0, 3);
  TracyParameterSetup(8, "shadows", 1, 1);
  if (!waits) return;
  TracyParameterSetup(9, "quit", 2, 42);
  for (int round = 0; round < 6000 && !is_done; ++round) {
    pause_for(10'000);
    FrameMark;
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::string mode = count > 1 ? arguments[1] : "";
#ifdef TRACY_ON_DEMAND
  while (!TracyIsConnected) pause_for(1000);
#endif
  TracyAppInfo("version 1", 9);
  load_level();
  run_frames();
  contend();
  use_fibers();
  use_newer_macros();
  TracyMessageLC("in colour", 0xff00ff);
  const std::string long_text(300, 'x');
  TracyMessage(long_text.data(), long_text.size());
  follow_parameters(mode == "parameters");
  if (mode != "crash") return 0;
  ZoneScopedN("doomed");
  std::abort();
}
