// The ten-second capture that many of the viewer's tests open.
#pragma once

#include "tests/support/examples.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {

/// Saves a capture of ten frames, each a second long, and returns its path. On thread 0, "outer" takes the first half
/// of each frame and contains "inner", whose value is the frame's index. Each further thread has one zone. With several
/// threads, a message also comes at the end of each "outer".
inline std::string write_seconds(const Folder& folder, uint32_t threads = 1) {
  StreamBuilder builder(threads);
  for (Nanos time = 0; time < 10 * kSecond; time += kSecond) {
    builder.frame(0, time);
    builder.counter(0, "second", time / kSecond, time);
    builder.begin(0, "outer", time);
    builder.begin(0, "inner", time + kSecond / 10);
    builder.number(0, time / kSecond, time + kSecond / 10);
    builder.end(0, time + kSecond / 5);
    builder.end(0, time + kSecond / 2);
    if (threads > 1) builder.message(0, "done " + std::to_string(time / kSecond), time + kSecond / 2);
  }
  for (uint32_t thread = 1; thread < threads; ++thread) {
    builder.begin(thread, "物理", 0);
    builder.end(thread, 2 * kSecond);
  }
  builder.frame(0, 10 * kSecond);
  builder.finish(10 * kSecond);
  return save(std::move(builder), folder / ("seconds-" + std::to_string(threads) + ".kymo"));
}

}  // namespace kymo::test
