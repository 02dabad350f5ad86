// The far side of `--ssh`: serves one request of relay_protocol.hpp on this process's standard input and output.
#pragma once

#include "client/record/session.hpp"

namespace kymo::record {

/// Gives the options for a session that is live or not.
using MakeSessionOptions = std::function<Session::Options(const Target&, bool, std::function<void()>)>;

/// Returns once the near side has closed the conversation, or has gone. A launched program that still runs is then hung
/// up on, as by a terminal. It takes over this process's signals and its process group, so call it before any thread
/// starts.
void serve_as_relay(const MakeSessionOptions& make_options);

}  // namespace kymo::record
