// Finished streams that the tests of the analysis share.
#pragma once

#include "tests/support/stream_builder.hpp"

namespace kymo::test {

/// The outer g carries 200 bytes, and the inner f 500. main is at line 2 of "project/src/main.cpp", f at 4 and g at 6.
///
///   main   0 ------------------------------------------------ 100
///   f          10 ------------------------------ 70   80 -- 90
///   g               20 -------------------- 60
///   f                    30 ---------- 50
///   g                         35 - 40
StreamBuilder recursion_example();

struct Load {
  uint64_t frames = 10;
  double physics = 1;  // times its usual length
  double noise = 0;    // each length is off by up to this share
  uint64_t hitch = 0;  // the number of a frame that also spends 30 ms in "collect"
  uint64_t seed = 0;
};
/// Each frame is a "tick", with 3 ms of "physics" and 7 ms of "draw" in it.
StreamBuilder frames_example(const Load& load);

/// "even" and "odd" call each other down to that depth, a nanosecond a step, again and again.
StreamBuilder deep_example(Nanos depth, int times);

/// Saves the stream as a capture, and returns `path`.
std::string save(StreamBuilder&& builder, const std::string& path);

}  // namespace kymo::test
