#include "server/api/parameters.hpp"

#include <algorithm>

#include "server/api/event_fields.hpp"
#include "server/api/named_sites.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/notifier.hpp"

namespace kymo::server {
namespace {

struct Parameter {
  std::atomic<kymo_site*> site = nullptr;
  std::atomic<int64_t> value = 0;      // that of the latest change
  std::atomic<uint32_t> changes = 0;   // by clients
  std::atomic<uint64_t> recorded = 0;  // `version_of` the value that was last recorded
};

constexpr size_t kMostParameters = 256;
constinit std::array<Parameter, kMostParameters> parameters;
constinit std::atomic<uint32_t> parameter_changes = 0;
constinit Notifier parameter_news;

Parameter* parameter_of(kymo_site* site) {
  const size_t first = reinterpret_cast<uintptr_t>(site) * 0x9E3779B97F4A7C15ULL >> 32U;
  for (size_t tries = 0; tries < kMostParameters && !is_overflow(site); ++tries) {
    Parameter& parameter = parameters[(first + tries) % kMostParameters];
    kymo_site* known = parameter.site;
    if (known == nullptr && parameter.site.compare_exchange_strong(known, site)) return &parameter;
    if (known == site) return &parameter;
  }
  return nullptr;
}

/// Differs after each change. It also differs where the earlier value has gone with the history: in a forked child,
/// and in on-demand mode for each new client.
uint64_t version_of(uint32_t changes, const Recording& recording) {
  const uint64_t epoch = recording.settings.mode == Mode::on_demand ? recording.lanes.epoch() : 0;
  return static_cast<uint64_t>(recording.unix_start) ^ (epoch << 32U | changes);
}

}  // namespace

int64_t read_parameter(const char* name, uint32_t kind, int64_t initial) {
  static constinit std::atomic<bool> has_warned = false;
  const char* unit = kParameterUnits[std::min<size_t>(kind, kParameterUnits.size() - 1)];
  kymo_site* site = named_site(text_of(name, KYMO_C_STRING), unit);
  Parameter* parameter = parameter_of(site);
  Writer writer;
  if (parameter == nullptr) {
    if (writer && !is_overflow(site) && !has_warned.exchange(true))
      warn("a program can have 256 parameters, so those from '%s' on cannot be changed", site->name);
    return initial;
  }
  const uint32_t changes = parameter->changes;
  const int64_t value = changes != 0 ? parameter->value.load() : initial;
  if (!writer) return value;
  const uint64_t version = version_of(changes, *this_thread.recording);
  if (parameter->recorded != version && parameter->recorded.exchange(version) != version)
    writer.put(writer.id_of(site) | make_symbol(EventKind::counter_integer), value);
  return value;
}

uint32_t wait_for_parameter(uint32_t seen, int64_t timeout) {
  parameter_news.wait_until([&] { return parameter_changes != seen; },
                            now() + std::clamp<Nanos>(timeout, 0, kLatestTime));
  return parameter_changes;
}

void change_parameter(std::string_view name, int64_t value) {
  for (Parameter& parameter : parameters) {
    const kymo_site* site = parameter.site;
    if (site == nullptr || name != site->name) continue;
    parameter.value = value;
    ++parameter.changes;
    ++parameter_changes;
    parameter_news.send();
  }
}

}  // namespace kymo::server
