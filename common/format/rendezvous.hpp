// How servers and clients find and trust each other. Nothing here allocates. By default a server listens on loopback,
// and admits only clients that have its random token. That needs no broadcast, and no cryptography of Kymo's own.
//
// A listening server keeps a discovery entry: a file named after its pid, in a folder that only its user can enter,
// with one `key=value` a line: start (see `process_start`), host, port, token and name.
//
// A launcher keeps a launch entry, for the descendants of its program that have lost their environment: a file in the
// temporary discovery folder, named `kLaunchEntryPrefix` and the program's pid. It has three words: the program's
// start, and the values of KYMO_LAUNCHER and KYMO_SCHEDULING, of which the last may be missing.
//
// A recorder that listens with a random token keeps a recorder entry, for this user's programs: a file in the temporary
// discovery folder, named `kRecorderEntryPrefix` and its port. It has three words: its pid, its start, and the token.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace kymo {

/// Set by a launcher for its program, to `SOCKET:TOKEN:MILLISECONDS`: a name in the abstract Unix socket namespace,
/// and how long it can wait for events.
constexpr const char* kLauncherVariable = "KYMO_LAUNCHER";
/// Says which process has KYMO_OUTPUT's file. A client also knows a program that is linked statically by this text.
constexpr const char* kClaimVariable = "KYMO_OUTPUT_CLAIMED";
constexpr const char* kLaunchEntryPrefix = "launched-";
/// Tells a program to call the recorder at `HOST:PORT`.
constexpr const char* kRecorderVariable = "KYMO_RECORDER";
constexpr const char* kRecorderEntryPrefix = "recorder-";

using PathText = std::array<char, 4096>;
using TokenText = std::array<char, 33>;

/// In order of preference. A server uses the first that works, and a client looks in all.
enum class DiscoveryLocation { runtime_variable, runtime_default, temporary };
inline constexpr std::array kDiscoveryLocations{DiscoveryLocation::runtime_variable, DiscoveryLocation::runtime_default,
                                                DiscoveryLocation::temporary};

/// Returns false unless the folder is a real one, this user's, and closed to everyone else.
bool find_discovery_folder(DiscoveryLocation location, bool create, PathText& path);

/// When a process started, in the kernel's units, which tells it from a later one with the same pid. 0 if it is gone.
/// Readers in different time namespaces get the same, to within one unit.
uint64_t process_start(int pid);

/// What tells this boot of this machine from all others, or kUnknownBoot. The text is in `room`.
std::string_view read_boot_id(std::array<char, 64>& room);

/// 128 random bits in hexadecimal. Returns false when the system has none to give.
bool make_token(TokenText& token);

/// Compares in a time that does not depend on where the tokens differ. An empty `expected` matches nothing.
bool tokens_match(std::string_view offered, std::string_view expected);

struct HostAndPort {
  std::array<char, 256> host{};
  uint16_t port = 0;
};

/// Reads `host:port` or `[v6 address]:port`. An empty host is 127.0.0.1.
bool parse_host_and_port(std::string_view text, HostAndPort& address);

bool is_loopback(const sockaddr& address);

/// Fills in an abstract Unix socket address and returns its length.
socklen_t abstract_address(std::string_view name, sockaddr_un& address);

/// Reads the start of a small file, such as those in /proc, into `buffer`. Empty on failure.
std::string_view read_small_file(const char* path, char* buffer, size_t capacity);

}  // namespace kymo
