#include "client/formats/kymo/stripping.hpp"

#include <arpa/inet.h>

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

constexpr std::string_view kRemovedAddress = "[address]";

void replace_whole_words(std::string& text, std::string_view word, std::string_view other) {
  const auto is_in_word = [&](size_t at) { return at < text.size() && std::isalnum(static_cast<uint8_t>(text[at])); };
  for (size_t at = 0; !word.empty() && (at = text.find(word, at)) != std::string::npos; ++at) {
    if (is_in_word(at - 1) || is_in_word(at + word.size())) continue;
    text.replace(at, word.size(), other);
    at += other.size() - 1;
  }
}

/// The words by which a recorder's warning names its peers. A host for ssh can be any word, so only its place tells it.
std::vector<std::string> peers_named_in(std::string_view text) {
  // What comes before the word and after it. Without the former, it is the first word.
  constexpr std::pair<std::string_view, std::string_view> kPlaces[] = {{"cannot connect to ", ": "},
                                                                       {"cannot listen on ", ": "},
                                                                       {"cannot reach ", ": "},
                                                                       {"cannot reach ", ""},
                                                                       {"called from ", " was "},
                                                                       {"the connection to ", " was "},
                                                                       {"the connection to ", " broke"},
                                                                       {"the kymo on ", " "},
                                                                       {"relay` on ", " "},
                                                                       {"trust the key of ", "; "},
                                                                       {"stopped before ", " had "},
                                                                       {"", ": "},
                                                                       {"", " has no `"},
                                                                       {"", " has sent "},
                                                                       {"", " has started without "},
                                                                       {"", " has Tracy's "},
                                                                       {"", " refused the "},
                                                                       {"", " sent "},
                                                                       {"", " printed over "},
                                                                       {"", " does not read "},
                                                                       {"", " does not answer"}};
  std::vector<std::string> peers;
  for (const auto& [before, after] : kPlaces) {
    const size_t at = text.find(before);
    if (at == std::string_view::npos) continue;
    const std::string_view rest = text.substr(at + before.size());
    const std::string_view word = rest.substr(0, after.empty() ? rest.size() : rest.find(after));
    const bool is_followed = after.empty() || word.size() != rest.size();
    if (is_followed && word.find(' ') == std::string_view::npos) peers.emplace_back(word);
  }
  return peers;
}

/// What ssh has printed may name users, and hosts on the way.
void drop_words_of_ssh(std::string& text) {
  for (const std::string_view failure : {"cannot reach ", " refused the login", " broke: ", " without an answer"}) {
    if (const size_t at = text.find(failure); at != std::string::npos)
      text.resize(std::min(text.find(": ", at), text.size()));
  }
}

void replace_ip_addresses(std::string& text) {
  for (const int family : {AF_INET6, AF_INET}) {
    const char* characters = family == AF_INET ? "0123456789." : "0123456789.:abcdefABCDEF";
    for (size_t at = 0; (at = text.find_first_of(characters, at)) != std::string::npos;) {
      const std::string run = text.substr(at, text.find_first_not_of(characters, at) - at);
      const std::string word = run.substr(0, run.find_last_not_of(".:") + 1);
      in6_addr address{};
      // "std::bad" has "d::bad" in it.
      const bool is_address = word.find_first_of("0123456789") != std::string::npos &&
                              (at == 0 || std::isalpha(static_cast<uint8_t>(text[at - 1])) == 0) &&
                              inet_pton(family, word.c_str(), &address) == 1;
      if (is_address) text.replace(at, word.size(), kRemovedAddress);
      at += is_address ? kRemovedAddress.size() : run.size();
    }
  }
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
  std::string text(remark);
  drop_words_of_ssh(text);
  for (const std::string& peer : peers_named_in(text)) {
    if (std::ranges::count(snapshot.machines, peer, &Machine::host) == 0)
      replace_whole_words(text, peer, kRemovedAddress);
  }
  replace_ip_addresses(text);
  text = without_folders(text);
  for (const MachineIndex machine : snapshot.machines.indices())
    replace_whole_words(text, snapshot.machines[machine].host, stripped_host(machine));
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
