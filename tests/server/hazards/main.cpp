// The `main` of kymo-hazards, and the helpers that its scenarios share.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "scenarios.hpp"

namespace hazards {
namespace {

std::vector<std::string> words;

}  // namespace

const std::string& word(size_t index) {
  return words.at(index + 2);
}

int64_t number(size_t index) {
  return std::stoll(word(index));
}

void say(const std::string& text) {
  std::puts(text.c_str());
  std::fflush(stdout);
}

void say(int64_t value) {
  say(std::to_string(value));
}

bool wait_for_line() {
  char letter = 0;
  return read(STDIN_FILENO, &letter, 1) == 1;
}

void work(int64_t count) {
  for (int64_t index = 0; index < count; ++index) {
    KYMO_ZONE("work");
  }
}

}  // namespace hazards

int main(int count, char** arguments) {
  hazards::words.assign(arguments, arguments + count);
  void (*scenario)() = nullptr;
  for (const hazards::Scenarios& some : {hazards::lives(), hazards::loads(), hazards::deaths()}) {
    if (const auto found = some.find(arguments[1]); found != some.end()) scenario = found->second;
  }
  if (scenario == nullptr) return 2;
  scenario();
}
