#include "client/viewer/models/desktop/desktop_dialog.hpp"

#include "client/viewer/models/desktop/portal.hpp"

namespace kymo::viewer {
namespace {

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

DesktopResponse read_response(GVariant* response) {
  if (response == nullptr) return {};
  guint32 status = 0;
  g_autoptr(GVariant) results = nullptr;
  g_variant_get(response, "(u@a{sv})", &status, &results);
  // Some desktops give 2, for "another end", when the dialog's window is closed.
  if (status != 0) return {DesktopResponse::Kind::cancelled};
  g_autofree const char** uris = nullptr;
  if (g_variant_lookup(results, "uris", "^a&s", &uris) == FALSE || uris[0] == nullptr) return {};
  g_autofree const char* path = g_filename_from_uri(uris[0], nullptr, nullptr);
  return path != nullptr ? DesktopResponse{DesktopResponse::Kind::chosen, path} : DesktopResponse{};
}

}  // namespace

std::unique_ptr<Job<DesktopResponse>> ask_desktop(const DesktopRequest& request, const std::function<void()>& wake) {
  const char* setting = secure_getenv("KYMO_FILE_DIALOG");
  const std::string bus = setting != nullptr && setting == std::string_view("own") ? "" : desktop_bus();
  if (bus.empty()) return nullptr;
  const auto ask = [bus, request](const OnProgress& should_continue) {
    g_autoptr(GVariant) response = ask_portal(
        bus,
        {"org.freedesktop.portal.FileChooser", request.name.empty() ? "OpenFile" : "SaveFile", parameters_of(request)},
        should_continue);
    return read_response(response);
  };
  return std::make_unique<Job<DesktopResponse>>(ask, wake);
}

DesktopPrinter desktop_printer(const std::string& parent) {
  const std::string bus = desktop_bus();
  if (bus.empty()) return nullptr;
  return [bus, parent](const File& pdf, const OnProgress& should_continue) {
    // Without a token from PreparePrint, the desktop asks for the printer itself.
    GVariant* parameters = g_variant_new("(ssha{sv})", parent.c_str(), "Kymo timeline", 0, nullptr);
    g_autoptr(GVariant) response =
        ask_portal(bus, {"org.freedesktop.portal.Print", "Print", parameters, pdf.descriptor()}, should_continue);
    if (response == nullptr) return DesktopResponse::Kind::unavailable;
    guint32 status = 0;
    g_variant_get_child(response, 0, "u", &status);
    return status == 0 ? DesktopResponse::Kind::chosen : DesktopResponse::Kind::cancelled;
  };
}

}  // namespace kymo::viewer
