// A fuzz target's `main` without libFuzzer. It runs the seeds, a few mutations of each, and the named files and
// folders.
#include <cstdio>
#include <filesystem>
#include <map>

#include "tests/fuzz/caps.hpp"
#include "tests/fuzz/mutator.hpp"
#include "tests/support/folder.hpp"

int main(int count, char** arguments) {
  using namespace kymo;
  constexpr unsigned kMutations = 20;
  const test::Sandbox sandbox;
  std::map<std::string, fuzz::Input> inputs;
  int number = 0;
  for (const fuzz::Input& seed : fuzz::seeds()) {
    const std::string name = "seed " + std::to_string(number++);
    inputs[name] = seed;
    for (unsigned step = 0; step < kMutations; ++step)
      inputs[name + ", mutation " + std::to_string(step)] = fuzz::mutate(seed, step, nullptr);
  }
  const auto add_file = [&](const std::string& path) {
    const std::string contents = test::read_file(path);
    inputs[path] = {contents.begin(), contents.end()};
  };
  for (const char* path : std::span(arguments + 1, arguments + count)) {
    std::error_code error;
    if (!std::filesystem::exists(path, error)) {
      std::printf("%s does not exist\n", path);
      return 1;
    }
    if (std::filesystem::is_regular_file(path, error)) add_file(path);
    for (const auto& entry : std::filesystem::directory_iterator(path, error)) add_file(entry.path());
  }

  size_t failures = 0;
  for (const auto& input : inputs) {
    const std::string result = fuzz::run_capped({}, [&] {
      fuzz::take(input.second);
      return "";
    });
    if (result.empty()) continue;
    std::printf("%s %s\n", input.first.c_str(), result.c_str());
    ++failures;
  }
  std::printf("%zu of %zu inputs failed\n", failures, inputs.size());
  return failures == 0 ? 0 : 1;
}
