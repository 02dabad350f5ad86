/* A plugin with zones. It is built with the shared library, and with a copy of its own. */
#include <kymo/kymo.h>

__attribute__((constructor)) static void on_load(void) {
  KYMO_ZONE("plugin loaded");
}

__attribute__((destructor)) static void on_unload(void) {
  KYMO_ZONE("plugin unloaded");
}

void plugin_run(void) {
  KYMO_ZONE("plugin");
}
