// Tracy's functions for naming threads.
#ifndef KYMO_COMPAT_TRACY_SYSTEM_HPP
#define KYMO_COMPAT_TRACY_SYSTEM_HPP

#include "../tracy/TracyC.h"

// NOLINTBEGIN: the names are Tracy's.

namespace tracy {

inline void SetThreadName(const char* name) {
  KYMO_TRACY_OR_(kymo_thread_name(name), static_cast<void>(name));
}

inline void SetThreadNameWithHint(const char* name, int32_t /*group*/) {
  SetThreadName(name);
}

}  // namespace tracy

// NOLINTEND

#endif
