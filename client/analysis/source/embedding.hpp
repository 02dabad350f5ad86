// Chooses the source files and the machine code that a recording is to carry, and reads them from this machine.
//
// A capture gets passed on, so no one else may choose which of this machine's files go into it. What a path may cause
// therefore depends on who has named it.
#pragma once

#include "client/capture/storage/capture.hpp"
#include "client/namespaces.hpp"
#include "client/symbols/native/module.hpp"
#include "common/base/buffer.hpp"

namespace kymo::analysis {

struct SourceOrigin {
  enum class Trust {
    none,               // a server that may be remote, or an opened file: nothing is embedded
    debug_information,  // a running process: only what its modules' DWARF names, and its owner or anyone may read
    program,            // a launched program, which could read the files itself
  };

  Trust trust = Trust::none;
  std::vector<std::string> programs;  // the paths of the executables
  std::string folder;                 // that a launched program started in
  uint32_t owner = 0;                 // the user id of a running process
};

/// Returns `attachment` chunks with the files of all zones, and the files and code of the functions that have at least
/// 0.5 % of the time. It leaves out what the capture has already.
Buffer gather_attachments(Capture& capture, const Snapshot& snapshot, Modules& modules, const SourceOrigin& origin);

}  // namespace kymo::analysis
