// Tells one file of machine code from all others, by the headers of 64-bit ELF.
#pragma once

#include <elf.h>

#include "server/observe/sources/procfs.hpp"

namespace kymo::sources {

constexpr std::string_view kVdsoName = "[vdso]";

/// An ELF file, or the kernel's own library in this process. One that is neither reads as empty.
class Image {
 public:
  explicit Image(const char* path);
  ~Image();
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  [[nodiscard]] bool is_valid() const { return header_.e_phnum != 0; }
  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  /// Returns false unless all of it is there.
  bool read(uint64_t offset, void* to, size_t size) const;
  void visit_segments(Callback<const Elf64_Phdr&> visit) const;

  /// The first word of a module's text. It ends with a NUL.
  using Id = std::array<char, 132>;
  [[nodiscard]] Id id() const;

 private:
  int file_ = -1;
  const uint8_t* memory_ = nullptr;
  uint64_t size_ = 0;
  Elf64_Ehdr header_{};
};

/// Observes it as a `mapping`, unless it has no file.
void observe_code(int pid, const CodeRange& range, Nanos time, Observe observe);

}  // namespace kymo::sources
