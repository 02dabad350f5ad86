/* All of the API, as C and as C++. It makes every kind of event that a program can. With an argument, it first waits
 * for a client. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __cplusplus
#include <kymo/locks.hpp>
#include <string>
#else
#include <kymo/kymo.h>
#endif

static pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
static kymo_task fiber;
static char blocks[4];

static void rest(long milliseconds) {
  const struct timespec time = {0, milliseconds * 1000000};
  nanosleep(&time, NULL);
}

static void spin(int64_t milliseconds) {
  KYMO_FUNCTION();
  const int64_t end = kymo_now() + milliseconds * 1000000;
  while (kymo_now() < end) {
  }
}

/* NOLINTBEGIN(bugprone-signal-handler): these are made for it. */
static void handle(int number) {
  KYMO_INTERRUPT("alarm");
  KYMO_ZONE_NUMBER(number);
}
/* NOLINTEND(bugprone-signal-handler) */

static void* help(void* nothing) {
  kymo_thread_name("helper");
  KYMO_ZONE("help");
  KYMO_FLOW_STEP("job", 7);
  KYMO_LOCK_WAIT("door", &door, 0);
  pthread_mutex_lock(&door);
  KYMO_LOCK_WAITED();
  KYMO_LOCK_ACQUIRE("door", &door);
  KYMO_LOCK_RELEASE("door", &door);
  pthread_mutex_unlock(&door);
  kymo_task_enter(&fiber);
  KYMO_END();
  kymo_task_leave();
  KYMO_SPAN_END("request", 1);
  KYMO_FREE("pool", blocks);
  return nothing;
}

static void use_zones(void) {
  char name[] = "named at run time";
  KYMO_ZONE("outer");
  KYMO_ZONE_COLORED("colored", 0xff0000);
  KYMO_ZONE_DYNAMIC(name);
  KYMO_ZONE_TEXT("a text");
  KYMO_ZONE_NUMBER(-7);
  KYMO_ZONE_COLOR(0x123456);
  KYMO_BEGIN("begun");
  KYMO_BEGIN_COLORED("begun in color", 0x00ff00);
  KYMO_BEGIN_DYNAMIC(name);
  spin(20);
  KYMO_END();
  KYMO_END();
  KYMO_END();
  raise(SIGUSR1);
}

static void use_values(void) {
  KYMO_COUNTER("integer", INT64_MAX - 1);
  KYMO_COUNTER_UNIT("real", 0.25, "V");
  KYMO_MESSAGE("plain");
  KYMO_MESSAGE_COLORED("blue", 0x0000ff);
  KYMO_STATE("mode", "loading");
  KYMO_DIGITAL("pin", 1, 0);
  KYMO_ANALOG("supply", 3.5, "V", kymo_now());
  KYMO_PACKET("wire", "\1\2\3", 3, 0);
  spin(5);
  KYMO_STATE_NEUTRAL("mode", "calm");
  KYMO_LOCK_WAIT("table", blocks, KYMO_WAIT_SHARED | KYMO_WAIT_TIMED);
  KYMO_LOCK_WAITED();
  KYMO_LOCK_SHARE("table", blocks);
  KYMO_LOCK_RELEASE("table", blocks);
  KYMO_LOCK_WAIT("news", blocks + 1, KYMO_WAIT_IDLE);
  KYMO_LOCK_WAITED();
  KYMO_LOCK_NOTIFY("news", blocks + 1);
}

static void use_a_thread(void) {
  pthread_t helper;
  KYMO_ZONE("delegate");
  KYMO_ALLOCATE("pool", blocks, 24);
  KYMO_ALLOCATE("pool", blocks + 1, 8);
  KYMO_SPAN_BEGIN("request", 1);
  KYMO_FLOW_BEGIN("job", 7);
  kymo_task_create(&fiber, "fiber");
  kymo_task_enter(&fiber);
  KYMO_BEGIN("in the fiber");
  kymo_task_leave();
  kymo_task_ready(&fiber);
  pthread_mutex_lock(&door);
  KYMO_LOCK_ACQUIRE("door", &door);
  pthread_create(&helper, NULL, help, NULL);
  rest(10);
  KYMO_LOCK_RELEASE("door", &door);
  pthread_mutex_unlock(&door);
  pthread_join(helper, NULL);
  kymo_task_destroy(&fiber);
  KYMO_FLOW_END("job", 7);
}

