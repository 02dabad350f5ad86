#include "server/api/warnings.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include "server/platform/descriptors.hpp"
#include "server/platform/files.hpp"
#include "server/platform/mutex.hpp"
#include "server/platform/signals.hpp"

namespace kymo::server {
namespace {

struct DeferredWarnings {
  Mutex mutex;
  std::atomic<size_t> size = 0;
  std::array<char, 2048> lines{};
};

constinit DeferredWarnings deferred_warnings;
constinit thread_local bool is_deferring __attribute__((tls_model("initial-exec"))) = false;
constinit FileIdentity standard_error;

void write_lines(std::string_view lines) {
  if (!may_use(Feature::warnings) || !standard_error.is_at(kStandardError)) return;
  const WriteSignalGuard write_signal_guard;
  write_to_file(kStandardError, as_bytes(lines));
}

}  // namespace

void warn(const char* format, ...) {
  constexpr size_t kPrefixBytes = 6;
  char line[512] = "kymo: ";
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line + kPrefixBytes, sizeof line - kPrefixBytes, format, arguments);
  va_end(arguments);
  size_t size = std::strlen(line);
  std::replace_if(
      line, line + size, [](char letter) { return static_cast<uint8_t>(letter) < ' '; }, '?');
  line[size++] = '\n';
  if (!is_deferring) return write_lines({line, size});
  const Lock lock(deferred_warnings.mutex);
  if (deferred_warnings.size + size > deferred_warnings.lines.size()) return;
  std::copy_n(line, size, deferred_warnings.lines.data() + deferred_warnings.size);
  deferred_warnings.size += size;
}

void note_standard_error() {
  if (may_use(Feature::warnings)) standard_error = FileIdentity::of(kStandardError);
}

void defer_warnings() {
  is_deferring = true;
}

void pass_on_warnings() {
  if (deferred_warnings.size == 0) return;
  const SignalGuard signal_guard;
  const Lock lock(deferred_warnings.mutex);
  write_lines({deferred_warnings.lines.data(), deferred_warnings.size.exchange(0)});
}

void forget_warnings() {
  new (&deferred_warnings) DeferredWarnings;
}

}  // namespace kymo::server
