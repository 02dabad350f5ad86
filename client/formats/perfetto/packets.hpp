// A Perfetto trace is a list of packets, some of which hold others in compressed form.
#pragma once

#include "client/formats/builder/builder.hpp"
#include "client/formats/perfetto/message.hpp"
#include "client/formats/streams/input.hpp"

namespace kymo::formats::perfetto {

/// Gives each packet to `take`, with the builder's position at its number, until the builder has an error.
Status read_packets(Input& input, Builder& builder, const std::function<void(const Message&)>& take);

}  // namespace kymo::formats::perfetto
