#include "client/record/network/joined_programs.hpp"

#include <algorithm>

namespace kymo::record {

void JoinedPrograms::start() {
  dial(std::move(first_endpoints_));
}

void JoinedPrograms::dial(std::vector<Endpoint> endpoints) {
  // A server keeps its recent past, so nothing is lost by finding it a little late.
  constexpr Nanos kSearchInterval = 100 * kMillisecond;
  if (find_more_) search_.start(kSearchInterval);
  is_dialing_ = true;
  // All are announced before any can fail, so that a failure is known to be one of several.
  std::vector<Dialer*> added;
  added.reserve(endpoints.size());
  for (Endpoint& endpoint : endpoints)
    added.push_back(&dialers_.emplace_back(connections, std::move(endpoint), is_of_peers));
  for (Dialer* dialer : added) dialer->start();
  is_dialing_ = false;
  connections.on_end();
}

void JoinedPrograms::drop(uint32_t source) {
  for (Dialer& dialer : dialers_) dialer.drop(source);
}

void JoinedPrograms::finish() {
  search_.stop();
  for (Dialer& dialer : dialers_) dialer.finish();
}

void JoinedPrograms::abort() {
  search_.stop();
  for (Dialer& dialer : dialers_) dialer.abort();
}

bool JoinedPrograms::is_busy() const {
  return is_dialing_ || std::ranges::any_of(dialers_, &Dialer::is_busy);
}

}  // namespace kymo::record
