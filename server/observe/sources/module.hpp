// Reads the headers of a 64-bit ELF file, and identifies the file by its build id or by a hash of its code.
#pragma once

#include <elf.h>

#include "server/observe/sources/procfs.hpp"

namespace kymo::sources {

constexpr std::string_view kVdsoName = "[vdso]";

/// An ELF file, or this process's vDSO. Any other file reads as empty.
class Image {
 public:
  explicit Image(const char* path);
  ~Image();
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  [[nodiscard]] bool is_valid() const { return header_.e_phnum != 0; }
  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  /// Returns false unless all `size` bytes could be read.
  bool read(uint64_t offset, void* to, size_t size) const;
  void visit_segments(Callback<const Elf64_Phdr&> visit) const;
  /// What is added to the file's own addresses where its code from `offset` on is mapped at `start`.
  [[nodiscard]] uint64_t bias_for(uint64_t start, uint64_t offset) const;

  /// The first word of a module's text. It ends with a NUL.
  using Id = std::array<char, 132>;
  [[nodiscard]] Id id() const;

 private:
  int file_ = -1;
  const uint8_t* memory_ = nullptr;
  uint64_t size_ = 0;
  Elf64_Ehdr header_{};
};

/// Observes a range of code as a `mapping`, unless no file backs the range.
void observe_code(int pid, const CodeRange& range, Nanos time, Observe observe);

}  // namespace kymo::sources
