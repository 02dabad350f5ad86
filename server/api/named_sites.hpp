// Sites whose names are known only at run time, such as those of tasks and of states' values.
#pragma once

#include <kymo/kymo.h>

#include <string_view>

namespace kymo::server {

constexpr uint32_t kMaxNamedSites = 16384;

/// Finds or creates the site with this name and unit, without a lock. Once `most` named sites exist, a new name gets
/// the shared overflow site, "(too many names)".
kymo_site* named_site(std::string_view name, std::string_view unit, uint32_t most = kMaxNamedSites);

/// The same for a site with all the members of `like`.
kymo_site* find_site(const kymo_site* like);

bool is_overflow(const kymo_site* site);

}  // namespace kymo::server
