// Tells whether a program can take a preloaded library of Kymo's. Where it cannot, the loader would print an error or
// end the program. Nothing here allocates, so it may be called between vfork and exec.
#pragma once

#include <array>
#include <cstdint>

namespace kymo::sources {

/// Longer paths count as not found. The caller's stack may be small.
using ProgramPath = std::array<char, 1024>;

/// Whether it is a regular file that this process may execute.
bool is_program(const char* path);

/// Finds the file that execvp would run, with the PATH of this process. Relative paths start from `folder`, unless that
/// is empty. Returns false if there is none.
bool find_program(const char* name, const char* folder, ProgramPath& path);

/// Changes the path of a script to that of its interpreter: the file that the kernel loads.
void follow_scripts(const char* folder, ProgramPath& path);

/// Identifies the file of a dynamic loader, and with it a C library.
struct LoaderIdentity {
  uint64_t device = 0;
  uint64_t inode = 0;

  /// The loader of this process.
  static LoaderIdentity own();
  bool operator==(const LoaderIdentity&) const = default;
};

enum class Obstacle : uint8_t {
  none,
  unknown_format,  // the file is no ELF file, or cannot be read
  privileged,      // set-user-id, set-group-id or with capabilities
  other_machine,
  static_link,
  other_loader,  // another glibc than Kymo's, which may be too old; or a loader, which runs a program that is not known
  musl,
  sanitizer,
};

/// Finds what keeps the program at `path` from taking a preloaded library. `path` must not be a script.
Obstacle find_obstacle(const char* path, const LoaderIdentity& own_loader);
/// The same for the argument of an exec function, which may be a script. One that is not found has an unknown format.
Obstacle find_obstacle_to_exec(const char* program, bool searches_path, const LoaderIdentity& own_loader);

}  // namespace kymo::sources
