#include "client/ui/desktop_dialog.hpp"

#include <gio/gio.h>
#include <unistd.h>

#include <csignal>

namespace kymo {
namespace {

constexpr const char* kPortal = "org.freedesktop.portal.Desktop";
constexpr const char* kRequest = "org.freedesktop.portal.Request";
constexpr int kPatienceMilliseconds = 8000;  // the portal may have to be started
constexpr unsigned kLookMilliseconds = 50;

std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

/// GLib's own search would start a bus where there is none. Over ssh, a bus belongs to a desktop that the user cannot
/// see.
std::string session_bus() {
  if (variable("KYMO_FILE_DIALOG") == "own" || !variable("SSH_CONNECTION").empty()) return {};
  if (std::string address = variable("DBUS_SESSION_BUS_ADDRESS"); !address.empty()) return address;
  const std::string socket = variable("XDG_RUNTIME_DIR") + "/bus";
  return access(socket.c_str(), W_OK) == 0 ? "unix:path=" + socket : "";
}

GVariant* parameters_of(const DesktopRequest& request) {
  GVariantDict options;
  g_variant_dict_init(&options, nullptr);
  g_variant_dict_insert_value(&options, "current_folder", g_variant_new_bytestring(request.folder.c_str()));
  if (!request.name.empty()) {
    g_variant_dict_insert_value(&options, "current_name",
                                g_variant_new_take_string(g_utf8_make_valid(request.name.c_str(), -1)));
  }
  return g_variant_new("(ss@a{sv})", request.parent.c_str(), request.title.c_str(), g_variant_dict_end(&options));
}

DesktopAnswer read_response(GVariant* response) {
  if (g_variant_is_of_type(response, G_VARIANT_TYPE("(ua{sv})")) == FALSE) return {};
  guint32 status = 0;
  g_autoptr(GVariant) results = nullptr;
  g_variant_get(response, "(u@a{sv})", &status, &results);
  // Some desktops give 2, for "another end", when the dialog's window is closed.
  if (status != 0) return {DesktopAnswer::Kind::cancelled};
  g_autofree const char** uris = nullptr;
  if (g_variant_lookup(results, "uris", "^a&s", &uris) == FALSE || uris[0] == nullptr) return {};
  g_autofree const char* path = g_filename_from_uri(uris[0], nullptr, nullptr);
  return path != nullptr ? DesktopAnswer{DesktopAnswer::Kind::chosen, path} : DesktopAnswer{};
}

/// One question, on a connection and a main context of its own. The portal closes the dialog when that connection ends.
class Conversation {
 public:
  explicit Conversation(const OnProgress& goes_on) : goes_on_(goes_on) {
    g_main_context_push_thread_default(context_);
    g_source_set_callback(
        ticker_, [](void*) -> gboolean { return G_SOURCE_CONTINUE; }, nullptr, nullptr);
    g_source_attach(ticker_, context_);
  }

  ~Conversation() {
    if (subscription_ != 0) g_dbus_connection_signal_unsubscribe(bus_, subscription_);
    if (bus_ != nullptr) {
      g_dbus_connection_close_sync(bus_, nullptr, nullptr);
      g_object_unref(bus_);
    }
    g_source_destroy(ticker_);
    while (g_main_context_iteration(context_, FALSE) != FALSE) {
    }
    g_source_unref(ticker_);
    g_object_unref(cancellable_);
    g_main_context_pop_thread_default(context_);
    g_main_context_unref(context_);
  }

  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;

  DesktopAnswer ask(const std::string& address, const DesktopRequest& request) {
    const auto flags = static_cast<GDBusConnectionFlags>(G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                         G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION);
    g_dbus_connection_new_for_address(address.c_str(), flags, nullptr, cancellable_, note_result, this);
    g_autoptr(GAsyncResult) connected = wait_for_result();
    bus_ = g_dbus_connection_new_for_address_finish(connected, nullptr);
    if (bus_ == nullptr) return {};

    // Before the call, whose reply may come after the response. The portal sends a response only to who asked.
    subscription_ = g_dbus_connection_signal_subscribe(bus_, kPortal, kRequest, "Response", nullptr, nullptr,
                                                       G_DBUS_SIGNAL_FLAGS_NONE, note_response, this, nullptr);
    g_dbus_connection_call(bus_, kPortal, "/org/freedesktop/portal/desktop", "org.freedesktop.portal.FileChooser",
                           request.name.empty() ? "OpenFile" : "SaveFile", parameters_of(request), nullptr,
                           G_DBUS_CALL_FLAGS_NONE, kPatienceMilliseconds, cancellable_, note_result, this);
    g_autoptr(GAsyncResult) called = wait_for_result();
    g_autoptr(GVariant) handle = g_dbus_connection_call_finish(bus_, called, nullptr);
    while (handle != nullptr && !answer_ && g_dbus_connection_is_closed(bus_) == FALSE && goes_on_(0))
      g_main_context_iteration(context_, TRUE);
    return answer_.value_or(DesktopAnswer{});
  }

 private:
  static void note_result(GObject* /*source*/, GAsyncResult* result, void* self) {
    static_cast<Conversation*>(self)->result_ = g_object_ref(result);
  }

  static void note_response(GDBusConnection* /*bus*/, const char* /*sender*/, const char* /*path*/,
                            const char* /*interface*/, const char* /*signal*/, GVariant* response, void* self) {
    static_cast<Conversation*>(self)->answer_ = read_response(response);
  }

  GAsyncResult* wait_for_result() {
    while (result_ == nullptr) {
      if (!goes_on_(0)) g_cancellable_cancel(cancellable_);
      g_main_context_iteration(context_, TRUE);
    }
    return std::exchange(result_, nullptr);
  }

  const OnProgress& goes_on_;
  GMainContext* context_ = g_main_context_new();
  GSource* ticker_ = g_timeout_source_new(kLookMilliseconds);
  GCancellable* cancellable_ = g_cancellable_new();
  GDBusConnection* bus_ = nullptr;
  unsigned subscription_ = 0;
  GAsyncResult* result_ = nullptr;
  std::optional<DesktopAnswer> answer_;
};

/// GLib's sockets have SIGPIPE ignored when they are first used, which programs that are launched later would inherit.
void prepare_sockets() {
  struct sigaction before {};
  sigaction(SIGPIPE, nullptr, &before);
  g_type_class_ref(G_TYPE_SOCKET);
  sigaction(SIGPIPE, &before, nullptr);
}

}  // namespace

std::unique_ptr<Job<DesktopAnswer>> ask_desktop(const DesktopRequest& request, const std::function<void()>& wake) {
  const std::string address = session_bus();
  if (address.empty()) return nullptr;
  prepare_sockets();
  return std::make_unique<Job<DesktopAnswer>>(
      [address, request](const OnProgress& goes_on) { return Conversation(goes_on).ask(address, request); }, wake);
}

}  // namespace kymo
