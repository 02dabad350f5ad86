// How Kymo says in Trace Event JSON what that format has no phase for. Other readers show such events as plain ones.
#pragma once

#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats {

constexpr std::string_view kFrameCategory = "kymo.frame";    // of an instant
constexpr std::string_view kStateCategory = "kymo.state";    // of a span, whose argument "value" is the state's
constexpr std::string_view kGpuCategory = "kymo.gpu";        // of the zones of a GPU's track
constexpr std::string_view kDeviceCategory = "kymo.device";  // of those of another track with its own clock
constexpr std::string_view kEndCategory = "kymo.end";        // of the instant up to which unfinished zones run
constexpr std::string_view kUnfinishedArguments = R"({"unfinished":true})";  // of an end
constexpr std::string_view kIncompleteMember = "kymoIncomplete";  // of the outer object, if the capture was not whole

}  // namespace kymo::formats
