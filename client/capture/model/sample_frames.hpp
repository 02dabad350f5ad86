// The frames of a sampled stack that are not the program's own code. A stack's innermost frame says which kind of time
// its weight is.
#pragma once

#include <string>
#include <string_view>

#include "client/capture/model/dictionary.hpp"

namespace kymo::capture {

/// The module of the kernel's functions, and of the frame kKernelName, which stands for kernel code without a name.
constexpr std::string_view kKernelModule = "? [kernel]";
/// The module of a language's interpreted or just-in-time compiled functions, such as "? [Python]".
inline std::string module_of_language(std::string_view language) {
  return std::string("? [").append(language).append("]");
}
/// Whether a module stands for the kernel or for a language, and so has no file of machine code.
inline bool has_no_file(std::string_view module) {
  return module.starts_with("? [");
}
/// The start of a message that is a call stack. Its frames follow, the innermost first, with the separator between
/// them.
constexpr std::string_view kStackHeading = "Call stack: ";
constexpr std::string_view kFrameSeparator = " ← ";

/// Running time that no sample could place.
constexpr std::string_view kUnsampledName = "[unsampled]";
/// Time in which a thread could run, but had no core.
constexpr std::string_view kRunnableName = "[runnable]";
/// A wait of which nothing more is known.
constexpr std::string_view kBlockedName = "[blocked]";
constexpr std::string_view kWaitPrefix = "[blocked in ";

/// "[blocked in read: /etc/hosts]". `object` is a file, pipe or socket. Either argument may be empty.
inline std::string name_of_wait(std::string_view system_call, std::string_view object) {
  if (system_call.empty()) return std::string(kBlockedName);
  return std::string(kWaitPrefix).append(system_call).append(object.empty() ? "" : ": ").append(object).append("]");
}

enum class FrameKind : uint8_t { user, kernel, unsampled, runnable, blocked };

constexpr bool is_on_core(FrameKind kind) {
  return kind != FrameKind::runnable && kind != FrameKind::blocked;
}

/// For a frame that is in no module.
inline FrameKind kind_of_frame(std::string_view name) {
  if (name == kUnsampledName) return FrameKind::unsampled;
  if (name == kRunnableName) return FrameKind::runnable;
  return name == kBlockedName || name.starts_with(kWaitPrefix) ? FrameKind::blocked : FrameKind::user;
}

/// For the site of a zone in a track of samples.
inline FrameKind kind_of_frame(const Dictionary& dictionary, const Site& site) {
  if (site.module != 0) return dictionary.text(site.module) == kKernelModule ? FrameKind::kernel : FrameKind::user;
  return kind_of_frame(dictionary.text(site.name));
}

/// For a row of a table of samples, which stands for all frames of one name.
inline FrameKind kind_of_name(const Dictionary& dictionary, NameId name) {
  return dictionary.is_kernel_name(name) ? FrameKind::kernel : kind_of_frame(dictionary.text(name));
}

}  // namespace kymo::capture
