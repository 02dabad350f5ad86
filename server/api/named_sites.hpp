#pragma once

#include <kymo/kymo.h>

#include <string_view>

namespace kymo::server {

constexpr uint32_t kMaxNamedSites = 16384;

/// The one site with that name and unit. It takes no lock. Once there are `most` of them, a new name gets a site that
/// says so.
kymo_site* named_site(std::string_view name, std::string_view unit, uint32_t most = kMaxNamedSites);

bool is_overflow(const kymo_site* site);

}  // namespace kymo::server
