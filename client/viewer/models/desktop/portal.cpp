#include "client/viewer/models/desktop/portal.hpp"

#include <gio/gunixfdlist.h>
#include <unistd.h>

#include <csignal>

namespace kymo::viewer {
namespace {

constexpr const char* kPortal = "org.freedesktop.portal.Desktop";
constexpr const char* kRequest = "org.freedesktop.portal.Request";
constexpr int kTimeoutMilliseconds = 8000;  // the portal may have to be started
constexpr unsigned kPollMilliseconds = 50;

std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

/// One portal request, on its own connection and main context. The portal closes the dialog when the connection ends.
class PortalSession {
 public:
  explicit PortalSession(const OnProgress& should_continue) : should_continue_(should_continue) {
    g_main_context_push_thread_default(context_);
    g_source_set_callback(
        ticker_, [](void*) -> gboolean { return G_SOURCE_CONTINUE; }, nullptr, nullptr);
    g_source_attach(ticker_, context_);
  }

  ~PortalSession() {
    if (subscription_ != 0) g_dbus_connection_signal_unsubscribe(bus_, subscription_);
    if (bus_ != nullptr) {
      g_dbus_connection_close_sync(bus_, nullptr, nullptr);
      g_object_unref(bus_);
    }
    g_source_destroy(ticker_);
    while (g_main_context_iteration(context_, FALSE) != FALSE) {
    }
    if (response_ != nullptr) g_variant_unref(response_);
    g_source_unref(ticker_);
    g_object_unref(cancellable_);
    g_main_context_pop_thread_default(context_);
    g_main_context_unref(context_);
  }

  PortalSession(const PortalSession&) = delete;
  PortalSession& operator=(const PortalSession&) = delete;

  GVariant* ask(const std::string& address, const PortalCall& call) {
    g_autoptr(GVariant) parameters = g_variant_ref_sink(call.parameters);
    const auto flags = static_cast<GDBusConnectionFlags>(G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                         G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION);
    g_dbus_connection_new_for_address(address.c_str(), flags, nullptr, cancellable_, note_result, this);
    g_autoptr(GAsyncResult) connected = wait_for_result();
    bus_ = g_dbus_connection_new_for_address_finish(connected, nullptr);
    if (bus_ == nullptr) return nullptr;

    // Subscribe before the call, whose reply may come after the response. The portal responds only to the caller.
    subscription_ = g_dbus_connection_signal_subscribe(bus_, kPortal, kRequest, "Response", nullptr, nullptr,
                                                       G_DBUS_SIGNAL_FLAGS_NONE, note_response, this, nullptr);
    g_autoptr(GUnixFDList) descriptors = call.descriptor >= 0 ? g_unix_fd_list_new() : nullptr;
    if (descriptors != nullptr) g_unix_fd_list_append(descriptors, call.descriptor, nullptr);
    g_dbus_connection_call_with_unix_fd_list(bus_, kPortal, "/org/freedesktop/portal/desktop", call.interface,
                                             call.method, parameters, nullptr, G_DBUS_CALL_FLAGS_NONE,
                                             kTimeoutMilliseconds, descriptors, cancellable_, note_result, this);
    g_autoptr(GAsyncResult) called = wait_for_result();
    g_autoptr(GVariant) handle = g_dbus_connection_call_with_unix_fd_list_finish(bus_, nullptr, called, nullptr);
    while (handle != nullptr && response_ == nullptr && g_dbus_connection_is_closed(bus_) == FALSE &&
           should_continue_(0))
      g_main_context_iteration(context_, TRUE);
    return std::exchange(response_, nullptr);
  }

 private:
  static void note_result(GObject* /*source*/, GAsyncResult* result, void* self) {
    static_cast<PortalSession*>(self)->result_ = g_object_ref(result);
  }

  static void note_response(GDBusConnection* /*bus*/, const char* /*sender*/, const char* /*path*/,
                            const char* /*interface*/, const char* /*signal*/, GVariant* response, void* self) {
    GVariant*& kept = static_cast<PortalSession*>(self)->response_;
    if (kept == nullptr && g_variant_is_of_type(response, G_VARIANT_TYPE("(ua{sv})")) != FALSE)
      kept = g_variant_ref(response);
  }

  GAsyncResult* wait_for_result() {
    while (result_ == nullptr) {
      if (!should_continue_(0)) g_cancellable_cancel(cancellable_);
      g_main_context_iteration(context_, TRUE);
    }
    return std::exchange(result_, nullptr);
  }

  const OnProgress& should_continue_;
  GMainContext* context_ = g_main_context_new();
  GSource* ticker_ = g_timeout_source_new(kPollMilliseconds);
  GCancellable* cancellable_ = g_cancellable_new();
  GDBusConnection* bus_ = nullptr;
  unsigned subscription_ = 0;
  GAsyncResult* result_ = nullptr;
  GVariant* response_ = nullptr;
};

/// GLib sets SIGPIPE to be ignored when its sockets are first used, and programs launched later would inherit that.
/// This triggers GLib's initialization, and restores the signal's action.
void prepare_sockets() {
  struct sigaction before {};
  sigaction(SIGPIPE, nullptr, &before);
  g_type_class_ref(G_TYPE_SOCKET);
  sigaction(SIGPIPE, &before, nullptr);
}

}  // namespace

/// GLib's own search would start a bus where there is none. Over ssh, a bus belongs to a desktop that the user cannot
/// see.
std::string desktop_bus() {
  if (!variable("SSH_CONNECTION").empty()) return {};
  std::string address = variable("DBUS_SESSION_BUS_ADDRESS");
  const std::string socket = variable("XDG_RUNTIME_DIR") + "/bus";
  if (address.empty() && access(socket.c_str(), W_OK) == 0) address = "unix:path=" + socket;
  if (!address.empty()) prepare_sockets();
  return address;
}

GVariant* ask_portal(const std::string& bus, const PortalCall& call, const OnProgress& should_continue) {
  return PortalSession(should_continue).ask(bus, call);
}

}  // namespace kymo::viewer
