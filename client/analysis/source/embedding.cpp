#include "client/analysis/source/embedding.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/scope_walk.hpp"
#include "client/analysis/source/source.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/sample_frames.hpp"
#include "client/symbols/native/function_code.hpp"
#include "client/symbols/native/regular_file.hpp"

namespace kymo::analysis {
namespace {

constexpr double kLeastHotShare = 0.005;
constexpr uint64_t kLargestEmbeddedFile = uint64_t{4} << 20U;
/// For all source files, and again for all machine code, as they are stored.
constexpr size_t kMostEmbeddedBytes = size_t{8} << 20U;

/// Adds up weights by key, and counts a sample once however often it has a key.
template <typename Key>
class HotKeys {
 public:
  void add(const Key& key, uint64_t sample, double share) {
    Entry& entry = entries_[key];
    if (std::exchange(entry.last_sample, sample) != sample) entry.weight += share;
  }
  /// Those with enough of the total, hottest first. It starts the counting anew.
  std::vector<Key> take(double total) {
    std::vector<Key> keys;
    for (const auto& [key, entry] : entries_) {
      if (entry.weight > 0 && entry.weight >= kLeastHotShare * total) keys.push_back(key);
    }
    std::ranges::stable_sort(keys, std::greater(), [&](const Key& key) { return entries_[key].weight; });
    entries_.clear();
    return keys;
  }

 private:
  struct Entry {
    double weight = 0;
    uint64_t last_sample = 0;
  };

  std::map<Key, Entry> entries_;
};

class Gatherer {
 public:
  Gatherer(Capture& capture, const Snapshot& snapshot, Modules& modules, const SourceOrigin& origin)
      : reader_(capture), dictionary_(capture.dictionary), snapshot_(snapshot), modules_(modules), origin_(origin) {
    for (const Attachment& each : snapshot.attachments) done_.emplace(each.name, each.address);
    // A build may precede the program in one recording, so what counts is when the last process started.
    Nanos last_start = snapshot.begin;
    for (const auto& track : snapshot.tracks) {
      if (track->kind == TrackKind::process && !snapshot.processes[track->process].is_foreign)
        last_start = std::max(last_start, track->start);
    }
    started_ = snapshot.streams[0].unix_start + std::max<Nanos>(last_start - snapshot.streams[0].start, 0);
  }

  Buffer gather() {
    for (const NameId event : sampled_events(snapshot_)) add_sampled(event);
    add_zones();
    return std::move(chunks_);
  }

 private:
  /// A module, and the start of a function in it.
  using Function = std::pair<NameId, uint64_t>;

  /// The module is 0 if there is no code to take.
  Function function_at(SiteId id) {
    const auto [entry, is_new] = functions_.try_emplace(id);
    const Site& site = dictionary_.site(id);
    if (!is_new || site.module == 0 || site.address == 0 || has_no_file(dictionary_.text(site.module)))
      return entry->second;
    Module& module = modules_.find(dictionary_.text(site.module));
    if (module.binary() != nullptr) entry->second = {site.module, bounds_around(module, site.address).start};
    return entry->second;
  }

  void add_sampled(NameId event) {
    HotKeys<Function> functions;
    HotKeys<NameId> files;
    std::map<NameId, SiteId> sites_by_file;
    uint64_t sample = 0;
    double total = 0;
    visit_samples(reader_, snapshot_, Scope::everything(snapshot_, event), {},
                  [&](std::span<const SiteId> positions, int64_t weight) {
                    ++sample;
                    total += static_cast<double>(weight);
                    for (const SiteId position : positions) {
                      functions.add(function_at(position), sample, static_cast<double>(weight));
                      const NameId file = dictionary_.site(position).file;
                      files.add(file, sample, static_cast<double>(weight));
                      sites_by_file.try_emplace(file, position);
                    }
                  });
    for (const Function& function : functions.take(total)) add_code(function);
    for (const NameId file : files.take(total)) add_source(dictionary_.site(sites_by_file[file]));
  }

  void add_zones() {
    bool has_instrumented_code = false;
    for (SiteId id = 0; dictionary_.has_site(id); ++id) {
      const Site& site = dictionary_.site(id);
      // Of the sites of samples, those of functions have no address, and those of positions no signature.
      const bool is_instrumented = site.address != 0 && site.function != 0;
      has_instrumented_code |= is_instrumented;
      if (site.module == 0 || is_instrumented) add_source(site);
    }
    if (!has_instrumented_code) return;
    const FlatTable table = *flat_table(reader_, snapshot_, Scope::everything(snapshot_), Grouping::name);
    for (const FlatRow& row : table.rows) {
      if (to_double(row.inclusive) >= kLeastHotShare * to_double(table.totals[0]))
        add_code(function_at(dictionary_.first_site_of(row.name, true)));
    }
  }

  void add(const Attachment& attachment, Bytes contents) {
    const size_t before = chunks_.size();
    attachment.write(contents, chunks_);
    bytes_[static_cast<size_t>(attachment.kind)] += chunks_.size() - before;
  }
  [[nodiscard]] bool has_room_for(Attachment::Kind kind) const {
    return bytes_[static_cast<size_t>(kind)] < kMostEmbeddedBytes && done_.size() < kMaxAttachments;
  }

