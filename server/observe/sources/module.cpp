#include "server/observe/sources/module.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace kymo::sources {
namespace {

constexpr size_t kPageBytes = 4096;

void find_build_id(Bytes notes, size_t alignment, Image::Id& id) {
  const auto padded = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
  while (notes.size() >= sizeof(Elf64_Nhdr)) {
    const auto note = load<Elf64_Nhdr>(notes.data());
    const size_t start = padded(sizeof note + note.n_namesz);
    if (start + note.n_descsz > notes.size()) return;
    if (note.n_type == NT_GNU_BUILD_ID && as_text(notes.subspan(sizeof note, note.n_namesz)).starts_with("GNU")) {
      for (size_t index = 0; index < std::min<size_t>(note.n_descsz, id.size() / 2 - 1); ++index)
        std::snprintf(&id[2 * index], 3, "%02x", notes[start + index]);
    }
    notes = notes.subspan(std::min(padded(start + note.n_descsz), notes.size()));
  }
}

/// FNV-1a.
uint64_t add_to_hash(uint64_t hash, Bytes bytes) {
  for (const uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

/// Where this process can read the file, even if it is in a container, or is a program that has been replaced.
Path path_for(int pid, std::string_view path) {
  const auto size = static_cast<int>(path.size());
  if (path.ends_with(" (deleted)")) {
    char program[4096];
    const ssize_t length = readlink(process_path(pid, "exe"), program, sizeof program);
    return length > 0 && path == std::string_view(program, static_cast<size_t>(length)) ? process_path(pid, "exe")
                                                                                        : Path("/");
  }
  if (pid == getpid()) return Path("%.*s", size, path.data());
  const Path inside("/proc/%d/root%.*s", pid, size, path.data());
  return access(inside, R_OK) == 0 ? inside : Path("%.*s", size, path.data());
}

/// A mapping is observed a while after it was made. By then its path may name another file, or the file may have been
/// written over. Overlay file systems give a mapping another device than the file, and inodes that cannot be compared.
bool is_mapped_file(const char* path, const CodeRange& range, Nanos mapped_at) {
  struct stat file {};
  if (stat(path, &file) != 0) return true;
  if (range.inode != 0 && file.st_dev == range.device && file.st_ino != range.inode) return false;
  timespec today{};
  clock_gettime(CLOCK_REALTIME, &today);
  const Nanos since_change = (today.tv_sec - file.st_ctim.tv_sec) * kSecond + today.tv_nsec - file.st_ctim.tv_nsec;
  return range.path.ends_with(" (deleted)") || mapped_at == 0 || since_change < 0 || since_change >= now() - mapped_at;
}

}  // namespace

Image::Image(const char* path) {
  struct stat status {};
  if (path == kVdsoName) {
    memory_ = reinterpret_cast<const uint8_t*>(getauxval(AT_SYSINFO_EHDR));
    const auto header = memory_ != nullptr ? load<Elf64_Ehdr>(memory_) : Elf64_Ehdr{};
    size_ = header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize;
  } else if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
    file_ = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_ = static_cast<uint64_t>(status.st_size);
  }
  if (!read(0, &header_, sizeof header_) || std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 ||
      header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_phentsize != sizeof(Elf64_Phdr))
    header_ = {};
}

Image::~Image() {
  if (file_ >= 0) close(file_);
}

bool Image::read(uint64_t offset, void* to, size_t size) const {
  if (offset > size_ || size > size_ - offset) return false;
  if (memory_ == nullptr) return pread(file_, to, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
  std::memcpy(to, memory_ + offset, size);
  return true;
}

void Image::visit_segments(Callback<const Elf64_Phdr&> visit) const {
  constexpr size_t kMostSegments = 64;
  std::array<Elf64_Phdr, 16> segments{};  // the caller's stack may be small
  const size_t end = std::min<size_t>(header_.e_phnum, kMostSegments);
  for (size_t first = 0; first < end; first += segments.size()) {
    const size_t count = std::min(end - first, segments.size());
    if (!read(header_.e_phoff + first * sizeof(Elf64_Phdr), segments.data(), count * sizeof(Elf64_Phdr))) return;
    for (const Elf64_Phdr& segment : std::span(segments).first(count)) visit(segment);
  }
}

uint64_t Image::bias_for(uint64_t start, uint64_t offset) const {
  uint64_t bias = start - offset;
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  visit_segments([&](const Elf64_Phdr& segment) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && segment.p_offset / page * page <= offset &&
        offset < segment.p_offset + segment.p_filesz)
      bias = start - offset - (segment.p_vaddr - segment.p_offset);
  });
  return bias;
}

Image::Id Image::id() const {
  if (!is_valid()) return {'?'};
  Id id{};
  uint8_t page[kPageBytes];
  visit_segments([&](const Elf64_Phdr& segment) {
    const size_t size = std::min<uint64_t>(segment.p_filesz, sizeof page);
    if (segment.p_type == PT_NOTE && read(segment.p_offset, page, size))
      find_build_id({page, size}, segment.p_align == 8 ? 8 : 4, id);
  });
  if (id[0] != '\0') return id;

  // The hash is of the code, so that stripping keeps it. Of very much code, it takes pages here and there.
  constexpr uint64_t kMostPages = 256;
  uint64_t hash = 0xcbf29ce484222325;
  visit_segments([&](const Elf64_Phdr& segment) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) return;
    hash = add_to_hash(add_to_hash(hash, bytes_of(segment.p_vaddr)), bytes_of(segment.p_filesz));
    const uint64_t step = std::max(segment.p_filesz / kMostPages, kPageBytes);
    for (uint64_t done = segment.p_offset == 0 ? sizeof header_ : 0; done < std::min(segment.p_filesz, size_);
         done += step) {
      const size_t size = std::min<uint64_t>(segment.p_filesz - done, sizeof page);
      if (read(segment.p_offset + done, page, size)) hash = add_to_hash(hash, {page, size});
    }
  });
  std::snprintf(id.data(), id.size(), "x%016lx", hash);
  return id;
}

void observe_code(int pid, const CodeRange& range, Nanos time, Observe observe) {
  if ((!range.path.starts_with('/') || range.path.starts_with("//")) && range.path != kVdsoName) return;
  const Path file = path_for(pid, range.path);
  const Image image(is_mapped_file(file, range, time) ? static_cast<const char*>(file) : "");
  // The process has ended just now, and its folder in /proc with it.
  const std::string_view opened = static_cast<const char*>(file);
  if (!image.is_valid() && opened != range.path && access(file, F_OK) != 0 &&
      opened != static_cast<const char*>(path_for(pid, range.path)))
    return observe_code(pid, range, time, observe);
  const uint64_t addresses[] = {range.start, range.end, image.bias_for(range.start, range.offset)};
  std::string_view path = range.path;
  if (path.ends_with(" (deleted)")) path.remove_suffix(path.size() - path.rfind(' '));
  const Path module("%s %.*s", image.id().data(), static_cast<int>(path.size()), path.data());
  observe({Observed::mapping, time, static_cast<uint32_t>(pid), 0, kNoCore, 0, 0, static_cast<const char*>(module),
           addresses});
}

}  // namespace kymo::sources
