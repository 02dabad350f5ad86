#include "client/record/tracy/names.hpp"

#include <fmt/core.h>

#include "client/symbols/native/code_frame.hpp"
#include "common/format/signature.hpp"

namespace kymo::record::tracy {
namespace {

constexpr size_t kMostNameBytes = size_t{256} << 20U;
constexpr uint32_t kOverflowSite = 1;  // written once the limit has been reached
constexpr std::string_view kMissingName = "(name not received)";

std::string_view file_name_of(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

/// Tracy's own functions lie on top of the stacks that it takes.
bool is_of_client(const Names::Frame& frame) {
  return frame.name.starts_with("tracy::") || frame.name.starts_with("___tracy_") ||
         file_name_of(frame.file).starts_with("Tracy");
}

}  // namespace

Names::Names(const Completeness& completeness, Omissions& omissions)
    : completeness_(completeness), omissions_(omissions) {}

bool Names::admit(size_t bytes) {
  // With this much for each entry, the budget also keeps the number of sites below kMaxSites.
  constexpr size_t kEntryBytes = kMostNameBytes / kMaxSites + 1;
  if (bytes_ + bytes + kEntryBytes > kMostNameBytes) {
    omissions_.warn("a name was left out, since the program's names take over 256 MiB");
    if (!std::exchange(is_full_, true)) SiteRecord{.id = kOverflowSite, .name = "(name over the limit)"}.write(sites);
    return false;
  }
  bytes_ += bytes + kEntryBytes;
  return true;
}

std::string Names::keep(std::string_view text) {
  text = text.substr(0, kMaxTextBytes);
  return std::string(admit(text.size()) ? text : kOverflowName);
}

void Names::ask(Query query, uint64_t argument) {
  queries.put_bytes(bytes_of(query));
  queries.put_bytes(bytes_of(argument));
  queries.put_bytes(bytes_of(uint32_t{0}));
}

void Names::add_need(Need need) {
  need.since = completeness_.complete();
  needs_.push_back(need);
}

void Names::query_string(uint64_t address) {
  if (address == 0 || strings_.contains(address) || !admit()) return;
  strings_[address];
  ask(Query::string, address);
}

void Names::ask_for_string(uint64_t address) {
  const size_t before = strings_.size();
  query_string(address);
  // The string may have been asked for on behalf of a source location, whose need covers it.
  if (strings_.size() != before) add_need({Need::Kind::string, address});
}

void Names::ask_for_frames(uint64_t address) {
  if (frames_.contains(address) || !admit()) return;
  frames_[address];
  ask(Query::stack_frame, address);
  add_need({Need::Kind::frames, address});
}

void Names::ask_for_thread(uint32_t id) {
  if (thread(id).is_own || !admit()) return;
  threads_[id].is_own = true;
  ask(Query::thread_name, id);
  add_need({Need::Kind::thread, id});
}

void Names::ask_for_thread_on_core(uint32_t id) {
  if (thread(id).is_own || thread(id).was_seen_on_core || !admit()) return;
  threads_[id].was_seen_on_core = true;
  ask(Query::external_name, id);
  add_need({Need::Kind::thread_on_core, id});
}

uint32_t Names::site_for(Need need, std::string key) {
  key.append(as_text(bytes_of(need.key))).push_back(static_cast<char>(need.kind));
  if (const auto known = sites_.find(key); known != sites_.end()) return known->second;
  if (!admit()) return kOverflowSite;
  if (need.kind == Need::Kind::string) {
    query_string(need.key);
  } else if (need.key != 0 && locations_.try_emplace(need.key).second) {
    asked_locations_.push_back(need.key);
    ask(Query::source_location, need.key);
  }
  need.site = sites_[key] = ++site_count_;
  add_need(need);
  return need.site;
}

uint32_t Names::find_location(uint64_t address) {
  return site_for({Need::Kind::location, address}, {});
}

uint32_t Names::site_of_lock(uint64_t location) {
  return site_for({Need::Kind::lock, location}, {});
}

uint32_t Names::site_of_string(uint64_t address, std::string_view unit, uint32_t color, std::string_view function) {
  return site_for({Need::Kind::string, address, 0, unit, color, function},
                  std::string(unit).append(function).append(as_text(bytes_of(color))));
}

uint32_t Names::site_of(const SiteRecord& record) {
  SiteRecord kept = record;
  for (std::string_view* text : {&kept.name, &kept.function, &kept.file}) *text = text->substr(0, kMaxTextBytes);
  std::string key =
      fmt::format("{}\n{}\n{}\n{}\n{} {}\n", kept.name, kept.function, kept.file, kept.unit, kept.line, kept.color);
  if (const auto known = sites_.find(key); known != sites_.end()) return known->second;
  if (!admit(key.size())) return kOverflowSite;
  kept.id = sites_[std::move(key)] = ++site_count_;
  kept.write(sites);
  return kept.id;
}

uint64_t Names::address_of(const Frame& frame) {
  constexpr uint64_t kFirstUnused = uint64_t{1} << 62U;  // no processor has code there
  std::string key = fmt::format("{}\n{}\n{}", frame.name, frame.file, frame.line);
  if (const auto known = script_addresses_.find(key); known != script_addresses_.end()) return known->second;
  if (!admit(2 * key.size())) return 0;
  const uint64_t address = kFirstUnused + script_addresses_.size();
  frames_[address] = {frame};
  return script_addresses_[std::move(key)] = address;
}

void Names::take_location(Fields in) {
  if (asked_locations_.empty()) return;
  const Location location{in.get<uint64_t>(), in.get<uint64_t>(), in.get<uint64_t>(), in.get<uint32_t>(),
                          static_cast<uint32_t>(in.get_uint(3))};
  for (const uint64_t address : {location.name, location.function, location.file}) query_string(address);
  locations_[asked_locations_.front()] = location;
  asked_locations_.pop_front();
}

void Names::take_frame(uint32_t line, std::string_view function, std::string_view file) {
  if (frames_left_ == 0) return;
  // Without debug information, the client adds the offset in the symbol or the module, as in "read + 115".
  const size_t plus = function.rfind(" + ");
  if (plus != std::string_view::npos && function.find_first_not_of("0123456789", plus + 3) == std::string_view::npos)
    function = function.substr(0, plus);
  // The client demangles only as for C++.
  const std::string rust = symbols::rust_name_of(function);
  Frame frame{{}, keep(rust.empty() ? function : rust), line != 0 ? keep(file) : "", keep(frame_module_), line};
  frame.name = rust.empty() ? shorten_signature(std::string(frame.signature).data()) : frame.signature;
  arriving_frames_.push_back(std::move(frame));
  if (--frames_left_ == 0) frames_[frame_address_] = std::exchange(arriving_frames_, {});
}

void Names::take_answer(Item item, Fields in, std::string_view data, std::string_view text,
                        std::string_view second_text) {
  if (item == Item::source_location) return take_location(in);
  if (item == Item::stack_frame) return take_frame(in.get<uint32_t>(), text, second_text);
  const auto key = in.get<uint64_t>();
  if (item == Item::string) {
    if (const auto entry = strings_.find(key); entry != strings_.end() && !entry->second) entry->second = keep(data);
    return;
  }
  if (item == Item::frame_count) {
    const auto entry = frames_.find(key);
    if (entry == frames_.end() || !entry->second.empty()) return;
    frame_address_ = key;
    frame_module_ = file_name_of(text);
    arriving_frames_.clear();
    frames_left_ = in.get<uint8_t>();
    if (frames_left_ == 0) entry->second = unknown_frames_;
    return;
  }
  const auto entry = threads_.find(static_cast<uint32_t>(key));
  if (entry == threads_.end()) return;
  Thread& thread = entry->second;
  if (item == Item::thread_owner) thread.pid = static_cast<uint32_t>(in.get<uint64_t>());
  if (item == Item::external_name) thread.process = keep(data);
  // The client gives the id of a thread whose name it does not know, and that must not replace the kernel's name.
  if (item == Item::thread_name && data == std::to_string(key)) data = {};
  if (item == Item::thread_name || (item == Item::external_thread_name && !thread.name)) thread.name = keep(data);
}

bool Names::has_string(uint64_t address) const {
  const auto entry = strings_.find(address);
  return entry == strings_.end() || entry->second.has_value();
}

bool Names::is_met(const Need& need) const {
  switch (need.kind) {
    case Need::Kind::string: return has_string(need.key);
    case Need::Kind::frames: return !frames_.at(need.key).empty();
    case Need::Kind::thread: return thread(static_cast<uint32_t>(need.key)).name.has_value();
    case Need::Kind::thread_on_core: return thread(static_cast<uint32_t>(need.key)).process.has_value();
    default: break;
  }
  if (need.key == 0) return true;
  const std::optional<Location>& location = locations_.at(need.key);
  return location && has_string(location->name) && has_string(location->function) && has_string(location->file);
}

void Names::write_site(const Need& need) {
  if (need.kind == Need::Kind::string)
    return SiteRecord{need.site, 0, need.color, string_at(need.key), need.function, {}, need.unit}.write(sites);
  const auto entry = locations_.find(need.key);
  if (entry == locations_.end() || !entry->second)
    return SiteRecord{.id = need.site, .name = kMissingName}.write(sites);
  const Location& location = *entry->second;
  SiteRecord site{need.site,
                  location.line,
                  location.color,
                  string_at(location.name),
                  string_at(location.function),
                  string_at(location.file)};
  std::string name(site.name.empty() ? site.function : site.name);
  if (need.kind == Need::Kind::lock) {
    name += fmt::format(" ({}:{})", file_name_of(site.file), site.line);
    site.unit = "mutex";
  } else if (site.name.empty()) {
    name = std::string(shorten_signature(name.data()));
    site.unit = kFunctionUnit;
  }
  site.name = std::string_view(name).substr(0, kMaxTextBytes);
  site.write(sites);
}

void Names::settle(bool gives_up) {
  for (; !needs_.empty(); needs_.pop_front(), ++settled_) {
    const Need& need = needs_.front();
    if (!is_met(need)) {
      if (!gives_up) return;
      omissions_.warn("the program did not answer a request for a name");
    }
    if (need.site != 0) write_site(need);
  }
}

std::string_view Names::string_at(uint64_t address) const {
  if (address == 0) return {};
  const auto entry = strings_.find(address);
  return entry != strings_.end() && entry->second ? *entry->second : kMissingName;
}

std::vector<Names::Frame>& Names::frames_at(uint64_t address) {
  const auto entry = frames_.find(address);
  return entry != frames_.end() && !entry->second.empty() ? entry->second : unknown_frames_;
}

void Names::put_path(Bytes addresses, Buffer& out) {
  constexpr size_t kMostFrames = 512;
  std::vector<uint32_t> path;
  for (Fields in(addresses); !in.rest().empty() && path.size() < kMostFrames;) {
    for (Frame& frame : frames_at(in.get_uint(sizeof(uint64_t)))) {
      if (path.empty() && is_of_client(frame)) continue;
      if (frame.site == 0)
        frame.site = site_of({0, frame.line, 0, frame.name, frame.signature, frame.file, kFrameUnit});
      path.push_back(frame.site);
    }
  }
  for (size_t index = path.size(); index-- != 0;) out.put_uint(path[index]);
}

const Names::Thread& Names::thread(uint32_t id) const {
  static const Thread kUnknown;
  const auto entry = threads_.find(id);
  return entry != threads_.end() ? entry->second : kUnknown;
}

}  // namespace kymo::record::tracy
