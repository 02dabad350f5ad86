// Reads the source files and the machine code that a capture carries.
#pragma once

#include "client/analysis/source/source.hpp"
#include "client/capture/model/snapshot.hpp"
#include "client/symbols/native/function_code.hpp"

namespace kymo::analysis {

/// The source file that the capture has for a recorded path, if it has one.
std::optional<SourceFile> embedded_source(const Store& store, std::span<const Attachment> attachments,
                                          const std::string& path);

/// Where a function's machine code may be found.
struct CodeFinder {
  Modules& modules;
  const Store* store = nullptr;
  std::span<const Attachment> attachments;

  /// The function around the address, from the capture or else from this machine, with lines if either has them.
  [[nodiscard]] Result<FunctionCode> find(const std::string& module, uint64_t address) const;
};

/// "3 source files and the machine code of 12 functions, 41 KiB", or nothing.
std::string describe_attachments(std::span<const Attachment> attachments);

}  // namespace kymo::analysis
