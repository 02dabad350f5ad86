#include "server/platform/process.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "server/platform/features.hpp"

namespace kymo::server {

int process_id() {
  return getpid();
}

const char* invocation_name() {
  return program_invocation_short_name;
}

std::array<char, 256> host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name;
}

bool read_working_folder(std::span<char> folder) {
  return may_use(Feature::reading_files) && getcwd(folder.data(), folder.size()) != nullptr;
}

const char* environment_variable(const char* name) {
  return secure_getenv(name);
}

void set_environment_variable(const char* name, const char* value) {
  setenv(name, value, 1);
}

bool call_after_destructors(void (*finish)()) {
  const auto call = [](int /*status*/, void* function) { reinterpret_cast<void (*)()>(function)(); };
  return on_exit(call, reinterpret_cast<void*>(finish)) == 0;
}

}  // namespace kymo::server
