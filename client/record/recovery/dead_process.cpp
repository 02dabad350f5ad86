#include "client/record/recovery/dead_process.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "common/format/chunk.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

/// The kernel takes long to free a large process. A process that stays alive has only closed the socket.
constexpr Nanos kTimeoutWhileDying = 10 * kSecond;
constexpr Nanos kTimeoutWhileAlive = kSecond;

/// From Linux 6.15 on, a pidfd keeps the wait status of a process that its parent has reaped.
std::optional<int> status_of_reaped(const File& process) {
  constexpr uint64_t kExit = 8;
  struct {
    uint64_t mask = kExit;
    uint8_t others[52] = {};
    int32_t status = 0;
  } info;
  static_assert(sizeof info == 64);
  if (ioctl(process.descriptor(), _IOWR(0xFF, 11, decltype(info)), &info) != 0 || (info.mask & kExit) == 0)
    return std::nullopt;
  return info.status;
}

bool has_mapping(const Caller& caller) {
  const std::string inode = fmt::format(" {} ", caller.mapping.stamp().inode);
  bool found = false;
  sources::visit_lines(sources::Path("/proc/%d/maps", caller.pid), [&](std::string_view line) {
    found |= line.find("memfd:") != std::string_view::npos && line.find(inode) != std::string_view::npos;
  });
  return found;
}

}  // namespace

bool DeadProcess::is_settled(Program& program) {
  if (end_.ending != Ending::none) return true;
  // In this order, so that a process that dies between the two reads is not mistaken for one that has called exec.
  const bool is_same = has_mapping(caller_);
  const std::optional<sources::TaskState> task = sources::read_task(caller_.pid);
  std::optional<int> status = task && task->has_ended() ? task->wait_status : status_of_reaped(caller_.process);
  if (const std::optional<ProgramExit> exit = caller_.pid == program.pid() ? program.exit() : std::nullopt)
    status = W_EXITCODE(exit->code, exit->signal);

  if (status) {
    end_.ending = WIFSIGNALED(*status) ? Ending::killed : Ending::quit;
    end_.code = WIFSIGNALED(*status) ? WTERMSIG(*status) : WEXITSTATUS(*status);
  } else if (!task) {
    end_.ending = Ending::quit;
  } else if (!is_same && task->resident_pages != 0) {
    end_.ending = Ending::replaced;
  } else if (now() - end_.time > (is_same ? kTimeoutWhileAlive : kTimeoutWhileDying)) {
    end_.ending = Ending::dropped;
  }
  return end_.ending != Ending::none;
}

bool DeadProcess::next(Buffer& out) {
  if (arena_reader_ == nullptr)
    arena_reader_ = std::make_unique<ArenaReader>(std::move(caller_.mapping), chunks_, site_bytes_, end_.time);
  if (arena_reader_->next(out)) return true;
  if (!arena_reader_->is_whole()) end_ = {end_.time, Ending::dropped};
  put_chunk(out, ChunkKind::end, [&](Buffer& body) { end_.write(body); });
  return false;
}

}  // namespace kymo::record
