// Says what bounds a frame: the CPU, the GPU, the wait for the display, or some other wait.
#pragma once

#include "client/analysis/gpu/frame_times.hpp"
#include "client/analysis/reports/summary.hpp"

namespace kymo::analysis {

enum class Bound : uint8_t { cpu, gpu, present, blocked, unknown };
constexpr size_t kBounds = 5;

/// "cpu", for scripts.
const char* key_of(Bound bound);
/// "CPU", or "waiting to present".
const char* title_of(Bound bound);

Bound bound_of(const FrameTimes& times);
/// The figures that the verdict rests on, as a clause.
std::string reason_for_bound(const FrameTimes& times);
/// "bound by the GPU: " and the reason.
std::string verdict_of(const FrameTimes& times);
/// The same, as a sentence.
std::string sentence_of(const FrameTimes& times);

/// The CPU time, the GPU time, the delay and the verdict, ready to show.
std::vector<Fact> facts_of(const FrameTimes& times);

}  // namespace kymo::analysis
