// Stands in for the desktop's dialogs, on the session bus. It prints each request, and answers it by a line of its
// input: a path, `cancel`, or `never`.
#include <gio/gio.h>
#include <gio/gunixfdlist.h>
#include <unistd.h>

#include <iostream>

namespace {

constexpr const char* kInterface = R"(<node><interface name="org.freedesktop.portal.FileChooser">
  <method name="OpenFile"><arg type="s"/><arg type="s"/><arg type="a{sv}"/><arg type="o" direction="out"/></method>
  <method name="SaveFile"><arg type="s"/><arg type="s"/><arg type="a{sv}"/><arg type="o" direction="out"/></method>
</interface><interface name="org.freedesktop.portal.Print">
  <method name="Print"><arg type="s"/><arg type="s"/><arg type="h"/><arg type="a{sv}"/><arg type="o" direction="out"/></method>
</interface></node>)";

void answer(GDBusConnection* bus, const char* sender, const char* /*path*/, const char* /*interface*/,
            const char* method, GVariant* parameters, GDBusMethodInvocation* call, void* /*data*/) {
  constexpr const char* kHandle = "/org/freedesktop/portal/desktop/request/1/1";
  g_autofree const char* request = g_variant_print(parameters, FALSE);
  std::string start(4, '-');  // the first bytes of the file that comes with the request
  if (GUnixFDList* files = g_dbus_message_get_unix_fd_list(g_dbus_method_invocation_get_message(call)))
    start.resize(std::max<ssize_t>(read(g_unix_fd_list_peek_fds(files, nullptr)[0], start.data(), start.size()), 0));
  std::cout << method << request << start << std::endl;
  const std::string caller = sender;
  g_dbus_method_invocation_return_value(call, g_variant_new("(o)", kHandle));
  g_dbus_connection_flush_sync(bus, nullptr, nullptr);

  std::string line;
  if (!std::getline(std::cin, line) || line == "never") return;
  g_autofree const char* uri = line != "cancel" ? g_filename_to_uri(line.c_str(), nullptr, nullptr) : nullptr;
  GVariant* response = uri != nullptr ? g_variant_new_parsed("(uint32 0, {'uris': <[%s]>})", uri)
                                      : g_variant_new_parsed("(uint32 1, @a{sv} {})");
  g_dbus_connection_emit_signal(bus, caller.c_str(), kHandle, "org.freedesktop.portal.Request", "Response", response,
                                nullptr);
}

}  // namespace

int main() {
  GDBusConnection* bus = g_bus_get_sync(G_BUS_TYPE_SESSION, nullptr, nullptr);
  if (bus == nullptr) return 1;
  const GDBusInterfaceVTable methods{answer};
  for (GDBusInterfaceInfo** each = g_dbus_node_info_new_for_xml(kInterface, nullptr)->interfaces; *each != nullptr;
       ++each)
    g_dbus_connection_register_object(bus, "/org/freedesktop/portal/desktop", *each, &methods, nullptr, nullptr,
                                      nullptr);
  g_bus_own_name_on_connection(
      bus, "org.freedesktop.portal.Desktop", G_BUS_NAME_OWNER_FLAGS_NONE,
      [](GDBusConnection*, const char*, void*) { std::cout << "ready" << std::endl; }, nullptr, nullptr, nullptr);
  g_main_loop_run(g_main_loop_new(nullptr, FALSE));
}