/* As a binding for another language does. */
static void use_functions(void) {
  static kymo_site site = {0, __LINE__, 0, KYMO_SITE_QUALIFY, "bound", "void Binding::bound()", __FILE__, ""};
  kymo_site* named = kymo_named_site("by name", "");
  const uint32_t scope = kymo_begin(&site, 1);
  kymo_begin_named(&site, "five letters", 4, 0);
  kymo_zone_text("all of it", KYMO_C_STRING);
  kymo_zone_number(1);
  kymo_zone_color(0x654321);
  kymo_end(0);
  kymo_frame(named);
  kymo_counter_integer(named, 1);
  kymo_counter_real(named, 1.5);
  kymo_message("said", 4, 0);
  kymo_state(named, "on", 2);
  kymo_digital(kymo_named_site("line", ""), 1, 0);
  kymo_analog(kymo_named_site("level", "A"), 2, 0);
  kymo_packet(kymo_named_site("bus", ""), "ab", 2, 0);
  kymo_span(named, 2, KYMO_PHASE_BEGIN);
  kymo_span(named, 2, KYMO_PHASE_END);
  kymo_flow(named, 3, KYMO_PHASE_BEGIN);
  kymo_flow(named, 3, KYMO_PHASE_STEP);
  kymo_flow(named, 3, KYMO_PHASE_END);
  kymo_lock_wait(named, &site, 0);
  kymo_lock_waited();
  kymo_lock(named, &site, KYMO_ACQUIRE);
  kymo_lock(named, &site, KYMO_RELEASE);
  kymo_lock(named, &site, KYMO_SHARE);
  kymo_lock(named, &site, KYMO_RELEASE);
  kymo_lock_notify(named, &site);
  kymo_allocate(named, &site, 5);
  kymo_free(named, &site);
  kymo_end(scope);
  const kymo_interrupt interrupt = kymo_interrupt_begin(named);
  kymo_interrupt_end(&interrupt);
}

#ifdef __cplusplus
static void use_classes() {
  kymo::Mutex mutex("mutex");
  kymo::RecursiveMutex recursive("recursive");
  kymo::TimedMutex timed("timed");
  kymo::SharedMutex shared("shared");
  kymo::Traced<std::shared_timed_mutex> other("other");
  kymo::ConditionVariable condition("condition");
  const std::chrono::milliseconds moment(1);
  kymo::ConditionVariable::Lock lock(mutex);
  const std::unique_lock<kymo::RecursiveMutex> tried(recursive, std::try_to_lock);
  const std::unique_lock<kymo::TimedMutex> soon(timed, moment);
  const std::shared_lock<kymo::SharedMutex> reading(shared);
  const std::shared_lock<kymo::Traced<std::shared_timed_mutex>> reading_soon(other, moment);
  condition.notify_one();
  condition.notify_all();
  condition.wait(lock, [] { return true; });
  condition.wait_for(lock, moment);
  condition.wait_until(lock, std::chrono::steady_clock::now(), [] { return true; });
  KYMO_ZONE_TEXT(std::string("a string"));

  kymo::Task task("coroutine");
  task.enter();
  task.ready();
  kymo::Task::leave();
}
#endif

/* So much at once that the thread has to help the server, which is recorded as overhead. */
static void flood(void) {
  static char text[16000];
  memset(text, '.', sizeof text - 1);
  for (int round = 0; round < 3000; ++round) {
    KYMO_ZONE_DYNAMIC(text);
  }
}

int main(int count, char** arguments) {
  (void)arguments;
  signal(SIGUSR1, handle);
  if (kymo_start() != 1) return 1;
  for (int tries = 0; count > 1 && kymo_connections() == 0 && tries < 1000; ++tries) rest(10);
  kymo_thread_name("main");
  kymo_budget("frame", 60000000000);
  KYMO_FRAME("frame");
  use_zones();
  KYMO_FRAME("frame");
  use_values();
  use_a_thread();
  KYMO_FRAME("frame");
  {
    KYMO_ZONE("the rest");
    use_functions();
#ifdef __cplusplus
    use_classes();
#endif
  }
  kymo_snapshot("a bookmark");
  KYMO_END(); /* a mistake */
  KYMO_BEGIN("paused");
  kymo_pause();
  kymo_resume();
  KYMO_MESSAGE("resumed");
  KYMO_STATE("mode", "resumed");
  if (count > 1) flood();
  kymo_flush();
  kymo_stop();
  return 0;
}
