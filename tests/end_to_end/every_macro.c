/* Every macro once. It is compiled as C and as C++, each with and without KYMO_DISABLE. */
#ifdef __cplusplus
#include <kymo/kymo.hpp>
#else
#include <kymo/kymo.h>
#endif

static void named_after_me(int only_for_kymo) {
  KYMO_FUNCTION();
  KYMO_ZONE_NUMBER(only_for_kymo);
  KYMO_ZONE_TEXT("a text");
  KYMO_ZONE_COLOR(0x123456);
}

int main(void) {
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
  if (name[0] == 0) {
    KYMO_INTERRUPT("only compiled");
    return kymo_snapshot("only compiled");
  }
  return 0;
}
