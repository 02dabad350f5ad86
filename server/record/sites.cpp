#include "server/record/sites.hpp"

#include <algorithm>

#include "common/format/signature.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/signals.hpp"

namespace kymo::server {
namespace {

constexpr uint32_t kOverflowSite = 1;

std::string_view bounded(const char* text) {
  return text != nullptr ? std::string_view(text, strnlen(text, kMaxTextBytes)) : std::string_view();
}

/// Where the scope starts that ends just before `end`: a name, perhaps with template arguments. `end` if it has no
/// name.
size_t start_of_scope(std::string_view text, size_t end) {
  size_t start = end;
  for (int depth = 0; start != 0 && (depth != 0 || text[start - 1] == '>'); --start) {
    depth += (text[start - 1] == '>' ? 1 : 0) - (text[start - 1] == '<' ? 1 : 0);
  }
  const size_t arguments = start;
  constexpr std::string_view kNotInNames = " :*&(){}<>,";
  while (start != 0 && kNotInNames.find(text[start - 1]) == std::string_view::npos) --start;
  return start != arguments ? start : end;
}

/// The site's name, qualified with its class if it is a function's. Without the class, every `update` in a program
/// would be one row.
std::string_view name_of(const kymo_site& site) {
  const std::string_view name = bounded(site.name);
  const std::string_view signature = bounded(site.function);
  if ((site.flags & KYMO_SITE_QUALIFY) == 0 || name.empty()) return name;
  for (size_t at = signature.find(name, 2); at != std::string_view::npos; at = signature.find(name, at + 1)) {
    const size_t end = at + name.size();
    if (end == signature.size() || signature[end] != '(' || signature[at - 1] != ':') continue;
    const size_t start = start_of_scope(signature, at - 2);
    return start != at - 2 ? std::string_view(&signature[start], end - start) : name;
  }
  return name == "operator()" ? signature : name;  // gcc's signature of a lambda says where it is
}

}  // namespace

Sites::Sites(Arena& arena, Bytes inherited) : arena_(arena) {
  if (inherited.empty()) add_locked({.name = "(too many sites)"});
  for (ByteReader in(inherited); !in.done();) add_locked(SiteRecord::read(in));
}

uint32_t Sites::add(kymo_site& site) {
  const SignalGuard signal_guard;
  const Lock lock(mutex_);
  if (const uint32_t raced = __atomic_load_n(&site.id, __ATOMIC_RELAXED); raced != 0) return raced;

  const std::string_view unit = (site.flags & KYMO_SITE_QUALIFY) != 0 ? kFunctionUnit : bounded(site.unit);
  const uint32_t id =
      add_locked({0, site.line, site.color, name_of(site), bounded(site.function), bounded(site.file), unit});
  __atomic_store_n(&site.id, id, __ATOMIC_RELEASE);
  return id;
}

uint32_t Sites::add(const SiteRecord& record) {
  const Lock lock(mutex_);
  return add_locked(record);
}

uint32_t Sites::add_locked(SiteRecord record) {
  record.id = arena_.site_count.load(std::memory_order_relaxed) + 1;
  const uint32_t used = arena_.site_bytes.load(std::memory_order_relaxed);
  constexpr size_t kMostNumbers = 16;  // with the sizes of its texts
  const size_t bound = std::min(kMostNumbers * kMaxVarintBytes + record.name.size() + record.function.size() +
                                    record.file.size() + record.unit.size() + record.module.size(),
                                kSiteBytes - used);
  const bool has_room =
      record.id < kMaxSites && arena_.map_until(Arena::Part::sites, arena_.sites.data() + used + bound);
  ByteWriter out(MutableBytes(arena_.sites).subspan(used, has_room ? bound : 0));
  record.write(out);
  if (!out.ok()) {
    if (!std::exchange(full_, true))
      warn("the table of sites is full, or out of memory; those from '%.*s' on are named (too many sites)",
           static_cast<int>(std::min<size_t>(record.name.size(), 60)), record.name.data());
    return kOverflowSite << 8U;
  }
  arena_.site_count.store(record.id, std::memory_order_relaxed);
  arena_.site_bytes.store(used + static_cast<uint32_t>(out.size()), std::memory_order_release);
  return record.id << 8U;
}

Bytes Sites::records(size_t position, size_t most_bytes) const {
  const Bytes rest = Bytes(arena_.sites).first(arena_.site_bytes.load(std::memory_order_acquire)).subspan(position);
  if (rest.size() <= most_bytes) return rest;
  ByteReader in(rest);
  while (rest.size() - in.rest().size() < most_bytes) SiteRecord::read(in);
  return rest.first(rest.size() - in.rest().size());
}

std::string_view Sites::name(uint32_t site) {
  const Lock lock(mutex_);
  const Bytes all = all_records();
  while (offsets_.size() < site && indexed_bytes_ < all.size() && offsets_.push(indexed_bytes_)) {
    ByteReader in(all.subspan(indexed_bytes_));
    SiteRecord::read(in);
    indexed_bytes_ = static_cast<uint32_t>(all.size() - in.rest().size());
  }
  if (site == 0 || site > offsets_.size()) return {};
  ByteReader in(all.subspan(offsets_[site - 1]));
  return SiteRecord::read(in).name;
}

}  // namespace kymo::server
