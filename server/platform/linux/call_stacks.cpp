#include "server/platform/call_stacks.hpp"

#include <link.h>

#include "server/api/event_fields.hpp"
#include "server/platform/linux/unwinding/code_table.hpp"
#include "server/platform/linux/unwinding/unwinder.hpp"

namespace kymo::server {
namespace {

/// Drops what is known of code addresses once the loader has unloaded any module. The mutex is held across a fork, so
/// no child inherits the loader's lock from here.
void check_for_unloading() {
  static constinit uint64_t unloadings = 0;
  const SignalGuard signal_guard;
  const Lock lock(this_thread.recording->sites.mutex());
  dl_iterate_phdr(
      [](dl_phdr_info* first, size_t /*size*/, void* /*data*/) {
        if (std::exchange(unloadings, first->dlpi_subs) != first->dlpi_subs) unwinding::forget_unloaded(kOwnApi, true);
        return 1;
      },
      nullptr);
}

void put_stack(int signal, const unwinding::Registers& innermost) {
  const unwinding::Path path(kOwnApi, innermost, signal == 0);
  if (Writer writer; writer) {
    writer.put(make_symbol(EventKind::extension), static_cast<int64_t>(Extension::stack),
               Fields<kMaxPathBytes>({static_cast<uint64_t>(signal)}, {path.data(), path.size()}));
  }
}

bool may_take_stack() {
  return Mutex::held == 0 && Writer();
}

}  // namespace

void record_stack(const unwinding::Registers& caller) {
  if (!may_take_stack()) return;
  check_for_unloading();
  put_stack(0, caller);
}

void record_allocation_with_stack(kymo_site* site, const void* address, size_t size,
                                  const unwinding::Registers& caller) {
  if (address == nullptr || !may_take_stack()) return kOwnApi.allocate(site, address, size);
  check_for_unloading();
  const unwinding::Path path(kOwnApi, caller);
  kOwnApi.trace_allocation(site, reinterpret_cast<uintptr_t>(address), size, 1, path.data(), path.size());
}

void record_crash(int signal, const void* context) {
  // A thread that has recorded nothing yet could need malloc for a lane of its own, but not for a handler's.
  if (this_thread.lane == nullptr) {
    leave_inline_path();
    ++this_thread.interrupts;
  }
  if (may_take_stack()) put_stack(signal, unwinding::registers_in(*static_cast<const ucontext_t*>(context)));
}

}  // namespace kymo::server
