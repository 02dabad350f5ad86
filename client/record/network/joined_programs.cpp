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
  for (Endpoint& endpoint : endpoints) dialers_.emplace_back(connections, std::move(endpoint)).start();
  is_dialing_ = false;
  connections.on_end();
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
