// How Kymo says in Trace Event JSON and Perfetto traces what they have no type for. Other readers show plain events.
#pragma once

#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats {

constexpr std::string_view kFrameCategory = "kymo.frame";    // of an instant
constexpr std::string_view kStateCategory = "kymo.state";    // of a span, whose argument "value" is the state's
constexpr std::string_view kGpuCategory = "kymo.gpu";        // of the zones of a GPU's track
constexpr std::string_view kDeviceCategory = "kymo.device";  // of those of another track with its own clock
constexpr std::string_view kEndCategory = "kymo.end";        // of the instant up to which unfinished zones run
// Only in a Perfetto trace: of an instant, of the instant that an arrow is tied to, and of an end.
constexpr std::string_view kBookmarkCategory = "kymo.bookmark";
constexpr std::string_view kFlowCategory = "kymo.flow";
constexpr std::string_view kUnfinishedCategory = "kymo.unfinished";
// Of the counters that go with a Perfetto sample: how many samples it stands for, and how long it is drawn.
constexpr std::string_view kSampleCountName = "kymo.samples";
constexpr std::string_view kSampleLengthName = "kymo.length";
constexpr std::string_view kUnfinishedArguments = R"({"unfinished":true})";  // of an end
constexpr std::string_view kIncompleteMember = "kymoIncomplete";  // of the outer object, if the capture was not whole

}  // namespace kymo::formats
