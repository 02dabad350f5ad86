#include "server/runtime.hpp"

#include <sched.h>
#include <unistd.h>

#include <cerrno>

#include "server/service.hpp"

namespace {

// Lanes that nothing is ever written to. The first sends a thread to the library, and the second turns it away.
constinit unsigned char beyond_any_limit = 0;
constinit kymo_lane_v1 unattached_lane{&beyond_any_limit, 1};
constinit kymo_lane_v1 disabled_lane{nullptr, 0};

}  // namespace

__thread kymo_lane_v1* kymo_thread_v1 = &unattached_lane;

namespace kymo::server {

constinit thread_local Attachment this_thread;

namespace {

struct Runtime {
  Mutex mutex;
  bool configured = false;
  bool stopped = false;  // so events do not start it
  bool paused = false;
  bool exited = false;
  bool warned_of_threads = false;
  pid_t forking_thread_pid = 0;  // in a forked child, its pid: the thread with that id is inside the parent's zones
  pthread_key_t thread_key = 0;
  Settings* settings = nullptr;
  Recording* recording = nullptr;
  std::atomic<Service*> service = nullptr;
};

constinit Runtime runtime;

void detach_thread(void* round) {
  if (this_thread.lane == nullptr) return;
  // Waiting one round lets the destructors of other keys record on this lane.
  if (round == &runtime) {
    pthread_setspecific(runtime.thread_key, &this_thread);
    return;
  }
  const Discretion discretion;
  const Attachment attachment = std::exchange(this_thread, {});
  kymo_thread_v1 = &unattached_lane;
  if (attachment.core != kNoCore)
    attachment.recording->sightings.add(
        {Observed::died, now(), static_cast<uint32_t>(getpid()), attachment.lane->system_thread});
  attachment.recording->encoder.close(*attachment.lane);
  attachment.recording->lanes.release(*attachment.lane);
}

/// Leaves `runtime.recording` null when there is no memory.
void create_recording() {
  Arena* arena = Arena::create(runtime.settings->history_bytes);
  Recording* recording = arena != nullptr ? create<Recording>(*arena, *runtime.settings) : nullptr;
  Service* service = recording != nullptr ? create<Service>(*recording, *runtime.settings) : nullptr;
  if (service == nullptr || !recording->encoder.ok()) {
    warn("not recording: %m");
    if (arena != nullptr) arena->destroy();
    recording = nullptr;
    service = nullptr;
  } else {
    recording->set_hold(Hold::paused, runtime.paused);
  }
  runtime.recording = recording;
  runtime.service = service;
}

void before_fork() {
  runtime.mutex.lock();
  if (runtime.recording != nullptr) runtime.recording->sites.mutex().lock();
}

void after_fork_in_parent() {
  if (runtime.recording != nullptr) runtime.recording->sites.mutex().unlock();
  runtime.mutex.unlock();
}

/// The child is a new stream, which starts at its own first event. It keeps only the sites.
void after_fork_in_child() {
  const Discretion discretion;
  after_fork_in_parent();
  this_thread = {};
  kymo_thread_v1 = &unattached_lane;
  Recording* parent = runtime.recording;
  if (parent == nullptr) return;

  runtime.service.load()->abandon();
  runtime.forking_thread_pid = getpid();
  Settings& settings = *runtime.settings;
  settings.output_is_taken = std::strstr(settings.output.data(), "%p") == nullptr;
  settings.address.port = 0;  // a fixed port is the parent's
  create_recording();
  if (runtime.recording != nullptr) runtime.recording->sites.inherit(parent->arena);
  parent->arena.destroy();
}

void configure() {
  if (std::exchange(runtime.configured, true)) return;
  runtime.settings = create<Settings>();
  if (runtime.settings == nullptr) return warn("not recording: %m");
  runtime.settings->read_environment();
  if (runtime.settings->mode == Mode::off) return;
  if (pthread_key_create(&runtime.thread_key, detach_thread) != 0) return warn("not recording: no thread key is left");
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  create_recording();
}

bool start_locked() {
  configure();
  Service* service = runtime.service;
  if (service == nullptr || runtime.exited) return false;
  if (service->is_running()) return true;
  runtime.stopped = !service->start();
  runtime.settings->output_is_taken = true;
  runtime.recording->set_hold(Hold::stopped, runtime.stopped);
  return !runtime.stopped;
}

void stop_locked(Ending ending) {
  runtime.stopped = true;
  if (runtime.recording == nullptr) return;
  runtime.recording->set_hold(Hold::stopped, true);
  runtime.service.load()->stop(ending);
}

// 101 is the earliest priority that programs may use, so these enclose the program's own constructors and destructors.

__attribute__((constructor(101))) void at_load() {
  const Discretion discretion;
  claim_output();
}

__attribute__((destructor(101))) void at_exit() {
  const Discretion discretion;
  const Lock lock(runtime.mutex);
  runtime.exited = true;
  // Recording goes on meanwhile: a pause would stop the open zones here, when they should run to the stream's end.
  if (runtime.service != nullptr) runtime.service.load()->stop(Ending::exited);
  stop_locked(Ending::exited);
}

}  // namespace

bool attach_thread() {
  if (kymo_thread_v1 == &disabled_lane) return false;
  const Discretion discretion;
  // The server's set-up may call a malloc that the program has put zones in.
  kymo_thread_v1 = &disabled_lane;
  const Lock lock(runtime.mutex);
  if (runtime.exited) return false;
  configure();
  if (!runtime.stopped) start_locked();
  Recording* recording = runtime.recording;
  if (recording == nullptr) return false;

  Lane* lane = recording->lanes.claim();
  if (lane == nullptr) {
    if (!std::exchange(runtime.warned_of_threads, true)) warn("threads beyond %u at once are not recorded", kMaxLanes);
    return false;
  }
  recording->encoder.open(*lane, runtime.forking_thread_pid != 0 && runtime.forking_thread_pid == gettid());
  pthread_setspecific(runtime.thread_key, &runtime);
  this_thread = {lane, recording, recording->pauses};
  kymo_thread_v1 = &lane->hot;
  return true;
}

void note_core() {
  // At this rate, the way through the library takes some 0.3% of the thread's time.
  constexpr uint32_t kLooks = 64;
  constexpr Nanos kLeastInterval = 5 * kMicrosecond;
  Recording& recording = *this_thread.recording;
  const int error = errno;
  const auto core = std::min(static_cast<uint32_t>(sched_getcpu()), kNoCore);
  errno = error;
  if (std::exchange(this_thread.core, core) != core) {
    const Discretion discretion;
    recording.sightings.add({Observed::seen, now(), static_cast<uint32_t>(getpid()), this_thread.lane->system_thread,
                             core, Observation::kRunning});
    if (recording.sightings.is_filling()) recording.doorbell.ring();
  }
  if (this_thread.looks++ == 0) this_thread.looking_since = now();
  if (this_thread.looks < kLooks) return;
  this_thread.looks = 0;
  if (now() - this_thread.looking_since < kLooks * kLeastInterval) recording.lanes.spare(*this_thread.lane);
}

bool start_server() {
  const Lock lock(runtime.mutex);
  return start_locked();
}

void stop_server() {
  const Lock lock(runtime.mutex);
  stop_locked(Ending::server_stopped);
}

void flush_server() {
  if (Service* service = runtime.service) service->flush();
}

void set_paused(bool paused) {
  const Lock lock(runtime.mutex);
  runtime.paused = paused;
  if (runtime.recording != nullptr) runtime.recording->set_hold(Hold::paused, paused);
}

int count_readers() {
  const Service* service = runtime.service;
  return service != nullptr ? service->readers() : 0;
}

}  // namespace kymo::server
