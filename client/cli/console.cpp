#include "client/cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "client/capture/model/text.hpp"
#include "client/cli/arguments.hpp"

namespace kymo::cli {

void print_error(const std::string& message) {
  std::fprintf(stderr, "kymo: %s\n", printable(message).c_str());
}

int fail(const Error& error) {
  print_error(error.message);
  return kFailure;
}

void ProgressLine::show(const std::string& text) {
  const char* terminal = std::getenv("TERM");
  if (tcgetpgrp(STDERR_FILENO) != getpgrp() || (terminal != nullptr && terminal == std::string_view("dumb"))) return;
  winsize size{};
  const bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0;
  // The cursor goes back to the start, so that a launched program's next line begins where it should.
  std::fprintf(stderr, "\r\x1b[K%.*s\r", has_width ? size.ws_col - 1 : 79, text.c_str());
  shown_ = true;
}

void ProgressLine::clear() {
  if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace kymo::cli
