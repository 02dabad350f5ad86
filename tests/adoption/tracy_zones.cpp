// A program that is instrumented with Tracy's macros, to test Kymo's compatibility headers.
#include <mutex>
#include <string>
#include <tracy/Tracy.hpp>

extern "C" void record_c_zones();

namespace {

struct Mover {
  void move() {
    ZoneScopedC(tracy::Color::Red3);
    ZoneNameF("rock %d", 7);
    const std::lock_guard<LockableBase(std::mutex)> lock(queue);
    LockMark(queue);
  }

  TracyLockable(std::mutex, queue);
};

TracyLockableN(std::mutex, other, "named lock");

}  // namespace

int main() {
  tracy::SetThreadName("the mover");
  const std::string name = "made at run time";
  FrameMark;
  {
    ZoneScopedN("outer");
    ZoneText("a text, cut off", 6);
    {
      ZoneScopedNS("inner", 10);
      ZoneValue(42);
      ZoneNamedN(idle, "inactive", name.empty());
      ZoneTextV(idle, "never shown", 11);
      ZoneTransientN(transient, name.c_str(), true);
    }
    Mover mover;
    mover.move();
    mover.move();
  }
  other.lock();
  other.unlock();
  TracyPlotConfig("exact", tracy::PlotFormatType::Number, false, true, 0);
  TracyPlot("exact", int64_t{9007199254740993});
  TracyMessage("a message, cut off", 9);
  FrameMarkStart("audio");
  FrameMarkEnd("audio");
  FrameMarkNamed("physics");
  FrameMark;
  record_c_zones();
}
