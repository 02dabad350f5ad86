#include "client/ingest/preload.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "client/capture/text.hpp"
#include "common/hook_variables.hpp"
#include "server/sources/module.hpp"

namespace kymo {
namespace {

namespace files = std::filesystem;

bool is_program(const files::path& path) {
  std::error_code ignored;
  return files::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

/// As execvpe will, which takes this process's PATH. Empty for none: the launch then has the error.
files::path find_program(const std::string& name, const files::path& folder) {
  if (name.find('/') != std::string::npos) return is_program(folder / name) ? folder / name : files::path();
  const char* path = secure_getenv("PATH");
  std::istringstream places(path != nullptr ? path : "/bin:/usr/bin");
  for (std::string place; std::getline(places, place, ':');) {
    if (is_program(folder / place / name)) return folder / place / name;
  }
  return {};
}

std::string start_of(const files::path& program) {
  std::string start(256, '\0');
  start.resize(std::ifstream(program).read(start.data(), static_cast<std::streamsize>(start.size())).gcount());
  return start;
}

/// The file that the kernel loads: for a script, its interpreter.
files::path find_code(files::path program, const files::path& folder) {
  constexpr int kMostScripts = 5;
  for (int level = 0; level < kMostScripts && !program.empty(); ++level) {
    const std::string start = start_of(program);
    if (!start.starts_with("#!")) break;
    std::string interpreter;
    std::istringstream(start.substr(2)) >> interpreter;
    program = is_program(folder / interpreter) ? folder / interpreter : files::path();
  }
  return program;
}

bool gains_privileges(const files::path& program) {
  struct stat file {};
  struct statvfs system {};
  if (stat(program.c_str(), &file) != 0 || (statvfs(program.c_str(), &system) == 0 && (system.f_flag & ST_NOSUID) != 0))
    return false;
  return ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
         ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(program.c_str(), "security.capability", nullptr, 0) > 0);
}

/// The libraries that it names itself, each followed by a space.
std::string needs_of(const sources::Image& image) {
  constexpr size_t kMostEntries = 1024;
  std::vector<Elf64_Dyn> entries;
  image.visit_segments([&](const Elf64_Phdr& segment) {
    if (segment.p_type != PT_DYNAMIC) return;
    entries.resize(std::min(segment.p_filesz / sizeof(Elf64_Dyn), kMostEntries));
    image.read(segment.p_offset, entries.data(), entries.size() * sizeof(Elf64_Dyn));
  });
  uint64_t texts = 0;
  for (const Elf64_Dyn& entry : entries) {
    image.visit_segments([&](const Elf64_Phdr& segment) {
      if (entry.d_tag == DT_STRTAB && segment.p_type == PT_LOAD &&
          entry.d_un.d_ptr - segment.p_vaddr < segment.p_filesz)
        texts = entry.d_un.d_ptr - segment.p_vaddr + segment.p_offset;
    });
  }
  std::string needs;
  for (const Elf64_Dyn& entry : entries) {
    std::array<char, 64> name{};
    if (entry.d_tag == DT_NEEDED && image.read(texts + entry.d_un.d_val, name.data(), name.size() - 1))
      needs.append(name.data()).append(" ");
  }
  return needs;
}

/// What follows the program's name in an error, or null.
const char* obstacle_in(const files::path& program) {
  if (gains_privileges(program))
    return "is set-user-id or has other privileges, and the loader preloads nothing into such a program";
  const sources::Image image(program.c_str());
  const sources::Image own("/proc/self/exe");
  if (!start_of(program).starts_with(ELFMAG)) return nullptr;
  if (!image.is_valid() || image.header().e_machine != own.header().e_machine)
    return "is built for another kind of processor than Kymo's libraries";
  bool has_loader = program.filename().string().starts_with("ld-");  // or it is the loader
  image.visit_segments([&](const Elf64_Phdr& segment) { has_loader |= segment.p_type == PT_INTERP; });
  if (!has_loader)
    return "is linked statically, so it loads no library. Link it dynamically, or use <kymo/locks.hpp> and "
           "KYMO_ALLOCATE in its source";
  const std::string needs = needs_of(image);
  if (needs.find("libasan.") != std::string::npos || needs.find("libtsan.") != std::string::npos)
    return "is built with a sanitizer, which must have the same functions for itself";
  return nullptr;
}

/// In the build tree it is in lib beside bin, and in a prefix wherever that system keeps libraries.
Result<files::path> find_library(const std::string& name) {
  std::error_code ignored;
  const files::path prefix = files::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  for (const char* folder : {"lib", KYMO_LIBRARY_FOLDER}) {
    if (access((prefix / folder / name).c_str(), R_OK) == 0) return prefix / folder / name;
  }
  return Error{fmt::format("it is not in {}", printable((prefix / "lib").string()))};
}

std::string before(const std::string& first, const std::string& rest) {
  return rest.empty() ? first : first + ":" + rest;
}

}  // namespace

std::string variable_of(const Target& target, const std::string& name) {
  const char* own = secure_getenv(name.c_str());
  std::string value = own != nullptr ? own : "";
  for (const std::string& variable : target.variables) {
    if (variable.starts_with(name + "=")) value = variable.substr(name.size() + 1);
  }
  return value;
}

Result<std::vector<std::string>> variables_for_tracing(const Target& target) {
  std::vector<std::string> variables;
  std::string preloaded = variable_of(target, "LD_PRELOAD");
  for (const std::string kind : {"memory", "locks"}) {
    if (!(kind == "locks" ? target.traces_locks : target.traces_memory)) continue;
    const std::string name = "libkymo-" + kind + ".so";
    const auto refuse = [&](const std::string& why) {
      return Error{fmt::format("--{} works by preloading {}, but {}", kind, name, why)};
    };
    if (target.command.empty()) return refuse("the program is already running. Launch it: -- PROGRAM ARGS");
    const files::path program = find_code(find_program(target.command[0], target.folder), target.folder);
    if (const char* obstacle = program.empty() ? nullptr : obstacle_in(program))
      return refuse(printable(program.string()) + " " + obstacle);
    Result<files::path> library = find_library(name);
    if (!library.ok()) return refuse(library.error().message);
    const std::string folder = library->parent_path();
    if (folder.find_first_of(":;") != std::string::npos)
      return refuse(
          fmt::format("the loader cannot be told of a folder with a colon or a semicolon: {}", printable(folder)));
    // The loader splits LD_PRELOAD at spaces too.
    const bool has_space = folder.find(' ') != std::string::npos;
    if (has_space) variables.push_back("LD_LIBRARY_PATH=" + before(folder, variable_of(target, "LD_LIBRARY_PATH")));
    // Ahead of the user's, so that an allocator of their choice is traced.
    preloaded = before(has_space ? name : library->string(), preloaded);
    variables.push_back("LD_PRELOAD=" + preloaded);
  }
  if (target.traces_locks)
    variables.push_back(fmt::format("{}={}", hooks::kLockThresholdVariable, target.lock_threshold));
  if (target.traces_memory)
    variables.push_back(fmt::format("{}={}", hooks::kMemorySampleVariable, target.memory_sample));
  return variables;
}

}  // namespace kymo
