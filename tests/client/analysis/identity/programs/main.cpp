// Calls functions that share a name, each a different number of times. With an argument, it calls one of each name.
#include "work.hpp"

void run_audio(int times);
void run_video(int times);

struct Mesh {
  struct Impl {
    static NOINLINE void load() {
      KYMO_FUNCTION();
      work();
    }
  };
};

struct Sound {
  struct Impl {
    static NOINLINE void load() {
      KYMO_FUNCTION();
      work();
    }
  };
};

namespace {

NOINLINE void scale(int) {
  KYMO_FUNCTION();
  work();
}

NOINLINE void scale(float) {
  KYMO_FUNCTION();
  work();
}

}  // namespace

template <typename T, int N>
NOINLINE void clamp() {
  KYMO_FUNCTION();
  work();
}

NOINLINE void frame(int all) {
  KYMO_FUNCTION();
  const auto mix = []() NOINLINE {
    KYMO_FUNCTION();
    work();
  };
  const auto draw = []() NOINLINE {
    KYMO_FUNCTION();
    work();
  };
  REPEAT(9 * all, mix());
  REPEAT(10, draw());
}

int main(int count, char**) {
  const int all = count == 1 ? 1 : 0;
  if (all != 0) run_audio(1);
  run_video(3);
  REPEAT(3 * all, Mesh::Impl::load());
  REPEAT(4, Sound::Impl::load());
  REPEAT(5 * all, scale(count));
  REPEAT(6, scale(static_cast<float>(count)));
  REPEAT(7 * all, (clamp<char, 1>()));
  REPEAT(8, (clamp<int, 1>()));
  frame(all);
}
