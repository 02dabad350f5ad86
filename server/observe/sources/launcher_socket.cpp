#include "server/observe/sources/launcher_socket.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <new>

#include "common/format/chunk.hpp"
#include "common/format/records.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::sources {
namespace {

bool connect_by_name(int connection, std::string_view name) {
  sockaddr_un address{};
  const socklen_t length = abstract_address(name, address);
  if (connect(connection, reinterpret_cast<sockaddr*>(&address), length) == 0) return true;
  const int error = errno;
  for (const char* folder : kLauncherFolders) {
    std::snprintf(address.sun_path, sizeof address.sun_path, "%s/%.*s", folder, static_cast<int>(name.size()),
                  name.data());
    if (connect(connection, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return true;
  }
  errno = error;
  return false;
}

/// Once the launcher has gone, anyone could take its name.
bool is_trusted(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return false;
  errno = EPERM;
  return peer.uid == geteuid() || peer.uid == 0;
}

bool say_hello(int connection, std::string_view token, int mapping) {
  std::array<uint8_t, 512> bytes{};
  ByteWriter out(bytes);
  out.put_bytes(bytes_of(Preamble{}));
  put_chunk(out, ChunkKind::hello, [&](ByteWriter& body) { HelloRecord{true, token}.write(body); });
  iovec part{bytes.data(), out.size()};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof mapping)] = {};
  msghdr message{};
  message.msg_iov = &part;
  message.msg_iovlen = 1;
  if (mapping >= 0) {
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    auto* header = new (control) cmsghdr{};
    header->cmsg_len = CMSG_LEN(sizeof mapping);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    store(CMSG_DATA(header), mapping);
  }
  return sendmsg(connection, &message, MSG_NOSIGNAL) == static_cast<ssize_t>(out.size());
}

}  // namespace

int connect_to_launcher(std::string_view address, int mapping, int flags) {
  const std::string_view name(address.data(), std::min(address.find(':'), address.size()));
  address.remove_prefix(std::min(name.size() + 1, address.size()));
  const int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
  if (connection < 0) return -1;
  if (connect_by_name(connection, name) && is_trusted(connection) && say_hello(connection, address, mapping))
    return connection;
  const int error = errno;
  close(connection);
  errno = error;
  return -1;
}

}  // namespace kymo::sources
