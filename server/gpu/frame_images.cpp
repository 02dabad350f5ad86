#include "server/gpu/frame_images.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>

#include "common/format/hook_variables.hpp"
#include "server/gpu/call_zones.hpp"
#include "server/gpu/lasting.hpp"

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

kymo_site& image_copy_site() {
  static constinit kymo_site site = site_named("Kymo: copy frame image");
  return site;
}

kymo_site& image_store_site() {
  static constinit kymo_site site = site_named("Kymo: compress frame image");
  return site;
}

}  // namespace kymo::gpu
