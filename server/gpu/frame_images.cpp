#include "server/gpu/frame_images.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>

#include "common/format/hook_variables.hpp"
#include "server/gpu/call_zones.hpp"
#include "server/gpu/lasting.hpp"
#include "server/platform/linux/after_fork.hpp"

namespace kymo::gpu {
namespace {

struct PicturedWindow {
  std::mutex mutex;
  uintptr_t window = 0;
  int64_t presented_at = 0;
};

struct ReportedReasons {
  std::mutex mutex;
  std::set<std::string, std::less<>> reasons;
};

constinit std::atomic<int64_t> uncollected_images = 0;

__attribute__((constructor)) void forget_images_in_children() {
  server::call_in_forked_children([] { uncollected_images = 0; });
}

/// The recording ends only after all libraries' destructors.
__attribute__((destructor)) void report_uncollected_images() {
  const int64_t count = uncollected_images;
  if (count <= 0) return;
  const std::string reason = std::to_string(count) + (count == 1 ? " was" : " were") +
                             " still on the GPU when the program ended, or destroyed its context";
  report_missing_image(reason.c_str());
}

}  // namespace

bool wants_frame_images() {
  static const bool kIsWanted = [] {
    const char* value = secure_getenv(hooks::kFrameImagesVariable);
    return value != nullptr && std::string_view(value) == "1";
  }();
  return kIsWanted;
}

PixelSize scaled_image_size(PixelSize window) {
  constexpr uint64_t kLongestSide = 320;
  const uint64_t longest = std::max(window.width, window.height);
  if (longest <= kLongestSide) return window;
  const auto scale = [&](uint64_t side) {
    return static_cast<uint32_t>(std::max<uint64_t>((side * kLongestSide + longest / 2) / longest, 1));
  };
  return {scale(window.width), scale(window.height)};
}

bool claim_frame_images(uintptr_t window) {
  constexpr int64_t kLongestPause = 1'000'000'000;
  auto& pictured = lasting<PicturedWindow>();
  const std::lock_guard lock(pictured.mutex);
  const int64_t now = kymo_now();
  if (pictured.window != 0 && pictured.window != window && now - pictured.presented_at < kLongestPause) {
    report_missing_image(kSeveralWindows);
    return false;
  }
  pictured.window = window;
  pictured.presented_at = now;
  return true;
}

void release_frame_images(uintptr_t window) {
  auto& pictured = lasting<PicturedWindow>();
  const std::lock_guard lock(pictured.mutex);
  if (pictured.window == window) pictured.window = 0;
}

void report_missing_image(const char* reason) {
  auto& reported = lasting<ReportedReasons>();
  const std::lock_guard lock(reported.mutex);
  if (reported.reasons.contains(reason)) return;
  reported.reasons.emplace(reason);
  const std::string text = std::string("--frame-images left frames without a picture: ") + reason;
  kymo_message(text.data(), text.size(), 0);
}

void note_image_taken() {
  ++uncollected_images;
}

void note_image_collected() {
  --uncollected_images;
}

kymo_site& image_copy_site() {
  static constinit kymo_site site = site_named("Kymo: copy frame image");
  return site;
}

kymo_site& image_store_site() {
  static constinit kymo_site site = site_named("Kymo: compress frame image");
  return site;
}

}  // namespace kymo::gpu
