#include "server/settings.hpp"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "server/system.hpp"

namespace kymo::server {
namespace {

constexpr const char* kClaimVariable = "KYMO_OUTPUT_CLAIMED";
constexpr size_t kMaxHistoryMegabytes = 65536;

/// Ends with a NUL. A set-user-id program does not let its caller choose files and ports.
std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

template <size_t Size>
bool copy_variable(const char* name, std::array<char, Size>& to) {
  const std::string_view value = variable(name);
  if (value.size() >= Size) {
    warn("%s is longer than %zu bytes, and is ignored", name, Size - 1);
    return false;
  }
  std::memcpy(to.data(), value.data(), value.size() + 1);
  return true;
}

Mode read_mode() {
  const std::string_view text = variable("KYMO_MODE");
  if (text == "on-demand") return Mode::on_demand;
  if (text == "off") return Mode::off;
  if (!text.empty() && text != "history") {
    warn("KYMO_MODE is '%s', not history, on-demand or off; using history", text.data());
  }
  return Mode::history;
}

void read_history_size(size_t& bytes) {
  const std::string_view text = variable("KYMO_HISTORY_MB");
  if (text.empty()) return;
  size_t megabytes = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, megabytes).ptr == end && megabytes >= 1 && megabytes <= kMaxHistoryMegabytes) {
    bytes = megabytes << 20U;
  } else {
    warn("KYMO_HISTORY_MB is '%s', not a whole number from 1 to %zu; using %zu", text.data(), kMaxHistoryMegabytes,
         bytes >> 20U);
  }
}

}  // namespace

void Settings::read_environment() {
  mode = read_mode();
  if (mode == Mode::off) return;
  read_history_size(history_bytes);

  const std::string_view clock = variable("KYMO_CLOCK");
  system_clock = clock == "system";
  if (!clock.empty() && !system_clock) warn("KYMO_CLOCK is '%s', not system; it is ignored", clock.data());

  const std::string_view where = variable("KYMO_LISTEN");
  listen = where != "off";
  if (listen && !where.empty() && !parse_host_and_port(where, address)) {
    warn("KYMO_LISTEN is '%s', not host:port or off; not listening", where.data());
    listen = false;
  }
  copy_variable("KYMO_TOKEN", token);
  copy_variable(kLauncherVariable, launcher);
  if (copy_variable("KYMO_OUTPUT", output)) output_is_taken = !claim_output();
}

bool claim_output() {
  static constinit bool decided = false;
  static constinit bool ours = true;
  if (std::exchange(decided, true)) return ours;
  const std::string_view path = variable("KYMO_OUTPUT");
  if (path.empty() || path.find("%p") != std::string_view::npos) return ours;
  ours = variable(kClaimVariable) != path;
  if (ours) setenv(kClaimVariable, path.data(), 1);
  return ours;
}

}  // namespace kymo::server
