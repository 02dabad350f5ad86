// The files that the server writes. Only their owner can read them. Each function that opens one returns a descriptor,
// or -1. After a failure, errno says why.
#pragma once

#include <cstddef>

#include "common/base/bytes.hpp"

namespace kymo::server {

constexpr int kStandardError = 2;

bool is_folder(const char* path);
void remove_file(const char* path);

/// Opens a file, a pipe or a device for writes that never block, and creates the file if there is none. With
/// `must_be_new`, a path that exists fails with EEXIST.
int open_for_output(const char* path, bool must_be_new);
/// Locks what `open_for_output` has opened, and empties it if it is a regular file. Returns false if another process
/// has the lock, or if the file cannot be emptied.
bool take_for_output(int file);
/// Creates a file. A path that exists fails with EEXIST.
int create_new_file(const char* path);

/// Returns how many bytes were written, or -1.
ptrdiff_t write_to_file(int file, Bytes bytes);

/// Starts a file that readers must never see incomplete, under a temporary name.
int create_draft(const char* draft_path);
/// Writes the draft's contents, closes it, and renames it to `path`. After a failure, the draft is removed.
bool publish_draft(int file, Bytes contents, const char* draft_path, const char* path);

}  // namespace kymo::server
