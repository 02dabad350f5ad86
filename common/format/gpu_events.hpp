// The specification of the extensions for tracks with a clock of their own, such as a GPU's queue.
//
// A track is identified by the name of a site, within its process. That site's unit is kGpuUnit or kDeviceUnit. Ticks
// are on the track's clock, and only their low `bits` count. The fields, all of which are uints:
//
//   gpu_clock     the nanoseconds of a tick, as the bits of a double, or 0 if the rate varies; bits; and for a
//                 calibration point its ticks, its time, and the most by which that time may be off. A time of 0 means
//                 no point. The event is repeated once a second while zones come, for readers that join late
//   gpu_submit    the submission's number, which counts from 1 in each process. None of its zones begins earlier
//   gpu_zone      the id of the track's site, the begin's ticks, the ticks from there to the end, the submission or 0,
//                 and the level or 0. The rest of the text is the zone's name, if it got one at run time
//   gpu_complete  a time. All zones that began before it have been given
//   gpu_fault     a KYMO_FAULT_ constant, and the submission that has no times because of it, or 0
//
// The site of a gpu_zone is the zone's, and that of the others is the track's. Two more belong to a thread:
//
//   gpu_wait      a KYMO_WAIT_FOR_ constant. The site names the call that waits
//   gpu_waited    (none)
#pragma once

#include <string_view>

namespace kymo {

constexpr std::string_view kGpuUnit = "GPU";
constexpr std::string_view kDeviceUnit = "device";

/// The note by which a capture says that it was recorded with --gpu.
constexpr const char* kGpuRequest = "--gpu looked for the program's frames and GPU zones";

}  // namespace kymo
