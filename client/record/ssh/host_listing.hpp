// Asks another machine, through ssh, what the user has running there.
#pragma once

#include <functional>

#include "client/record/ssh/relay_protocol.hpp"

namespace kymo::record {

/// Blocks until the host has answered, for which ssh may ask for a password. `goes_on` is called a few times a second,
/// and cancels the question by returning false.
Result<HostPrograms> list_programs_on(const std::string& host, bool wants_tokens, const std::function<bool()>& goes_on);

}  // namespace kymo::record
