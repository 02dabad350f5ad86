// Builds the example streams that the tests of the analysis share.
#include "tests/support/examples.hpp"

#include <random>

namespace kymo::test {

StreamBuilder recursion_example() {
  StreamBuilder builder(1);
  uint32_t line = 0;
  for (const char* name : {"main", "f", "g"}) builder.declare(name, "project/src/main.cpp", line += 2);
  builder.begin(0, "main", 0);
  builder.begin(0, "f", 10);
  builder.begin(0, "g", 20);
  builder.amount(0, "bytes", 200, 25);
  builder.begin(0, "f", 30);
  builder.amount(0, "bytes", 500, 30);
  builder.begin(0, "g", 35);
  for (const Nanos time : {40, 50, 60, 70}) builder.end(0, time);
  builder.begin(0, "f", 80);
  for (const Nanos time : {90, 100}) builder.end(0, time);
  builder.finish(100);
  return builder;
}

StreamBuilder frames_example(const Load& load) {
  StreamBuilder builder(1);
  std::mt19937_64 random(load.seed);
  Nanos time = 0;
  const auto work = [&](const char* name, double milliseconds, double noise) {
    builder.begin(0, name, time);
    const double off = noise * (static_cast<double>(random() % 2001) / 1000 - 1);
    builder.end(0, time += static_cast<Nanos>(milliseconds * kMillisecond * (1 + off)));
  };
  for (uint64_t frame = 1; frame <= load.frames; ++frame) {
    builder.frame(0, time);
    builder.begin(0, "tick", time);
    work("physics", 3 * load.physics, load.noise);
    if (frame == load.hitch) work("collect", 30, 0);
    work("draw", 7, load.noise);
    builder.end(0, time);
  }
  builder.frame(0, time);
  builder.finish(time);
  return builder;
}

StreamBuilder deep_example(Nanos depth, int times) {
  StreamBuilder builder(1);
  Nanos time = 0;
  for (int round = 0; round < times; ++round) {
    for (Nanos level = 0; level < depth; ++level) builder.begin(0, level % 2 == 0 ? "even" : "odd", time++);
    for (Nanos level = 0; level < depth; ++level) builder.end(0, time++);
  }
  builder.finish(time);
  return builder;
}

std::string save(StreamBuilder&& builder, const std::string& path) {
  LiveCapture live;
  live.catch_up(builder.bytes());
  return live.save(path);
}

}  // namespace kymo::test
