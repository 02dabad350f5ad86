/* A program that uses every macro; those for locks, states, tasks and the like only if it has an argument, and
 * a few more if it has two. It is built as C and as C++, each with and without KYMO_DISABLE. */
#ifdef __cplusplus
#include <kymo/locks.hpp>
#else
#include <kymo/kymo.h>
#endif

static void named_after_me(int only_for_kymo) {
  KYMO_FUNCTION();
  KYMO_ZONE_NUMBER(only_for_kymo);
  KYMO_ZONE_TEXT("a text");
  KYMO_ARG("kind", "plain");
  KYMO_ZONE_COLOR(0x123456);
}

static void use_locks(void) {
  static volatile int spinner;
  KYMO_LOCK_WAIT("own", &spinner, KYMO_WAIT_SHARED | KYMO_WAIT_TIMED);
  KYMO_LOCK_WAITED();
  KYMO_LOCK_SHARE("own", &spinner);
  KYMO_LOCK_RELEASE("own", &spinner);
  KYMO_LOCK_ACQUIRE("own", &spinner);
  KYMO_LOCK_RELEASE("own", &spinner);
  KYMO_LOCK_WAIT("own", &spinner, KYMO_WAIT_IDLE);
  KYMO_LOCK_WAITED();
  KYMO_LOCK_NOTIFY("own", &spinner);
}

static void use_a_task(void) {
  kymo_task task;
  kymo_task_create(&task, "fiber");
  KYMO_TASK_ARG(&task, "priority", 2);
  KYMO_MESSAGE_ARG("level", 1U);
  kymo_task_enter(&task);
  kymo_task_leave();
  kymo_task_ready(&task);
  kymo_task_enter(&task);
  kymo_task_leave();
  kymo_task_destroy(&task);
}

static void use_causes(const char* name, int id) {
  char unwritten[2];
  KYMO_STATE("mode", name);
  KYMO_STATE_NEUTRAL("mode", "calm");
  KYMO_DIGITAL("pin", name != NULL, 0);
  KYMO_ANALOG("supply", 3, "V", kymo_now());
  KYMO_PACKET("wire", name, 4, 0);
  KYMO_SPAN_BEGIN("span", id);
  KYMO_SPAN_ARG("span", id, "share", 0.5);
  KYMO_SPAN_END("span", id);
  KYMO_FLOW_BEGIN("flow", id);
  KYMO_FLOW_STEP("flow", id);
  KYMO_FLOW_END("flow", id);
  KYMO_ALLOCATE("pool", unwritten, 24);
  KYMO_ALLOCATE("pool", unwritten + 1, 8);
  KYMO_FREE("pool", unwritten);
  use_locks();
  use_a_task();
}

/* Returns whether the parameters have their first values. */
static int use_annotations(const char* name) {
  const uint32_t pixels[4] = {0xff, 0xff, 0xff, 0xff};
  KYMO_ZONE("unnamed");
  KYMO_ZONE_NAME(name);
  KYMO_FRAME_IMAGE(pixels, 2, 2, 0, 0);
  KYMO_DISCARD("pool");
  return kymo_parameter("enemies", KYMO_PARAMETER_NUMBER, 3) == 3 &&
         kymo_parameter("shadows", KYMO_PARAMETER_SWITCH, 1) == 1 &&
         kymo_parameter("reset", KYMO_PARAMETER_TRIGGER, 0) == 0 && kymo_parameter_wait(0, 1000) == 0;
}

#ifdef __cplusplus
/* Each is held once, but for the first: a condition's wait gives it back and takes it again. */
static void use_wrappers() {
  kymo::Mutex mutex("mutex");
  kymo::RecursiveMutex recursive("recursive");
  kymo::TimedMutex timed("timed");
  kymo::ConditionVariable condition("condition");
  std::unique_lock<kymo::Mutex> lock(mutex);
  const std::lock_guard<kymo::RecursiveMutex> outer(recursive);
  const std::unique_lock<kymo::RecursiveMutex> inner(recursive, std::try_to_lock);
  const std::unique_lock<kymo::TimedMutex> soon(timed, std::chrono::seconds(1));
  condition.notify_one();
  condition.notify_all();
  condition.wait(lock, [] { return true; });
  condition.wait_for(lock, std::chrono::milliseconds(1));

  kymo::Task task("fiber");
  task.enter();
  task.ready();
  kymo::Task::leave();
}
#endif

int main(int count, char** arguments) {
  char name[] = "run-time A";
  kymo_thread_name("the one");
  KYMO_FRAME("frame");
  {
    KYMO_ZONE("fixed");
    KYMO_ZONE_COLORED("colored", 0xff0000);
    KYMO_ZONE_DYNAMIC(name);
    name[9] = 'B';
    named_after_me(-7);
  }
  KYMO_BEGIN("begun");
  KYMO_BEGIN_COLORED("begun in color", 0x00ff00);
  KYMO_BEGIN_DYNAMIC(name);
  KYMO_END();
  KYMO_END();
  KYMO_END();
  KYMO_COUNTER("integer", INT64_MAX - 1);
  KYMO_COUNTER_UNIT("real", 0.25, "V");
  KYMO_MESSAGE("plain");
  KYMO_MESSAGE_COLORED(name, 0x0000ff);
  KYMO_FRAME("frame");
  kymo_budget("frame", 0);
  if (count > 1) {
    use_causes(arguments[1], count);
#ifdef __cplusplus
    use_wrappers();
#endif
  }
  if (count > 2 && !use_annotations(arguments[2])) return 1;
  if (name[0] == 0) {
    KYMO_INTERRUPT("only compiled");
    return kymo_snapshot("only compiled");
  }
  return 0;
}
