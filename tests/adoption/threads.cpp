// A test program whose four threads record enough to fill the page pool several times over.
#include <array>
#include <kymo/kymo.hpp>
#include <thread>

int main() {
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int round = 0; round < 250'000; ++round) {
        KYMO_ZONE("outer");
        for (int part = 0; part < 2; ++part) {
          KYMO_ZONE("inner");
        }
      }
    });
  }
}
