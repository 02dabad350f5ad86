#include "client/analysis/gpu/frame_verdict.hpp"

#include <fmt/core.h>

#include "client/analysis/units.hpp"

namespace kymo::analysis {
namespace {

/// The rules, in the order in which they are tried.
enum class FrameRule : uint8_t {
  incomplete,
  gpu_saturated,
  paced,
  sleeping,
  cpu_saturated,
  untimed,
  no_waits,
  cpu_longest,
  gpu_longest,
  blocked_elsewhere,
  display_longest
};

FrameRule rule_for(const FrameTimes& times) {
  constexpr double kNearlyAll = 0.9;
  constexpr double kNoticeable = 0.1;
  constexpr double kBacklog = 0.25;
  const auto is_over = [&](Nanos part, double share) { return to_double(part) >= share * to_double(times.length()); };
  const Nanos waited = times.busy_wait + times.idle_wait;

  if (!times.gpu) return FrameRule::incomplete;
  // An OpenGL zone also covers the time in which the GPU waited for the zone's next commands. So a GPU that seems busy
  // is the limit only if the thread mostly waited, if work queued up, or if the thread waited for an earlier frame.
  if (is_over(times.gpu_busy, kNearlyAll) &&
      (waited >= times.cpu.value_or(0) + times.other_wait || is_over(times.delay.value_or(0), kBacklog) ||
       (is_over(waited, kNoticeable) && is_over(times.earlier_busy, kBacklog))))
    return FrameRule::gpu_saturated;
  const bool is_timed = !is_over(times.untimed, kNoticeable);
  if (times.refresh_rate != 0 && is_timed && !is_over(times.gpu_busy, kNearlyAll) &&
      is_over(times.idle_wait + times.other_wait, kNoticeable))
    return FrameRule::paced;
  if (times.cpu && times.other_wait > std::max(*times.cpu, waited)) return FrameRule::sleeping;
  if (times.cpu && is_over(*times.cpu, kNearlyAll)) return FrameRule::cpu_saturated;
  if (!is_timed) return FrameRule::untimed;
  if (!times.cpu) return FrameRule::no_waits;
  if (*times.cpu >= std::max(times.busy_wait, times.idle_wait)) return FrameRule::cpu_longest;
  if (times.busy_wait >= times.idle_wait) return FrameRule::gpu_longest;
  if (!times.has_marked_waits) return FrameRule::blocked_elsewhere;
  return times.presents ? FrameRule::display_longest : FrameRule::gpu_longest;
}

}  // namespace

const char* key_of(Bound bound) {
  return std::array{"cpu", "gpu", "present", "blocked", "unknown"}[static_cast<size_t>(bound)];
}

const char* title_of(Bound bound) {
  return std::array{"CPU", "GPU", "waiting to present", "other waits", "unknown"}[static_cast<size_t>(bound)];
}

Bound bound_of(const FrameTimes& times) {
  switch (rule_for(times)) {
    case FrameRule::cpu_saturated:
    case FrameRule::cpu_longest: return Bound::cpu;
    case FrameRule::sleeping:
    case FrameRule::blocked_elsewhere: return Bound::blocked;
    case FrameRule::gpu_saturated:
    case FrameRule::gpu_longest: return Bound::gpu;
    case FrameRule::paced:
    case FrameRule::display_longest: return Bound::present;
    default: return Bound::unknown;
  }
}

std::string reason_for_bound(const FrameTimes& times) {
  const auto share = [&](Nanos part) {
    return fmt::format("{:.0f} %",
                       100 * std::min(to_double(part) / to_double(std::max<Nanos>(times.length(), 1)), 1.0));
  };
  const std::string cpu = share(times.cpu.value_or(0));
  const std::string gpu = share(times.gpu_busy);
  switch (rule_for(times)) {
    case FrameRule::incomplete: return "the capture does not have all of its GPU work";
    case FrameRule::gpu_saturated: return fmt::format("the GPU was busy for {} of the frame", gpu);
    case FrameRule::paced:
      return fmt::format("frames came at a steady {} Hz, and the GPU was busy for only {}", times.refresh_rate, gpu);
    case FrameRule::cpu_saturated: return fmt::format("its thread worked for {} of the frame", cpu);
    case FrameRule::sleeping:
      return fmt::format("its thread slept, or waited for something other than the GPU, for {} of the frame",
                         share(times.other_wait));
    case FrameRule::untimed:
      return fmt::format("the GPU's work was not timed for {} of the frame", share(times.untimed));
    case FrameRule::no_waits:
      return fmt::format("the GPU was busy for {}, and the thread's waits were not recorded", gpu);
    case FrameRule::cpu_longest:
      return fmt::format("its thread worked for {} of the frame, and waited for the GPU's work for {}", cpu,
                         share(times.busy_wait));
    case FrameRule::gpu_longest:
      return fmt::format("its thread waited for {} of the frame, and the GPU was busy for {}",
                         share(times.busy_wait + times.idle_wait), gpu);
    case FrameRule::blocked_elsewhere:
      return fmt::format("its thread was blocked for {} of the frame while the GPU was idle", share(times.idle_wait));
    case FrameRule::display_longest:
      return fmt::format("its thread waited for {} of the frame while the GPU was idle", share(times.idle_wait));
  }
  return {};
}

std::string verdict_of(const FrameTimes& times) {
  constexpr std::array<const char*, kBounds> kStarts{"bound by the CPU", "bound by the GPU",
                                                     "bound by waiting to present", "bound by other waits",
                                                     "what bounds it is unknown"};
  return fmt::format("{}: {}", kStarts[static_cast<size_t>(bound_of(times))], reason_for_bound(times));
}

std::string sentence_of(const FrameTimes& times) {
  std::string text = verdict_of(times) + ".";
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

std::vector<Fact> facts_of(const FrameTimes& times) {
  const auto known = [](std::optional<Nanos> time) { return time ? format_time(*time) : "unknown"; };
  std::vector<Fact> facts{{"Bound by", title_of(bound_of(times))},
                          {"CPU time", known(times.cpu)},
                          {"GPU time", (times.gpu && times.untimed != 0 ? "at least " : "") + known(times.gpu)}};
  if (times.delay) facts.push_back({"Submit to start", format_time(*times.delay)});
  return facts;
}

}  // namespace kymo::analysis
