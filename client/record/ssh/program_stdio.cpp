#include "client/record/ssh/program_stdio.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

namespace kymo::record {
namespace {

struct PipeEnds {
  File reading;
  File writing;
};

PipeEnds open_pipe() {
  int ends[2] = {-1, -1};
  if (pipe2(ends, O_CLOEXEC) != 0) return {};
  return {File(ends[0], "a pipe"), File(ends[1], "a pipe")};
}

/// Falls back to a pipe where the system has no terminal to give.
PipeEnds open_terminal(const OutputKinds& kinds) {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  File reading(posix_openpt(kFlags), "a terminal");
  std::array<char, 64> path{};
  if (!reading.is_open() || unlockpt(reading.descriptor()) != 0 ||
      ptsname_r(reading.descriptor(), path.data(), path.size()) != 0)
    return open_pipe();
  File writing(open(path.data(), kFlags), "a terminal");
  termios mode{};
  if (tcgetattr(writing.descriptor(), &mode) != 0) return open_pipe();
  mode.c_oflag &= ~tcflag_t{OPOST};  // the near side's terminal does that
  tcsetattr(writing.descriptor(), TCSANOW, &mode);
  const winsize size{kinds.rows, kinds.columns, 0, 0};
  ioctl(writing.descriptor(), TIOCSWINSZ, &size);
  return {std::move(reading), std::move(writing)};
}

}  // namespace

File copy_of_standard_file(int number) {
  return {fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "a standard file"};
}

ProgramStdio::ProgramStdio() : own_{copy_of_standard_file(0), copy_of_standard_file(1), copy_of_standard_file(2)} {}

ProgramStdio::~ProgramStdio() {
  for (size_t number = 0; number < own_.size(); ++number) dup2(own_[number].descriptor(), static_cast<int>(number));
}

Status ProgramStdio::connect(const OutputKinds& kinds, StdioForwarder& forwarder) {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // One file keeps the order of what is written to the two.
    if (number == STDERR_FILENO && kinds.are_one_file) {
      dup2(STDOUT_FILENO, STDERR_FILENO);
      break;
    }
    const bool is_input = number == STDIN_FILENO;
    PipeEnds ends = !is_input && kinds.is_terminal[number - 1] ? open_terminal(kinds) : open_pipe();
    if (!ends.reading.is_open()) return system_error("cannot make a pipe for the program", errno);
    dup2((is_input ? ends.reading : ends.writing).descriptor(), number);
    if (is_input) {
      forwarder.add_sink(STDIN_FILENO, std::move(ends.writing));
    } else {
      forwarder.add_source(static_cast<uint32_t>(number), std::move(ends.reading));
    }
  }
  return {};
}

}  // namespace kymo::record
