// Every system call that the server makes, itself or through the C library, and the features that need it.
#pragma once

#include <span>

#include "server/platform/features.hpp"
#include "server/platform/linux/raw_call.hpp"

namespace kymo::server {

struct FeatureCall {
  enum Flag : uint8_t {
    kMustWork = 1,   // the features cannot cope with a filter that returns an error for it
    kNeverTried = 2  // no arguments make it harmless, so it is judged only where the filter can be read
  };

  const char* name;
  long number;
  Features needed_by;
  /// Flags and commands are the server's, since filters look at those. The rest make the call fail, or do nothing.
  CallArguments arguments{};
  uint8_t flags = 0;
};

constexpr size_t kMostFeatureCalls = 256;
std::span<const FeatureCall> feature_calls();

}  // namespace kymo::server
