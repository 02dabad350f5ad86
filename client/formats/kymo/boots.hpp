// Reads which boot of a kernel each of a capture's machines is. The snapshot does not keep that.
#pragma once

#include "client/capture/storage/capture.hpp"

namespace kymo::formats {

/// Each machine's boot id, or an empty text if none of its streams has one.
IndexedVector<MachineIndex, std::string> boots_of(const Capture& capture, const Snapshot& snapshot);

}  // namespace kymo::formats
