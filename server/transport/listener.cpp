#include "server/transport/listener.hpp"

#include <cstdio>

#include "server/api/warnings.hpp"
#include "server/platform/descriptors.hpp"
#include "server/platform/features.hpp"
#include "server/platform/files.hpp"
#include "server/platform/process.hpp"
#include "server/platform/sandbox.hpp"

namespace kymo::server {

void Listener::resolve(const Settings& settings) {
  address_.size = 0;
  if (!settings.listen) return;
  if (!may_use(Feature::listening)) return warn("not listening: %s", ForbiddenReason(Feature::listening).text);
  const char* host = settings.address.host.data();
  const unsigned port = settings.address.port;
  if (const char* cause = address_.resolve(host, settings.address.port))
    return warn("cannot listen on %s:%u: %s", host, port, cause);
  if (address_.is_ipv6() && !may_use(Feature::ipv6)) {
    address_.size = 0;
    return warn("not listening: %s for IPv6", ForbiddenReason(Feature::ipv6).text);
  }
  if (address_.is_loopback() || settings.token[0] != '\0') return;
  warn("not listening on %s:%u: an address that is not loopback needs KYMO_TOKEN", host, port);
  address_.size = 0;
}

void Listener::open(const Settings& settings) {
  if (address_.size == 0 || !may_use(Feature::listening)) return;
  token_ = settings.token;
  const bool random_token = token_[0] == '\0';
  if (random_token) {
    TokenText token{};
    if (!make_token(token)) return warn("not listening: no random numbers for a token: %m");
    std::memcpy(token_.data(), token.data(), token.size());
  }
  if (!listen_on(address_, descriptor_)) {
    warn("cannot listen on %s:%u: %m", settings.address.host.data(), settings.address.port);
    return close_descriptor(descriptor_);
  }
  publish(settings.launcher[0] == '\0' && (random_token || settings.address.port == 0));
}

void Listener::publish(bool is_only_way_in) {
  const AddressText bound = bound_address(descriptor_);
  for (const DiscoveryLocation location : kDiscoveryLocations) {
    PathText folder{};
    PathText draft{};
    if (!find_discovery_folder(location, true, folder)) continue;
    std::snprintf(entry_.data(), entry_.size(), "%.4000s/%d", folder.data(), process_id());
    std::snprintf(draft.data(), draft.size(), "%.4000s/%d.new", folder.data(), process_id());
    const int file = create_draft(draft.data());
    if (file < 0) continue;
    char text[1024];
    const int size =
        std::snprintf(text, sizeof text, "start=%lu\nhost=%.100s\nport=%s\ntoken=%s\nname=%.255s\n",
                      process_start(process_id()), bound.host.data(), bound.port.data(), token_.data(), program_name());
    if (publish_draft(file, as_bytes({text, static_cast<size_t>(size)}), draft.data(), entry_.data())) return;
  }
  entry_[0] = '\0';
  if (is_only_way_in)
    warn("clients cannot find this program: no private folder can be written in XDG_RUNTIME_DIR or /tmp: %m");
}

void Listener::close() {
  if (entry_[0] != '\0') remove_file(entry_.data());
  abandon();
}

void Listener::abandon() {
  entry_[0] = '\0';
  close_descriptor(descriptor_);
}

int Listener::accept() const {
  return accept_connection(descriptor_);
}

}  // namespace kymo::server
