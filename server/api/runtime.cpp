#include "server/api/runtime.hpp"

#include <cerrno>
#include <cstdlib>

#include "server/api/runtime_state.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/crashes.hpp"
#include "server/platform/exit_watcher.hpp"
#include "server/platform/process.hpp"
#include "server/platform/sandbox.hpp"

namespace kymo::server {

namespace {

/// Returns false if there is no memory for the recording.
bool create_recording() {
  note_process_scheduling();
  const Settings& settings = *runtime.settings;
  Arena* arena = Arena::create(settings.history_bytes, settings.launcher[0] != '\0' ? &runtime.mapping : nullptr);
  runtime.mapping_identity = FileIdentity::of(runtime.mapping);
  const Bytes sites = runtime.inherited_sites.all().first(runtime.inherited_bytes);
  Recording* recording = arena != nullptr ? create<Recording>(*arena, settings, sites) : nullptr;
  Service* service = recording != nullptr ? create<Service>(*recording, settings) : nullptr;
  if (service == nullptr || !recording->encoder.ok()) {
    warn("not recording: there is no memory for it");
    if (arena != nullptr) arena->destroy();
    close_mapping();
    return false;
  }
  runtime.inherited_sites.release();
  runtime.inherited_bytes = 0;
  recording->set_paused_for(PauseReason::paused, runtime.paused);
  runtime.recording = recording;
  runtime.service = service;
  return true;
}

/// Returns false, with a warning, if a seccomp filter rules out recording.
bool is_allowed() {
  if (!is_retired()) examine_unknown_filters();
  for (const Feature feature : {Feature::recording, Feature::serving}) {
    if (may_use(feature)) continue;
    warn("not recording: %s", ForbiddenReason(feature).text);
    return false;
  }
  return true;
}

/// Goes on without the server's thread, and prints the cause once.
void go_on_without_thread(const char* cause) {
  if (!std::exchange(runtime.has_no_thread, true) && cause != nullptr)
    warn("cannot start a thread: %s; only the history is kept, and written at exit", cause);
  runtime.recording->history.keep_from(History::kKeepNothing);  // no thread would send the history to a lossless reader
}

/// Other libraries' destructors may come after this one, but not after a function that is registered now.
__attribute__((destructor(101))) void at_exit() {
  const auto finish = [] { stop_recording(Ending::exited); };
  if (runtime.is_prepared && !call_after_destructors(finish)) finish();
}

}  // namespace

constinit Runtime runtime;

void keep_exit_possible() {
  Service* service = runtime.service;
  if (service == nullptr || !service->is_running() || start_exit_watcher(service->thread_id())) return;
  runtime.spares_threads = true;
  runtime.has_no_thread = service->suspend();
  if (runtime.has_no_thread) return runtime.recording->history.keep_from(History::kKeepNothing);
  warn("recording ends with the main thread, since no further thread can be started");
  service->stop(Ending::server_stopped);
  runtime.recording->set_paused_for(PauseReason::stopped, runtime.stopped = true);
}

void close_mapping() {
  if (may_use(Feature::serving) && runtime.mapping_identity.is_at(runtime.mapping)) close_descriptor(runtime.mapping);
  runtime.mapping = -1;
  runtime.mapping_identity = {};
}

bool configure() {
  if (!std::exchange(runtime.configured, true)) {
    runtime.settings = create<Settings>();
    if (runtime.settings != nullptr) runtime.settings->read_environment();
    if (runtime.settings == nullptr) warn("not recording: there is no memory for it");
    runtime.has_failed = runtime.settings == nullptr || runtime.settings->mode == Mode::off;
    if (!runtime.has_failed && !runtime.thread_key) warn("not recording: no thread key is left");
    runtime.has_failed |= !runtime.thread_key;
  }
  if (runtime.recording == nullptr && !runtime.has_failed && !runtime.exited)
    runtime.has_failed = !is_allowed() || !create_recording();
  return runtime.recording != nullptr && !runtime.exited;
}

void join_if_stopped() {
  Service* service = runtime.service;
  if (service != nullptr && service->has_stopped()) service->join();
}

bool start_locked(StartCause start_cause) {
  if (!configure()) return false;
  join_if_stopped();
  Service* service = runtime.service;
  if (service->is_running() || service->is_inherited()) return true;
  if (!may_use(Feature::serving)) return false;
  if (!runtime.mapping_identity.is_at(runtime.mapping)) close_mapping();
  Service::Start start = Service::Start::no_thread;
  if (!may_use(Feature::threads)) {
    go_on_without_thread(ForbiddenReason(Feature::threads).text);
  } else if (start_cause == StartCause::event && (runtime.spares_threads || are_threads_scarce())) {
    go_on_without_thread("RLIMIT_NPROC is so low that the program may need it");
  } else if ((start = service->start(runtime.mapping)) == Service::Start::no_thread) {
    // As in a process that has made a PID namespace for its children. A launcher still has the mapping.
    go_on_without_thread(start_cause == StartCause::resumption && is_launched() ? nullptr : std::strerror(errno));
  } else {
    runtime.has_no_thread = false;
    close_mapping();
    join_if_stopped();
    runtime.settings->output_is_taken = true;
  }
  runtime.stopped = start == Service::Start::failed;
  runtime.recording->set_paused_for(PauseReason::stopped, runtime.stopped);
  if (start != Service::Start::running) return false;
  if (runtime.settings->catches_crashes) catch_crashes(runtime.service, runtime.settings->sends_at_crash);
  keep_exit_possible();
  return true;
}

void stop_recording(Ending ending) {
  if (is_retired()) return;
  {
    const RuntimeLock lock;
    // Signal handlers may have recorded without starting the server.
    if (runtime.recording != nullptr && !runtime.stopped && !runtime.has_no_thread) start_locked(StartCause::event);
    runtime.stopped = true;
    runtime.exited |= ending == Ending::exited;
    // At exit, recording goes on: a pause would stop the open zones here, when they should run to the stream's end.
    if (runtime.recording != nullptr && !runtime.exited) runtime.recording->set_paused_for(PauseReason::stopped, true);
    if (runtime.has_no_thread && !runtime.service.load()->is_inherited()) {
      if (!runtime.mapping_identity.is_at(runtime.mapping)) close_mapping();
      runtime.service.load()->finish_here(runtime.mapping, ending);
      close_mapping();
      runtime.has_no_thread = false;
      runtime.settings->output_is_taken = true;
    }
  }
  // A lossless reader can make this long, and Ctrl-C must work meanwhile.
  if (Service* service = runtime.service) service->stop(ending);
  const RuntimeLock lock;
  join_if_stopped();
  if (runtime.recording != nullptr && runtime.stopped) runtime.recording->set_paused_for(PauseReason::stopped, true);
  pass_on_warnings();
}

void prepare_process() {
  if (is_retired()) {
    note_standard_error();
    return warn("not recording: %s", ForbiddenReason(Feature::recording).text);
  }
  const RuntimeLock lock;
  if (std::exchange(runtime.is_prepared, true)) return;
  runtime.pid = process_id();
  note_standard_error();
  note_origin();
  if (!is_switched_off()) note_process_scheduling();  // no filter has been examined then
  claim_output();
  install_fork_handlers();
  at_quick_exit([] { stop_recording(Ending::exited); });
  runtime.thread_key.create(detach_thread);
  // So that the end of the main thread is noticed, even if it never records.
  if (runtime.thread_key && is_main_thread()) {
    runtime.thread_key.set(&runtime);
    note_main_is_watched();
  }
}

bool start_server() {
  if (is_retired()) return false;
  const RuntimeLock lock;
  return start_locked(StartCause::request);
}

void stop_server() {
  stop_recording(Ending::server_stopped);
}

void flush_server() {
  if (runtime.service == nullptr || is_retired()) return;
  started_recording();
  runtime.service.load()->flush();
  pass_on_warnings();
}

void set_paused(bool paused) {
  if (is_retired()) return;
  const RuntimeLock lock;
  runtime.paused = paused;
  if (runtime.recording != nullptr) runtime.recording->set_paused_for(PauseReason::paused, paused);
}

bool is_recording() {
  const Service* service = runtime.service;
  return service != nullptr && service->is_recording();
}

int count_receivers() {
  const Service* service = runtime.service;
  return service != nullptr ? service->receivers() : 0;
}

Recording* started_recording() {
  if (is_retired()) return nullptr;
  const RuntimeLock lock;
  if (configure() && !runtime.stopped) start_locked(StartCause::event);
  return runtime.recording;
}

}  // namespace kymo::server
