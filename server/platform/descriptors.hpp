// Keeps the server's descriptors out of the program's way.
#pragma once

#include <cstdint>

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

}  // namespace kymo::server
