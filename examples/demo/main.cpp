// A small game at 60 frames a second, with a hitch every few seconds. Usage: kymo-demo [SECONDS]
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <kymo/kymo.hpp>

#include "host.hpp"
#include "pathfinder.hpp"
#include "renderer.hpp"

int main(int count, char** arguments) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kFrameTime = std::chrono::microseconds(16'667);
  constexpr int kFramesPerLevel = 200;
  const std::chrono::duration<double> length(count > 1 ? std::strtod(arguments[1], nullptr) : HUGE_VAL);

  kymo_thread_name("main");
  demo::Pool pool(3);
  demo::Flock flock;
  demo::Pathfinder pathfinder;
  demo::Renderer renderer;
  demo::Host host;

  const Clock::time_point start = Clock::now();
  for (int frame = 0; Clock::now() - start < length; ++frame) {
    const Clock::time_point deadline = Clock::now() + kFrameTime;
    KYMO_FRAME("frame");
    {
      KYMO_ZONE("update");
      if (frame % kFramesPerLevel == 0) pathfinder.load_level(frame / kFramesPerLevel);
      flock.resize(static_cast<size_t>(7000 + 2500 * std::sin(frame / 45.0)));
      flock.update(pool);
      host.publish(flock);
      pathfinder.plan_routes(28);
    }
    renderer.render(flock, pool);
    if (Clock::now() > deadline) KYMO_MESSAGE_COLORED("frame " + std::to_string(frame + 1) + " was late", 0xd9a441);
    std::this_thread::sleep_until(deadline);
  }
}
