#include "server/platform/sanitizer.hpp"

// ThreadSanitizer's functions, where the program has it.
extern "C" {
[[gnu::weak]] void AnnotateIgnoreReadsBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreReadsEnd(const char* file, int line);
[[gnu::weak]] void thread_sanitizer_init() __asm__("__tsan_init");
[[gnu::weak]] void thread_sanitizer_acquire(void* address) __asm__("__tsan_acquire");
[[gnu::weak]] void thread_sanitizer_release(void* address) __asm__("__tsan_release");
}

namespace kymo::server {

bool has_thread_sanitizer() {
  return &thread_sanitizer_init != nullptr;
}

void hide_from_thread_sanitizer([[maybe_unused]] bool is_hidden) {
#if !defined(__SANITIZE_THREAD__)
  // Despite their names, these cover writes too.
  if (has_thread_sanitizer() && &AnnotateIgnoreReadsBegin != nullptr)
    (is_hidden ? AnnotateIgnoreReadsBegin : AnnotateIgnoreReadsEnd)("", 0);
#endif
}

void announce_release(void* object) {
  if (&thread_sanitizer_release != nullptr) thread_sanitizer_release(object);
}

void announce_acquire(void* object) {
  if (&thread_sanitizer_acquire != nullptr) thread_sanitizer_acquire(object);
}

}  // namespace kymo::server
