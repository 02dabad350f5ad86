// Descriptors, of files and sockets alike: waiting for them, and keeping them out of the program's way.
#pragma once

#include <cstdint>
#include <span>

namespace kymo::server {

/// Moves a descriptor to a high number, away from those that programs expect to get. Passes -1 through. It
/// keeps within a `table` of that size where it can.
int move_high(int descriptor, int table = 1024);

void close_descriptor(int& descriptor);

/// Gives the calling thread a table of descriptors of its own, with nothing in it but `kept` (or -1). The program can
/// then neither close the server's descriptors, nor run out because of them, nor pass them to a child. Returns false
/// where the table has to stay shared.
bool take_own_descriptors(int kept);

/// Tells an open file from whatever has its number later. All zeros for none.
struct FileIdentity {
  uint64_t device = 0;
  uint64_t inode = 0;

  static FileIdentity of(int descriptor);
  [[nodiscard]] bool is_at(int descriptor) const { return inode != 0 && *this == of(descriptor); }
  bool operator==(const FileIdentity&) const = default;
};

/// A descriptor to wait for. One that is -1 is ignored.
struct PollEntry {
  static constexpr int16_t kReadable = 1;
  static constexpr int16_t kWritable = 4;

  int descriptor = -1;
  int16_t wanted = 0;
  int16_t ready = 0;  // other bits than those above mean an error or a hang-up
};

/// Waits until a descriptor is ready, the time is up or a signal arrives, and sets each `ready`. A negative timeout is
/// no limit. Returns false if the system refuses to wait.
bool poll_descriptors(std::span<PollEntry> entries, int timeout_ms);

}  // namespace kymo::server
