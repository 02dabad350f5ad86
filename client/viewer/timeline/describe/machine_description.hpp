// Describes a machine, and an arrow between two machines, whose length is only as sure as their clocks.
#pragma once

#include "client/analysis/waits/links.hpp"
#include "client/viewer/timeline/describe/description.hpp"

namespace kymo::viewer {

Description describe_machine(const Snapshot& snapshot, MachineIndex machine);
/// "4 processes · 8 cores · 120 events lost", for the machine's header.
std::string machine_caption(const Snapshot& snapshot, MachineIndex machine);

bool crosses_machines(const Snapshot& snapshot, const CausalLink& link);
/// What goes after the length of a link: " ± 2.600 ms" or " ± unknown". Empty on one machine.
std::string length_bound_text(const Snapshot& snapshot, const CausalLink& link);
/// The link must cross machines.
Description describe_crossing(const Snapshot& snapshot, const CausalLink& link);

}  // namespace kymo::viewer
