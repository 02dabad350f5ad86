#include "server/observe/sources/preloading.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "common/format/rendezvous.hpp"
#include "server/observe/sources/module.hpp"

namespace kymo::sources {
namespace {

/// Joins the parts that are not empty with slashes, from the last absolute one on. Returns whether that is a program.
bool try_path(std::initializer_list<std::string_view> parts, ProgramPath& path) {
  size_t size = 0;
  for (const std::string_view part : parts) {
    if (part.empty()) continue;
    if (part[0] == '/') size = 0;
    if (size + part.size() + 2 > path.size()) return false;
    if (size != 0) path[size++] = '/';
    size += static_cast<size_t>(std::copy(part.begin(), part.end(), &path[size]) - &path[size]);
  }
  path[size] = '\0';
  return is_program(path.data());
}

bool gains_privileges(const char* path) {
  if (geteuid() != getuid() || getegid() != getgid()) return true;
  struct stat file {};
  struct statvfs system {};
  const bool would =
      stat(path, &file) == 0 && (((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
                                 ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid()) ||
                                 (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0));
  return would && (statvfs(path, &system) != 0 || (system.f_flag & ST_NOSUID) == 0);
}

using LoaderPath = std::array<char, 256>;

/// The path of the program's dynamic loader. Empty for a program that is linked statically.
LoaderPath loader_of(const Image& image) {
  LoaderPath path{};
  image.visit_segments([&](const Elf64_Phdr& segment) {
    if (segment.p_type == PT_INTERP)
      image.read(segment.p_offset, path.data(), std::min<uint64_t>(segment.p_filesz, path.size() - 1));
  });
  return path;
}

LoaderIdentity identity_of(const char* path) {
  struct stat status {};
  return stat(path, &status) == 0 ? LoaderIdentity{status.st_dev, status.st_ino} : LoaderIdentity{};
}

/// Whether one of the dynamic symbols' names, which lie at `offset`, is that of a sanitizer's start-up function.
bool names_sanitizer(const Image& image, uint64_t offset, uint64_t size) {
  constexpr size_t kOverlap = 16;  // so that no name is split between two reads
  std::array<char, 1024> buffer{};
  for (uint64_t done = 0; done < size; done += buffer.size() - kOverlap) {
    const std::string_view names(buffer.data(), std::min<uint64_t>(buffer.size(), size - done));
    if (!image.read(offset + done, buffer.data(), names.size())) return false;
    for (const std::string_view name : {"__asan_init", "__hwasan_init", "__lsan_init", "__msan_init", "__tsan_init"}) {
      if (names.find(name) != std::string_view::npos) return true;
    }
  }
  return false;
}

/// GCC links a sanitizer's runtime as a shared library, and Clang into the program itself.
bool has_sanitizer(const Image& image) {
  constexpr size_t kMostEntries = 1024;
  Elf64_Phdr dynamic{};
  image.visit_segments([&](const Elf64_Phdr& segment) { dynamic = segment.p_type == PT_DYNAMIC ? segment : dynamic; });
  const auto visit_entries = [&](Elf64_Sxword tag, Callback<uint64_t> take) {
    std::array<Elf64_Dyn, 32> entries{};
    const uint64_t end = std::min<uint64_t>(dynamic.p_filesz / sizeof(Elf64_Dyn), kMostEntries);
    for (uint64_t first = 0; first < end; first += entries.size()) {
      const size_t count = std::min<uint64_t>(entries.size(), end - first);
      if (!image.read(dynamic.p_offset + first * sizeof(Elf64_Dyn), entries.data(), count * sizeof(Elf64_Dyn))) return;
      for (const Elf64_Dyn& entry : std::span(entries).first(count)) {
        if (entry.d_tag == tag) take(entry.d_un.d_val);
      }
    }
  };
  uint64_t texts = 0;
  visit_entries(DT_STRTAB, [&](uint64_t address) {
    image.visit_segments([&](const Elf64_Phdr& segment) {
      if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
        texts = address - segment.p_vaddr + segment.p_offset;
    });
  });
  bool is_found = false;
  visit_entries(DT_NEEDED, [&](uint64_t offset) {
    std::array<char, 64> name{};
    if (!image.read(texts + offset, name.data(), name.size() - 1)) return;
    for (const std::string_view runtime : {"libasan.", "libhwasan.", "liblsan.", "libtsan.", "libclang_rt."})
      is_found |= std::string_view(name.data()).starts_with(runtime);
  });
  // A runtime in the program starts before all libraries, as few other programs do. That saves most of the searches.
  visit_entries(DT_PREINIT_ARRAY, [&](uint64_t /*address*/) {
    visit_entries(DT_STRSZ, [&](uint64_t size) { is_found = is_found || names_sanitizer(image, texts, size); });
  });
  return is_found;
}

}  // namespace

bool is_program(const char* path) {
  struct stat status {};
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool find_program(const char* name, const char* folder, ProgramPath& path) {
  if (std::strchr(name, '/') != nullptr) return try_path({folder, name}, path);
  const char* variable = getenv("PATH");
  for (std::string_view rest = variable != nullptr ? variable : "/bin:/usr/bin";;) {
    const std::string_view path_entry(rest.data(), std::min(rest.find(':'), rest.size()));
    if (try_path({folder, path_entry, name}, path)) return true;
    if (path_entry.size() == rest.size()) return false;
    rest.remove_prefix(path_entry.size() + 1);
  }
}

void follow_scripts(const char* folder, ProgramPath& path) {
  constexpr int kMostScripts = 5;
  for (int level = 0; level < kMostScripts; ++level) {
    char buffer[256];
    std::string_view start = read_small_file(path.data(), buffer, sizeof buffer);
    if (!start.starts_with("#!")) return;
    start.remove_prefix(2);
    if (!try_path({folder, take_word(start)}, path)) path[0] = '\0';
  }
}

LoaderIdentity LoaderIdentity::own() {
  const LoaderPath loader = loader_of(Image("/proc/self/exe"));
  return identity_of(loader[0] != '\0' ? loader.data() : "/proc/self/exe");
}

Obstacle find_obstacle(const char* path, const LoaderIdentity& own_loader) {
#if defined(__aarch64__)
  constexpr uint16_t kOwnMachine = EM_AARCH64;
#else
  constexpr uint16_t kOwnMachine = EM_X86_64;
#endif
  char magic[SELFMAG];
  if (gains_privileges(path)) return Obstacle::privileged;
  if (read_small_file(path, magic, sizeof magic) != ELFMAG) return Obstacle::unknown_format;
  const Image image(path);
  if (!image.is_valid() || image.header().e_machine != kOwnMachine) return Obstacle::other_machine;
  const LoaderPath loader = loader_of(image);
  const char* slash = std::strrchr(path, '/');
  const bool is_loader = std::string_view(slash != nullptr ? slash + 1 : path).starts_with("ld-");
  if (loader[0] == '\0') return is_loader ? Obstacle::other_loader : Obstacle::static_link;
  if (has_sanitizer(image)) return Obstacle::sanitizer;
  if (identity_of(loader.data()) == own_loader) return Obstacle::none;
  return std::strstr(loader.data(), "ld-musl") != nullptr ? Obstacle::musl : Obstacle::other_loader;
}

Obstacle find_obstacle_to_exec(const char* program, bool searches_path, const LoaderIdentity& own_loader) {
  ProgramPath path{};
  // Opening anything but a regular file could have effects.
  if (program == nullptr || !(searches_path ? find_program(program, "", path) : try_path({program}, path)))
    return Obstacle::unknown_format;
  follow_scripts("", path);
  return find_obstacle(path.data(), own_loader);
}

}  // namespace kymo::sources
