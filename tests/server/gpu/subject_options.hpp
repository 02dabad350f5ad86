// The arguments of the programs that draw for the tests: words such as "threads", and settings such as "frames=20".
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

namespace kymo::test {

struct SubjectOptions {
  std::vector<std::string> words;

  [[nodiscard]] bool has(const std::string& word) const { return std::ranges::count(words, word) != 0; }
  [[nodiscard]] int number(const std::string& name, int usual) const {
    const auto found = std::ranges::find_if(words, [&](const auto& word) { return word.starts_with(name + "="); });
    return found != words.end() ? std::stoi(found->substr(name.size() + 1)) : usual;
  }
};

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::_Exit(1);
}

inline void print_pixels(std::span<const uint8_t> bytes) {
  uint64_t sum = 0;
  for (const uint8_t byte : bytes) sum = sum * 1099511628211U + byte;
  std::printf("pixels %016llx\n", static_cast<unsigned long long>(sum));
}

}  // namespace kymo::test
