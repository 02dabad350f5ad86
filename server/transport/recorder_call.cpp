#include "server/transport/recorder_call.hpp"

#include <algorithm>

#include "server/api/warnings.hpp"
#include "server/observe/sources/procfs.hpp"
#include "server/platform/features.hpp"
#include "server/platform/process.hpp"
#include "server/platform/sandbox.hpp"

namespace kymo::server {

void RecorderCall::resolve(const Settings& settings) {
  const char* host = settings.recorder.host.data();
  const unsigned port = settings.recorder.port;
  address_.size = 0;
  next_call_ = 0;
  if (port == 0) return;
  if (!may_use(Feature::calling)) return warn("not calling the recorder: %s", ForbiddenReason(Feature::calling).text);
  if (const char* cause = address_.resolve(host, settings.recorder.port))
    return warn("cannot call the recorder at %s:%u: %s", host, port, cause);
  if (address_.is_loopback() || settings.token[0] != '\0') return;
  // A launched program has its launcher, unless it runs on another machine.
  if (settings.launcher[0] == '\0')
    warn("not calling the recorder at %s:%u: an address that is not loopback needs KYMO_TOKEN", host, port);
  cancel();
}

/// Without a token from the user, only this user's own recorder is called, and only while it lives.
bool RecorderCall::find_token(const Settings& settings) {
  token_ = settings.token;
  if (token_[0] != '\0') return true;
  PathText folder{};
  if (!may_use(Feature::reading_files) || !find_discovery_folder(DiscoveryLocation::temporary, false, folder))
    return false;
  char buffer[128];
  const sources::Path path("%s/%s%u", folder.data(), kRecorderEntryPrefix, unsigned{settings.recorder.port});
  std::string_view entry = read_small_file(path, buffer, sizeof buffer);
  const auto pid = static_cast<int>(sources::take_number(entry));
  if (pid <= 0 || sources::take_number(entry) != process_start(pid)) return false;
  const std::string_view token = sources::take_word(entry);
  std::copy(token.begin(), token.end(), token_.begin());
  return !token.empty();
}

void RecorderCall::call(Connection& connection, const Settings& settings, Nanos start) {
  constexpr Nanos kLongestInterval = 2 * kSecond;
  postpone();
  interval_ = std::min(2 * interval_, kLongestInterval);
  if (!may_use(Feature::calling) || (address_.is_ipv6() && !may_use(Feature::ipv6))) return cancel();
  if (!find_token(settings)) return;
  // With the start time, this tells the process from all others.
  if (identity_ == 0) identity_ = static_cast<uint64_t>(now()) << 22U | static_cast<uint64_t>(process_id());
  if (const int socket = start_connecting(address_); socket >= 0)
    connection.open_call(socket, {.token = token(), .client = identity_, .position = {.start = start}});
}

}  // namespace kymo::server
