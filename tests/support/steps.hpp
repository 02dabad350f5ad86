// For a test's subject, which runs in steps that the test starts.
#pragma once

#include <kymo/kymo.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace kymo::test {

/// Sends the events so far, prints the text, and waits for a line on standard input.
inline void step(const std::string& text = "ready") {
  kymo_flush();
  std::puts(text.c_str());
  std::fflush(stdout);
  for (int letter = 0; letter != '\n' && letter != EOF;) letter = std::getchar();
}

inline void await_client() {
  kymo_start();
  while (kymo_connections() == 0) usleep(1000);
}

}  // namespace kymo::test
