#include "server/encode/encoder_pool.hpp"

#include "server/api/runtime.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/sanitizer.hpp"

namespace kymo::server {
namespace {

// Backlogs are counted in full pages.
constexpr uint32_t kBacklogWorthAThread = kPoolPages / 3;
constexpr uint32_t kBacklogWorthHelping = 2 * kPagesWorthWaking;

constexpr Nanos kIdleSleep = 500 * kMicrosecond;
constexpr Nanos kLongestIdleTime = 200 * kMillisecond;

}  // namespace

void EncoderPool::grow() {
  if (recording_.lanes.sealed_pages() < kBacklogWorthAThread || now() < next_call_) return;
  next_call_ = now() + kMillisecond;
  if (are_threads_scarce()) return;
  const auto body = [](void* data) {
    auto* worker = static_cast<Worker*>(data);
    worker->pool->work();
    worker->has_ended = true;
  };
  for (Worker& worker : std::span(workers_).first(recording_.settings.encoders - 1)) {
    if (worker.pool != nullptr && !worker.has_ended) continue;
    if (worker.pool != nullptr) worker.thread.join();
    worker.pool = this;
    worker.has_ended = false;
    // The new thread inherits the name and the descriptors of the server's thread.
    if (worker.thread.start(body, &worker) != 0) {
      worker.pool = nullptr;
      next_call_ = now() + kSecond;
    }
    return;
  }
}

void EncoderPool::stop_threads() {
  are_stopping_ = true;
  for (Worker& worker : workers_) {
    if (worker.pool != nullptr) worker.thread.join();
    worker.pool = nullptr;
  }
  are_stopping_ = false;
}

void EncoderPool::work() {
  never_record_this_thread();
  defer_warnings();
  hide_from_thread_sanitizer(true);
  uint32_t lane = 0;
  for (Nanos needed = now(); !are_stopping_ && now() < needed + kLongestIdleTime;) {
    if (recording_.lanes.sealed_pages() >= kBacklogWorthHelping && recording_.encoder.encode_in_pool(lane)) {
      needed = now();
    } else {
      sleep_for(kIdleSleep);
    }
  }
  hide_from_thread_sanitizer(false);
}

}  // namespace kymo::server
