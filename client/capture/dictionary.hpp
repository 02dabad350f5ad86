#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/buffer.hpp"
#include "common/records.hpp"

namespace kymo {

using NameId = uint32_t;
using SiteId = uint32_t;
using LabelId = uint32_t;

constexpr LabelId kNoLabel = 0;

struct Name {
  std::string text;
  uint32_t hash = 0;  // the same in every run; colours follow from it
};

struct Site {
  NameId name = 0;
  uint32_t line = 0;
  uint32_t color = 0;
  NameId function = 0;
  NameId file = 0;
  NameId unit = 0;
  NameId module = 0;  // as observation.hpp has it, for a place in machine code
  uint64_t address = 0;

  bool operator==(const Site&) const = default;
};

/// How a zone appears: its site, with the name and colour that it got at run time.
struct Label {
  SiteId site = 0;
  NameId name = 0;
  uint32_t color = 0;

  bool operator==(const Label&) const = default;
};

/// A list that one thread at a time grows, while others read it without a lock. An unknown index reads as the first.
template <typename T>
class StableList {
 public:
  static constexpr uint32_t kPageSize = 2048;
  static constexpr uint32_t kCapacity = kPageSize * 2048;

  uint32_t push(T value) {
    const uint32_t index = size();
    if (index % kPageSize == 0) pages_[index / kPageSize] = std::make_unique<T[]>(kPageSize);
    pages_[index / kPageSize][index % kPageSize] = std::move(value);
    size_.store(index + 1, std::memory_order_release);
    return index;
  }

  const T& operator[](uint32_t index) const {
    return index < size() ? pages_[index / kPageSize][index % kPageSize] : pages_[0][0];
  }
  [[nodiscard]] uint32_t size() const { return size_.load(std::memory_order_acquire); }

 private:
  std::array<std::unique_ptr<T[]>, kCapacity / kPageSize> pages_;
  std::atomic<uint32_t> size_ = 0;
};

/// The names, sites and labels of a capture. Entries never change or move. Any thread may call anything.
/// A name is cut to kMaxTextBytes.
class Dictionary {
 public:
  /// Run-time names beyond these limits share one name, which says so.
  static constexpr uint32_t kMaxRunTimeNames = 1U << 18U;
  static constexpr size_t kMaxRunTimeNameBytes = size_t{32} << 20U;

  Dictionary();

  [[nodiscard]] const Name& name(NameId id) const { return names_[id]; }
  [[nodiscard]] const Site& site(SiteId id) const { return sites_[id]; }
  [[nodiscard]] const Label& label(LabelId id) const { return labels_[id]; }
  [[nodiscard]] uint32_t label_count() const { return labels_.size(); }
  [[nodiscard]] const std::string& text(NameId id) const { return names_[id].text; }
  [[nodiscard]] bool is_overflow(LabelId id) const { return label(id).name == overflow_name_; }

  /// The colour of the first site of that name that has one, or 0.
  uint32_t site_color(NameId name);

  /// The site of the first label with that name, or 0. With `needs_module`, macros' sites are passed over.
  [[nodiscard]] SiteId first_site_of(NameId name, bool needs_module = false) const;
  std::optional<NameId> find_name(std::string_view text) const;

  NameId add_name(std::string_view text);
  /// The site of a metric that no stream has one for.
  SiteId metric(std::string_view name, std::string_view unit);
  /// Returns false if there is no room for it.
  bool add_site(uint32_t stream, const SiteRecord& record);

  /// The label of a stream's site.
  LabelId label_of(uint32_t stream, uint32_t site);
  LabelId label_of(uint32_t stream, const StackRecord& record);
  LabelId with_name(LabelId base, std::string_view name);
  LabelId with_color(LabelId base, uint32_t color);

  void write(Buffer& out);
  /// Only for a new dictionary.
  [[nodiscard]] bool read(ByteReader& in);
  /// The same for the sites whose ids are far from the others', which a manifest has at its end.
  void write_strays(Buffer& out);
  void read_strays(ByteReader& in);

 private:
  struct Hash {
    size_t operator()(const Site& site) const;
    size_t operator()(const Label& label) const;
  };

  NameId intern(std::string_view text);
  SiteId intern(const Site& site);
  LabelId intern(const Label& label, LabelId if_full);

  StableList<Name> names_;
  StableList<Site> sites_;
  StableList<Label> labels_;

  mutable std::mutex mutex_;
  std::unordered_map<std::string_view, NameId> name_ids_;
  std::unordered_map<Site, SiteId, Hash> site_ids_;
  std::unordered_map<Label, LabelId, Hash> label_ids_;
  std::unordered_map<NameId, uint32_t> site_colors_;
  std::vector<std::vector<LabelId>> stream_sites_;                // for each stream its own, and then the derived ones
  std::map<std::pair<uint32_t, uint32_t>, LabelId> stray_sites_;  // by stream and id; a table would be mostly holes
  uint32_t run_time_names_ = 0;
  size_t run_time_name_bytes_ = 0;
  NameId overflow_name_ = 0;
  LabelId unknown_label_ = 0;
};

}  // namespace kymo
