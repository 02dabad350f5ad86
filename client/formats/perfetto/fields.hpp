// The numbers of the fields that Kymo uses of Perfetto's messages, which have the same names in perfetto_trace.proto.
#pragma once

#include <cstdint>

namespace kymo::formats::perfetto {

constexpr uint32_t kPacketOfTrace = 1;
/// The first field of every interned message, and the second of an interned text.
constexpr uint32_t kIid = 1, kInternedText = 2;
constexpr uint32_t kRealTimeClock = 1, kMonotonicClock = 3, kBootClock = 6;

namespace packet {
constexpr uint32_t kFtraceEvents = 1, kProcessTree = 2, kTrustedUid = 3, kClockSnapshot = 6, kTimestamp = 8,
                   kSequenceId = 10, kTrackEvent = 11, kInternedData = 12, kSequenceFlags = 13, kStateCleared = 41,
                   kPreviousDropped = 42, kProcessDescriptor = 43, kThreadDescriptor = 44, kCompressed = 50,
                   kStreamingProfile = 54, kClockId = 58, kDefaults = 59, kTrackDescriptor = 60, kModuleSymbols = 61,
                   kPerfSample = 66, kTrustedPid = 79, kFirstOnSequence = 87, kMachineId = 98, kZstdCompressed = 133,
                   kStackSample = 135;
constexpr uint32_t kClearsState = 1, kNeedsState = 2;  // sequence flags
}  // namespace packet

namespace defaults {
constexpr uint32_t kTrackEvent = 11, kPerfSample = 12, kClockId = 58, kStackSample = 100;
}

namespace interned {
constexpr uint32_t kCategories = 1, kEventNames = 2, kAnnotationNames = 3, kSourceLocations = 4, kFunctionNames = 5,
                   kFrames = 6, kCallstacks = 7, kBuildIds = 16, kMappingPaths = 17, kSourcePaths = 18, kMappings = 19,
                   kLogBodies = 20, kAnnotationStrings = 29, kTaskContexts = 48, kCounterDescriptors = 50;
}

namespace snapshot {
constexpr uint32_t kClocks = 1, kPrimaryClock = 2;
constexpr uint32_t kClockId = 1, kTimestamp = 2, kIsIncremental = 3, kMultiplier = 4;
}  // namespace snapshot

namespace track {
constexpr uint32_t kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParent = 5, kChromeProcess = 6, kChromeThread = 7,
                   kCounter = 8, kStaticName = 10, kRank = 12, kAtraceName = 13, kMerging = 15;
constexpr uint32_t kNeverMerged = 2;
constexpr uint32_t kPid = 1, kCommandLine = 2, kProcessName = 6;                                 // of a process
constexpr uint32_t kTid = 2, kThreadName = 5, kReferenceTime = 6;                                // of a thread
constexpr uint32_t kBuiltIn = 1, kUnit = 3, kMultiplier = 4, kIsIncremental = 5, kUnitName = 6;  // of a counter
}  // namespace track

namespace event {
constexpr uint32_t kTimeDelta = 1, kCategoryIids = 3, kAnnotations = 4, kTaskExecution = 5, kLegacy = 6, kType = 9,
                   kNameIid = 10, kTrack = 11, kExtraValues = 12, kAbsoluteTime = 16, kLogMessage = 21,
                   kCategories = 22, kName = 23, kValue = 30, kExtraTracks = 31, kSourceLocation = 33,
                   kSourceLocationIid = 34, kOldFlows = 36, kOldEndingFlows = 42, kRealValue = 44,
                   kExtraRealTracks = 45, kExtraRealValues = 46, kFlows = 47, kEndingFlows = 48;
constexpr uint32_t kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4;  // types
}  // namespace event

namespace legacy {
constexpr uint32_t kNameIid = 1, kPhase = 2, kDuration = 3, kId = 6, kScope = 7, kBindId = 8, kLocalId = 10,
                   kGlobalId = 11, kBindsToEnclosing = 12, kFlowDirection = 13, kPid = 18, kTid = 19;
}

namespace annotation {
constexpr uint32_t kNameIid = 1, kBool = 2, kUnsigned = 3, kInteger = 4, kReal = 5, kString = 6, kPointer = 7,
                   kJson = 9, kName = 10, kEntries = 11, kElements = 12, kStringIid = 17;
}

namespace stack {
constexpr uint32_t kFrameIds = 2;                                                          // of a callstack
constexpr uint32_t kFunction = 2, kMapping = 3, kAddress = 4, kSourcePath = 5, kLine = 6;  // of a frame
constexpr uint32_t kBuildId = 2, kPathParts = 7;                                           // of a mapping
constexpr uint32_t kTask = 1, kTaskIid = 2, kInline = 5, kCallstack = 6, kUnwindError = 7, kCounter = 9,
                   kCounterIid = 10, kWeight = 11, kFollowerIids = 13, kFollowerWeights = 14;  // of a sample
constexpr uint32_t kPid = 2, kTid = 3, kAsyncId = 4;                                           // of a task
constexpr uint32_t kName = 2, kUnit = 3, kUnitName = 4, kMultiplier = 5;                       // of a counter
constexpr uint32_t kNanoseconds = 1, kBytes = 4;
}  // namespace stack

}  // namespace kymo::formats::perfetto
