// The `main` of the test executables: runs doctest in a sandbox, and records the skipped cases.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <span>

#include "tests/support/folder.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/sum_rule.hpp"

namespace {

/// Notes the cases of the chosen suite, or of all, that are marked to be skipped.
void note_skipped_cases(std::span<char*> arguments) {
  constexpr std::string_view kOption = "--test-suite=";
  std::string_view suite;
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(kOption)) suite = argument.substr(kOption.size());
  }
  for (const doctest::TestCaseData& test : doctest::detail::getRegisteredTests()) {
    if (test.m_skip && (suite.empty() || suite == test.m_test_suite)) kymo::test::note_skip(test.m_name);
  }
}

}  // namespace

int main(int count, char** arguments) {
  const kymo::test::Sandbox sandbox;
  kymo::test::enable_sum_rule();
  note_skipped_cases({arguments, static_cast<size_t>(count)});
  return doctest::Context(count, arguments).run();
}
