#include "client/formats/kymo/stripping.hpp"

#include "client/capture/model/sample_frames.hpp"
#include "client/symbols/native/module.hpp"

namespace kymo::formats {
namespace {

constexpr std::string_view kRemovedText = "[removed]";

std::string stripped_site_name(const SiteRecord& site) {
  if (site.module.empty() && site.name.starts_with(kWaitPrefix)) {
    const std::string_view call = site.name.substr(kWaitPrefix.size());
    return name_of_wait(call.substr(0, call.find_first_of(":]")), {});
  }
  // A name that the program chose may look like a path, as "GET /users" does. A function's name has one only where a
  // compiler or a runtime says where the function is.
  const bool is_of_function = !site.module.empty() || site.name.find("lambda at ") != std::string_view::npos ||
                              (site.id >= kMaxSites && site.name.find(':') != std::string_view::npos);
  return is_of_function ? without_folders(site.name) : std::string(site.name);
}

}  // namespace

std::string without_folders(std::string_view text) {
  constexpr std::string_view kDelimiters = " \t\n'\"()[]<>,;=";
  std::string result;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, std::min(text.find_first_of(kDelimiters), text.size() - 1) + 1);
    const size_t slash = word.rfind('/');
    // "I/O" and "operator/" are no paths.
    const bool is_path = slash != std::string_view::npos &&
                         (word.front() == '/' || word.find('/') != slash || word.find('.') != std::string_view::npos);
    result += is_path ? word.substr(slash + 1) : word;
    text.remove_prefix(word.size());
  }
  return result;
}

std::string stripped_host(MachineIndex machine) {
  return "host" + std::to_string(machine + 1);
}

std::string stripped(std::string_view remark, const Snapshot& snapshot) {
  std::string text = without_folders(remark);
  const auto is_in_word = [&](size_t at) { return at < text.size() && std::isalnum(static_cast<uint8_t>(text[at])); };
  for (const MachineIndex machine : snapshot.machines.indices()) {
    const std::string& host = snapshot.machines[machine].host;
    const std::string other = stripped_host(machine);
    for (size_t at = 0; !host.empty() && (at = text.find(host, at)) != std::string::npos; ++at) {
      if (is_in_word(at - 1) || is_in_word(at + host.size())) continue;
      text.replace(at, host.size(), other);
      at += other.size() - 1;
    }
  }
  return text;
}

void strip_sites(Bytes body, Buffer& out) {
  for (ByteReader in(body); !in.done();) {
    SiteRecord site = SiteRecord::read(in);
    if (!in.ok()) return;
    const std::string name = stripped_site_name(site);
    const std::string function = site.function == site.name ? name : without_folders(site.function);
    std::string module(site.module);
    if (module.find('/') != std::string::npos) {
      const bool has_id = module.find(' ') < module.find('/');
      module = (has_id ? std::string(id_of_module(site.module)) + " " : "") + std::string(name_of_module(site.module));
    }
    site.name = name;
    site.function = function;
    site.module = module;
    site.file.remove_prefix(site.file.find_last_of("/\\") + 1);
    site.write(out);
  }
}

void strip_texts(Block& block) {
  static constexpr std::array<char, kMaxTextBytes> kZeros{};
  auto payload = block.payloads.begin();
  for (const uint16_t index : block.symbols) {
    const Symbol symbol = block.palette[index];
    if (!has_payload(symbol)) continue;
    const int64_t number = payload->number;
    std::string_view& text = payload++->text;
    const EventKind kind = kind_of(symbol);
    if (kind == EventKind::message || kind == EventKind::zone_text || kind == EventKind::attribute_text)
      text = kRemovedText;
    if (kind == EventKind::extension && number <= UINT8_MAX && is_attribute(static_cast<Extension>(number)))
      text.remove_suffix(AttributeRecord::read(text).value.text.size());
    if (kind == EventKind::packet) text = {kZeros.data(), std::min(text.size(), kZeros.size())};
  }
}

Annotations stripped(const Annotations& annotations) {
  Annotations result{.markers = annotations.markers, .bookmarks = annotations.bookmarks};
  for (Bookmark& bookmark : result.bookmarks) bookmark.title = kRemovedText;
  return result;
}

}  // namespace kymo::formats
