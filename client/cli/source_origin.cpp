#include "client/cli/source_origin.hpp"

#include <sys/stat.h>

#include <filesystem>

namespace kymo::cli {

SourceOrigin source_origin_of(const Target& target) {
  namespace files = std::filesystem;
  if (!target.embeds_source || !target.has_processes() || !target.ssh_host.empty()) return {};
  std::error_code error;
  if (!target.command.empty()) {
    const files::path folder = files::absolute(target.folder.empty() ? "." : target.folder, error);
    return {SourceOrigin::Trust::program, {folder / target.command[0]}, folder};
  }
  SourceOrigin origin{SourceOrigin::Trust::debug_information};
  for (const int pid : target.pids) {
    const std::string process = "/proc/" + std::to_string(pid);
    origin.programs.push_back(files::read_symlink(process + "/exe", error));
    struct stat status {};
    const uint32_t owner = stat(process.c_str(), &status) == 0 ? status.st_uid : UINT32_MAX;
    origin.owner = pid == target.pids[0] || owner == origin.owner ? owner : UINT32_MAX;
  }
  return origin;
}

Session::Options session_options(bool is_live, std::function<void()> on_change, const SourceOrigin& origin) {
  return {is_live, std::move(on_change), [origin](Capture& capture, const Snapshot& snapshot, Modules& modules) {
            return gather_attachments(capture, snapshot, modules, origin);
          }};
}

}  // namespace kymo::cli
