// The release of Tracy whose API these headers have.
#ifndef KYMO_COMPAT_TRACY_VERSION_HPP
#define KYMO_COMPAT_TRACY_VERSION_HPP

// NOLINTBEGIN: the names are Tracy's.

namespace tracy {
namespace Version {
enum { Major = 0, Minor = 14, Patch = 0 };
}
}  // namespace tracy

// NOLINTEND

#endif
