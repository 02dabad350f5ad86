#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "tests/support/folder.hpp"

int main(int count, char** arguments) {
  const kymo::test::Sandbox sandbox;
  return doctest::Context(count, arguments).run();
}
