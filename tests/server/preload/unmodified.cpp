// The `main` of kymo-unmodified, and the helpers that its scenarios share.
#include <unistd.h>

#include <fstream>
#include <map>
#include <string>

#include "scenarios.hpp"

namespace unmodified {
namespace {

std::map<std::string_view, void (*)(int64_t)>& scenarios() {
  static std::map<std::string_view, void (*)(int64_t)> all;
  return all;
}

bool is_asleep(int thread) {
  std::string line;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), line);
  return line.empty() || line.find(") S ") != std::string::npos;
}

}  // namespace

Scenario::Scenario(std::string_view name, void (*run)(int64_t)) {
  scenarios()[name] = run;
}

void sleep_ms(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

void wake_after(int milliseconds, const std::function<void()>& wait, const std::function<void()>& wake) {
  std::atomic<int> id = 0;
  std::thread waiter([&] {
    id = gettid();
    wait();
  });
  // Twice, since a thread's first event may sleep for a moment too.
  for (int looks = 0; looks < 2; sleep_ms(1)) looks = id != 0 && is_asleep(id) ? looks + 1 : 0;
  sleep_ms(milliseconds);
  wake();
  waiter.join();
}

}  // namespace unmodified

int main(int count, char** arguments) {
  const auto found = unmodified::scenarios().find(count > 1 ? arguments[1] : "");
  if (found == unmodified::scenarios().end()) return 2;
  found->second(count > 2 ? std::strtol(arguments[2], nullptr, 10) : 0);
}
