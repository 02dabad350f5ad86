// Zones around a program's calls of a graphics API. Their sites have no place in any source.
#pragma once

#include <kymo/kymo.h>

namespace kymo::gpu {

constexpr kymo_site site_named(const char* name, const char* unit = "") {
  return {0, 0, 0, 0, name, "", "", unit};
}

/// What a call does with its thread's time.
enum class CallKind { works, waits_for_gpu, waits_to_present };

class CallZone {
 public:
  explicit CallZone(kymo_site& site, CallKind kind = CallKind::works)
      : wait_site_(kind != CallKind::works ? &site : nullptr), scope_(kymo_begin(&site, 1)) {
    if (wait_site_ != nullptr)
      kymo_gpu_wait(&site, kind == CallKind::waits_for_gpu ? KYMO_WAIT_FOR_GPU : KYMO_WAIT_FOR_PRESENT);
  }
  ~CallZone() {
    if (wait_site_ != nullptr) kymo_gpu_waited(wait_site_);
    if (scope_ != 0) kymo_end(scope_);
  }
  CallZone(const CallZone&) = delete;
  CallZone& operator=(const CallZone&) = delete;

 private:
  kymo_site* wait_site_;
  uint32_t scope_;
};

}  // namespace kymo::gpu
