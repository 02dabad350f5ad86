// Removes from a capture's records what may be private, and what no time, count or call stack depends on: folders, the
// objects of waits, and the program's texts. The names of zones, functions, threads and states stay.
#pragma once

#include "client/capture/model/snapshot.hpp"
#include "client/namespaces.hpp"
#include "common/base/buffer.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::formats {

/// The text with each path in it reduced to its last component.
std::string without_folders(std::string_view text);

/// What stands for a machine's host name.
std::string stripped_host(MachineIndex machine);
/// A warning or a note without folders, the capture's host names, and the addresses of the recorder's peers.
std::string stripped(std::string_view remark, const Snapshot& snapshot);

/// Copies the body of a `sites` chunk. Source files and modules keep only their own names, which tell functions apart.
void strip_sites(Bytes body, Buffer& out);

/// Replaces the texts of messages and zones, and zeroes the bytes of packets.
void strip_texts(Block& block);

/// Keeps only the markers, and the bookmarks without their titles.
Annotations stripped(const Annotations& annotations);

}  // namespace kymo::formats
