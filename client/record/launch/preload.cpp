#include "client/record/launch/preload.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "client/capture/model/text.hpp"
#include "common/format/hook_variables.hpp"
#include "server/observe/sources/preloading.hpp"

namespace kymo::record {
namespace {

namespace files = std::filesystem;

/// Returns the file that the kernel will load, and what prevents preloading into it. Returns no obstacle for a program
/// that is not found, since the launch then reports the error.
std::pair<std::string, sources::Obstacle> examine_program(const Target& target) {
  sources::ProgramPath path{};
  if (!sources::find_program(target.command[0].c_str(), target.folder.c_str(), path)) return {};
  sources::follow_scripts(target.folder.c_str(), path);
  return {printable(path.data()), sources::find_obstacle(path.data(), sources::LoaderIdentity::own())};
}

/// What follows the program's name in an error.
const char* describe(sources::Obstacle obstacle) {
  switch (obstacle) {
    case sources::Obstacle::none: break;
    case sources::Obstacle::unknown_format: return "is not an ELF file that can be read";
    case sources::Obstacle::privileged:
      return "is set-user-id or has other privileges, and the loader preloads nothing into such a program";
    case sources::Obstacle::other_machine: return "is built for another kind of processor than Kymo's libraries";
    case sources::Obstacle::static_link: return "is linked statically, so it loads no library";
    case sources::Obstacle::other_loader: return "may use another C library than Kymo's libraries";
    case sources::Obstacle::musl: return "uses musl, and Kymo's libraries are built for glibc";
    case sources::Obstacle::sanitizer:
      return "is built with a sanitizer, which must have the same functions for itself";
  }
  return "";
}

std::string before(const std::string& first, const std::string& rest) {
  return rest.empty() ? first : first + ":" + rest;
}

/// `folder` is that of Kymo's libraries.
void add_vulkan_layer(const Target& target, const std::string& folder, std::vector<std::string>& variables) {
  const std::string earlier = variable_of(target, "XDG_CONFIG_DIRS");
  variables.push_back(
      fmt::format("XDG_CONFIG_DIRS={}:{}/{}", earlier.empty() ? "/etc/xdg" : earlier, folder, hooks::kLayerFolder));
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

Result<std::string> find_library(const std::string& name) {
  std::error_code ignored;
  const files::path prefix = files::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  for (const char* folder : {"lib", KYMO_LIBRARY_FOLDER}) {
    if (access((prefix / folder / name).c_str(), R_OK) == 0) return (prefix / folder / name).string();
  }
  return Error{fmt::format("it is not in {}", printable((prefix / "lib").string()))};
}

std::string obstacle_to_sampler(const Target& target) {
  const auto [program, obstacle] = examine_program(target);
  return obstacle != sources::Obstacle::none ? program + " " + describe(obstacle) : "";
}

std::string file_of_program(const Target& target) {
  sources::ProgramPath path{};
  if (!sources::find_program(target.command[0].c_str(), target.folder.c_str(), path)) return {};
  sources::follow_scripts(target.folder.c_str(), path);
  return path.data();
}

Result<std::vector<std::string>> variables_for_tracing(const Target& target) {
  std::vector<std::string> variables;
  std::string preloaded = variable_of(target, "LD_PRELOAD");
  for (const auto& [is_wanted, option, library_name] : {std::tuple{target.traces_gpu, "gpu", "libkymo-opengl.so"},
                                                        {target.traces_memory, "memory", "libkymo-memory.so"},
                                                        {target.traces_locks, "locks", "libkymo-locks.so"}}) {
    if (!is_wanted) continue;
    const std::string kind = option;
    const std::string name = library_name;
    const auto refuse = [&](const std::string& why) {
      return Error{fmt::format("--{} works by preloading {}, but {}", kind, name, why)};
    };
    if (target.command.empty()) return refuse("the program is already running. Launch it: -- PROGRAM ARGS");
    // The user has asked for the library, so a program that only might not load it is tried anyway.
    if (const auto [program, obstacle] = examine_program(target); obstacle != sources::Obstacle::none &&
                                                                  obstacle != sources::Obstacle::unknown_format &&
                                                                  obstacle != sources::Obstacle::other_loader) {
      return refuse(program + " " + describe(obstacle) +
                    (obstacle == sources::Obstacle::static_link && kind != "gpu"
                         ? ". Link it dynamically, or use <kymo/locks.hpp> and KYMO_ALLOCATE in its source"
                         : ""));
    }
    Result<std::string> library = find_library(name);
    if (!library.ok()) return refuse(library.error().message);
    const std::string folder = files::path(*library).parent_path();
    if (folder.find_first_of(":;") != std::string::npos)
      return refuse(
          fmt::format("the loader cannot be told of a folder with a colon or a semicolon: {}", printable(folder)));
    // The loader splits LD_PRELOAD at spaces too.
    const bool has_space = folder.find(' ') != std::string::npos;
    if (has_space) variables.push_back("LD_LIBRARY_PATH=" + before(folder, variable_of(target, "LD_LIBRARY_PATH")));
    // Kymo's library goes before the user's own preloads, so that an allocator among them is traced.
    preloaded = before(has_space ? name : *library, preloaded);
    variables.push_back("LD_PRELOAD=" + preloaded);
    if (kind == "gpu") add_vulkan_layer(target, folder, variables);
  }
  if (target.traces_locks)
    variables.push_back(fmt::format("{}={}", hooks::kLockThresholdVariable, target.lock_threshold));
  if (target.traces_memory)
    variables.push_back(fmt::format("{}={}", hooks::kMemorySampleVariable, target.memory_sample));
  return variables;
}

}  // namespace kymo::record
