// Interns the names, sites and labels of a capture, so that the index can refer to them by number.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "client/capture/model/function_identity.hpp"
#include "client/capture/model/stable_list.hpp"
#include "client/capture/model/stream_clocks.hpp"
#include "common/base/buffer.hpp"
#include "common/format/chart_style.hpp"
#include "common/format/records.hpp"

namespace kymo::capture {

using NameId = uint32_t;
using SiteId = uint32_t;
using LabelId = uint32_t;

constexpr LabelId kNoLabel = 0;
/// Differs from every name, also from the empty name 0, and reads as that.
constexpr NameId kNoName = UINT32_MAX;

struct Name {
  std::string text;
  uint32_t hash = 0;                // the same in every run; colours follow from it
  RunState state = RunState::none;  // the state that a zone of this name stands for in a schedule
  uint32_t core = kNoCore;          // the core that a zone of this name stands for under a running state
};

struct Site {
  NameId name = 0;
  uint32_t line = 0;
  uint32_t color = 0;
  NameId function = 0;
  NameId file = 0;
  NameId unit = 0;
  NameId module = 0;  // for a site in machine code; in the form that observation.hpp describes
  uint64_t address = 0;
  // What a derived site refers to.
  std::optional<uint32_t> core;  // of a zone under a running state, or of one core's chart
  /// In a core's track, the thread's schedule; for a task's run, the thread that ran it. It may be out of range.
  std::optional<TrackIndex> track;

  bool operator==(const Site&) const = default;
};

/// The category of an imported zone, or 0. The format stores it as the function of a site that has no place.
inline NameId category_of(const Site& site) {
  return site.file == 0 && site.module == 0 && site.unit == 0 ? site.function : 0;
}

/// How a zone appears: its site, with the name and colour that it got at run time. For a site that is named after a
/// function, `name` is the shown name, which tells the function apart from others with the same recorded name.
struct Label {
  SiteId site = 0;
  NameId name = 0;
  uint32_t color = 0;

  bool operator==(const Label&) const = default;
};

/// The names, sites and labels of a capture. Thread-safe. Names are truncated to kMaxTextBytes.
///
/// Entries never move, and only one thing about them changes: when a second function of a name arrives, the first
/// function's labels get a longer name (see function_names.hpp). Their old name is then outdated in the index's tables,
/// and a reader rebuilds the tables that have it. So renaming works on a live capture, and the index is never
/// rewritten.
class Dictionary {
 public:
  /// Run-time names beyond these limits share the name "(too many names)".
  static constexpr uint32_t kMaxRunTimeNames = 1U << 18U;
  static constexpr size_t kMaxRunTimeNameBytes = size_t{32} << 20U;

  Dictionary();

  // An id that comes from a file must be checked with these before it is used.
  [[nodiscard]] bool has_name(NameId id) const { return id < names_.size(); }
  [[nodiscard]] bool has_site(SiteId id) const { return id < sites_.size(); }
  [[nodiscard]] bool has_label(LabelId id) const { return id < labels_.size(); }

  [[nodiscard]] const Name& name(NameId id) const { return names_[id != kNoName ? id : 0]; }
  [[nodiscard]] const Site& site(SiteId id) const { return sites_[id]; }
  [[nodiscard]] Label label(LabelId id) const { return labels_[id].shown(); }
  [[nodiscard]] uint32_t label_count() const { return labels_.size(); }
  [[nodiscard]] const std::string& text(NameId id) const { return name(id).text; }
  [[nodiscard]] const Site& site_of_label(LabelId id) const { return site(label(id).site); }
  [[nodiscard]] RunState state_of(LabelId id) const { return name(label(id).name).state; }
  [[nodiscard]] bool is_overflow(LabelId id) const { return label(id).name == overflow_name_; }

  /// The colour of the first site of that name that has one, or 0.
  [[nodiscard]] uint32_t site_color(NameId name) const;
  /// The style of the first site of that name that has one, or else filled steps.
  [[nodiscard]] ChartStyle chart_style(NameId name) const;
  /// Whether the name is that of kernel code, and of no code in another module.
  [[nodiscard]] bool is_kernel_name(NameId name) const;

  /// The site of the first label with that name, or 0. With `needs_module`, macros' sites are skipped.
  [[nodiscard]] SiteId first_site_of(NameId name, bool needs_module = false) const;
  std::optional<NameId> find_name(std::string_view text) const;
  /// The label that has the site's own name and colour, or kNoLabel.
  [[nodiscard]] LabelId find_label(SiteId id) const;

