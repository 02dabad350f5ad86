// How a launched process reaches the `kymo` that launched it. Nothing here allocates.
//
// The launcher listens on Unix sockets of one random name: in the abstract namespace, which a process in a mount
// namespace of its own can reach, and in the folders below, which one in a network namespace of its own can. Each
// process connects out, so no short run or child is missed. Unlike TCP, a Unix socket tells who is listening, and can
// carry a descriptor.
#pragma once

#include <array>
#include <string_view>

namespace kymo::sources {

/// Sandboxes usually replace /tmp, and seldom both of these.
inline constexpr std::array kLauncherFolders{"/dev/shm", "/var/tmp"};

/// `address` is `SOCKET:TOKEN`. Says hello, and hands over the descriptor `mapping` unless that is -1. Returns the
/// connected socket, or -1 with errno set. `flags` are added to the socket's type.
int connect_to_launcher(std::string_view address, int mapping, int flags = 0);

}  // namespace kymo::sources