  [[nodiscard]] bool may_be_read(const struct stat& file) const {
    return origin_.trust == SourceOrigin::Trust::program || (file.st_mode & S_IROTH) != 0 ||
           file.st_uid == origin_.owner;
  }

  void add_code(const Function& function) {
    const std::string& name = dictionary_.text(function.first);
    if (function.first == 0 || !has_room_for(Attachment::Kind::code) || !done_.emplace(name, function.second).second)
      return;
    Module& module = modules_.find(name);
    if (struct stat file{}; stat(module.binary()->path().c_str(), &file) == 0 && !may_be_read(file)) return;
    Result<FunctionCode> code = read_function(module, name, function.second);
    if (!code.ok()) return;
    Buffer contents;
    code->write(contents);
    add({Attachment::Kind::code, name, code->start, code->bytes.size()}, contents.written());
  }

  /// The one file that a program's DWARF has for a macro's path, which is as the compiler was given it.
  std::string compiled_file_for(const std::string& recorded) {
    if (!compiled_files_) {
      compiled_files_.emplace();
      for (const std::string& program : origin_.programs) {
        DebugInfo* debug_info = modules_.find(id_of_file(program) + " " + program).debug_info();
        for (std::string& path : debug_info != nullptr ? debug_info->compiled_files() : std::vector<std::string>())
          compiled_files_->insert(std::move(path));
      }
    }
    std::string ending = std::filesystem::path(recorded).lexically_normal();
    if (ending.starts_with('/')) return compiled_files_->contains(ending) ? ending : "";
    while (ending.starts_with("../")) ending.erase(0, 3);
    const auto matches = [ending = "/" + ending](const std::string& path) { return path.ends_with(ending); };
    return std::ranges::count_if(*compiled_files_, matches) == 1 ? *std::ranges::find_if(*compiled_files_, matches)
                                                                 : "";
  }

  /// Where the site's file may be, as far as its origin may say.
  std::vector<std::string> paths_for(const Site& site) {
    const std::string& recorded = dictionary_.text(site.file);
    const std::string& module = dictionary_.text(site.module);
    const bool is_native = site.module != 0 && !has_no_file(module);
    if (origin_.trust == SourceOrigin::Trust::program) {
      if (recorded.starts_with('/')) return {recorded};
      std::vector<std::string> paths{site.module == 0 ? compiled_file_for(recorded) : "",
                                     absolute_path_of(dictionary_, site)};
      // A Java method knows only its package's folders.
      for (const char* root : {"/", "/src/main/java/", "/src/"}) paths.push_back(origin_.folder + root + recorded);
      return paths;
    }
    if (!is_native) return {site.module == 0 ? compiled_file_for(recorded) : ""};
    const auto names_it = [&](const CodeFrame& frame) { return frame.file == recorded || frame.own_file == recorded; };
    return {std::ranges::any_of(modules_.find(module).frames_at(site.address), names_it) && recorded.starts_with('/')
                ? recorded
                : ""};
  }

  void add_source(const Site& site) {
    const std::string& recorded = dictionary_.text(site.file);
    if (site.file == 0 || site.line == 0 || !has_room_for(Attachment::Kind::source) ||
        !done_.emplace(recorded, 0).second)
      return;
    for (const std::string& path : paths_for(site)) {
      const RegularFile file(path, kLargestEmbeddedFile);
      struct stat status {};
      if (!file.is_fit() || stat(file.safe_path().c_str(), &status) != 0) continue;
      // A file that has been edited since is not what ran.
      if (!may_be_read(status) || status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec > started_) return;
      Result<std::string> contents = read_small_file(file.safe_path());
      if (contents.ok()) add({Attachment::Kind::source, recorded, 0, contents->size()}, as_bytes(*contents));
      return;
    }
  }

  Reader reader_;
  const Dictionary& dictionary_;
  const Snapshot& snapshot_;
  Modules& modules_;
  const SourceOrigin& origin_;
  Nanos started_ = 0;  // since 1970
  std::set<std::pair<std::string, uint64_t>> done_;
  std::unordered_map<SiteId, Function> functions_;
  std::optional<std::set<std::string>> compiled_files_;
  std::array<size_t, 2> bytes_{};  // by kind
  Buffer chunks_;
};

}  // namespace

Buffer gather_attachments(Capture& capture, const Snapshot& snapshot, Modules& modules, const SourceOrigin& origin) {
  if (origin.trust == SourceOrigin::Trust::none || snapshot.streams.empty()) return {};
  // A site does not say which stream has named it, so a connected program must not borrow a launched one's trust.
  SourceOrigin shared = origin;
  const auto is_connected = [](const Stream& stream) { return stream.source.pid_space != 0; };
  if (origin.trust == SourceOrigin::Trust::program && std::ranges::any_of(snapshot.streams, is_connected)) {
    shared.trust = SourceOrigin::Trust::debug_information;
    shared.owner = geteuid();
  }
  return Gatherer(capture, snapshot, modules, shared).gather();
}

}  // namespace kymo::analysis