  /// None unless the site is named after a function.
  [[nodiscard]] std::optional<FunctionSite> function_of(const Site& site) const;
  /// Whether the label has the name of its site's function, and not one that the user chose.
  [[nodiscard]] bool is_named_after_function(LabelId id) const;
  /// The name that the site's zones are shown by, unless they are named at run time.
  [[nodiscard]] NameId shown_name(const Site& site) const;
  /// Brings all shown names up to date with the sites that have been added.
  void name_functions();
  /// Grows whenever a name becomes outdated.
  [[nodiscard]] uint32_t renamings() const { return renamings_; }
  /// Whether a table by name may count zones under this name that are now shown by another.
  [[nodiscard]] bool is_outdated(NameId name) const;

  NameId add_name(std::string_view text);
  /// Finds or adds the site of a metric for which the streams have no site.
  SiteId metric(std::string_view name, std::string_view unit);
  /// Adds a stream's site. Returns false if the dictionary is full.
  bool add_site(uint32_t stream, const SiteRecord& record);

  /// The label of a stream's site.
  LabelId label_of(uint32_t stream, uint32_t site);
  LabelId label_of(uint32_t stream, const StackRecord& record);
  LabelId with_name(LabelId base, std::string_view name);
  LabelId with_color(LabelId base, uint32_t color);

  void write(Buffer& out);
  /// Reads what `write` wrote. The dictionary must be newly constructed.
  [[nodiscard]] bool read(ByteReader& in);
  /// Write and read the dictionary's part at the end of a manifest: the sites whose ids are far from the others', and
  /// the shown names.
  void write_sparse_sites(Buffer& out);
  void read_sparse_sites(ByteReader& in);

  /// As the dictionary translates a stream's sites into the capture's labels, this translates its times.
  StreamClocks clocks;

 private:
  struct Hash {
    size_t operator()(const Site& site) const;
    size_t operator()(const Label& label) const;
  };

  struct StoredLabel {
    Label recorded;
    mutable NameId shown_name = 0;  // read without the lock

    [[nodiscard]] Label shown() const {
      return {recorded.site, __atomic_load_n(&shown_name, __ATOMIC_ACQUIRE), recorded.color};
    }
    void show(NameId name) const { __atomic_store_n(&shown_name, name, __ATOMIC_RELEASE); }
  };
  /// A site that is named after a function.
  struct NamedSite {
    NameId shown = 0;
    std::vector<LabelId> labels;
    bool may_be_indexed = false;  // whether the index may have tables that use `shown`
  };
  /// The sites of all functions of one recorded name.
  struct NameGroup {
    std::vector<SiteId> sites;
    size_t named = 0;     // how many sites there were when they were last named
    size_t deferred = 0;  // how many sites there were when naming was last deferred
  };

  // In dictionary_functions.cpp. The caller holds the lock.
  void add_function_label(LabelId id);
  void name_new_functions();
  void name_group(NameGroup& group);
  void show_as(SiteId id, NameId name);
  void write_shown_names(Buffer& out);
  void read_shown_names(ByteReader& in);

  void note_module(NameId name, NameId module);
  NameId intern(std::string_view text);
  SiteId intern(const Site& site);
  /// Moves the core or track that the format stores as a derived site's line into its own field.
  [[nodiscard]] Site translated(Site stored) const;
  LabelId intern(const Label& label, LabelId if_full);

  StableList<Name> names_;
  StableList<Site> sites_;
  StableList<StoredLabel> labels_;

  mutable std::mutex mutex_;
  std::unordered_map<std::string_view, NameId> name_ids_;
  std::unordered_map<Site, SiteId, Hash> site_ids_;
  std::unordered_map<Label, LabelId, Hash> label_ids_;
  std::unordered_map<NameId, uint32_t> site_colors_;
  std::unordered_map<NameId, ChartStyle> chart_styles_;
  std::unordered_map<NameId, bool> is_only_in_kernel_;  // for the names of machine code
  std::vector<std::vector<LabelId>> stream_sites_;  // two tables for each stream: its own sites, then its derived sites
  std::map<std::pair<uint32_t, uint32_t>, LabelId> sparse_sites_;  // by stream and id; a table would be mostly holes
  uint32_t run_time_names_ = 0;
  size_t run_time_name_bytes_ = 0;
  NameId overflow_name_ = 0;
  LabelId unknown_label_ = 0;

  std::unordered_map<SiteId, NamedSite> function_sites_;
  std::unordered_map<NameId, NameGroup> name_groups_;
  std::set<NameId> changed_groups_;   // keys of `name_groups_` to name before their new sites are used
  std::set<NameId> deferred_groups_;  // keys of `name_groups_` that wait for `name_functions`
  std::set<NameId> outdated_names_;
  std::atomic<uint32_t> renamings_ = 0;
  size_t name_group_bytes_ = 0;
};

}  // namespace kymo::capture
