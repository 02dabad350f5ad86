// A call stack in words, for messages and for the warning about a crash.
#pragma once

#include <span>

#include "client/capture/model/remark.hpp"
#include "client/namespaces.hpp"
#include "client/symbols/native/code_frame.hpp"

namespace kymo::derive {

/// "f (a.c:12) ← main (a.c:30)", of frames that come outermost first. It leaves out those that only start the thread,
/// and gives a frame that repeats once, with its count.
std::string text_of_stack(std::span<const CodeFrame> frames);

Remark remark_on_crash(std::string_view thread, int64_t signal, const std::string& stack);

}  // namespace kymo::derive
