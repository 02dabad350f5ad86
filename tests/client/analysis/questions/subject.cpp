// Gives attributes of every type to a zone, and one each to a span, a task and a message.
#include <kymo/kymo.hpp>
#include <limits>
#include <string>

int main() {
  {
    KYMO_ZONE("typed");
    KYMO_ARG("least", std::numeric_limits<int64_t>::min());
    KYMO_ARG("huge", std::numeric_limits<uint64_t>::max());
    KYMO_ARG("share", 0.25);
    KYMO_ARG("hit", true);
    { KYMO_ZONE("inner"); }
    KYMO_ARG("text", std::string("it's <b> & \"more\""));
    KYMO_MESSAGE_ARG("level", 3);
    KYMO_MESSAGE("first");
    KYMO_MESSAGE("second");
  }
  for (int id = 1; id <= 3; ++id) KYMO_SPAN_BEGIN("call", id);
  for (int id = 3; id >= 1; --id) {
    KYMO_SPAN_ARG("call", id, "peer", id == 2 ? "b" : "a");
    KYMO_SPAN_END("call", id);
  }
  kymo::Task task("fiber");
  KYMO_TASK_ARG(task.get(), "priority", 7);
  task.enter();
  { KYMO_ZONE("step"); }
  kymo_task_leave();
}
