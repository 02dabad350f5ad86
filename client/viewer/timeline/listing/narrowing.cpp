// Leaves out the tracks that are hidden, switched off, filtered out or outside the context.
#include "client/analysis/reports/summary.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/listing/entries.hpp"

namespace kymo::viewer {
namespace {

bool is_switched_on(const Snapshot& snapshot, const TrackChoices& choices, TrackId id) {
  if (id.traits().has_track) return track_traits(snapshot, id).has_values ? choices.shows_data : choices.shows_code;
  if (id.traits().is_auxiliary) return choices.shows_auxiliary;
  if (!id.traits().is_chart) return true;
  const Signal signal = snapshot.series[id.series_index()]->signal;
  return signal == Signal::digital || signal == Signal::analog ? choices.shows_auxiliary : choices.shows_data;
}

bool is_in_context(const Snapshot& snapshot, const Context& context, TrackId id) {
  if (context.kind == Context::Kind::all || !id.traits().has_track) return true;
  const Track& track = *snapshot.tracks[id.track_index()];
  if (track.traits().has_values) return true;
  if (context.kind == Context::Kind::task) return track.kind == TrackKind::task && track.name == context.task;
  if (track.kind == TrackKind::core) return track.system_id == context.core;
  const bool has_tasks = track.kind == TrackKind::task || track.kind == TrackKind::carrier;
  return track.traits().is_thread || (has_tasks && context.kind == Context::Kind::core);
}

class Narrower {
 public:
  Narrower(const ListSource& source, const Entries& entries)
      : source_(source), snapshot_(source.snapshot), choices_(source.choices) {
    for (const ProcessIndex index : snapshot_.processes.indices())
      processes_[index].passes = choices_.filter.matches(title_of(snapshot_, index));
    for (const Entry& entry : entries) {
      if (entry.id.traits().is_header) processes_[entry.process].is_hidden = choices_.hidden.contains(entry.key);
    }
  }

  size_t narrow(Entries& entries) {
    Entries staying;
    staying.reserve(entries.size());
    for (Entry& entry : entries) {
      if (entry.id.traits().is_header || stays(entry)) {
        staying.push_back(std::move(entry));
      } else if (std::ranges::count(choices_.moves, entry.key, &TrackChoices::Move::beside) != 0) {
        staying.push_back({{entry.id, entry.key, entry.process}, entry.is_foreign, entry.rank, true});
      }
    }
    std::erase_if(staying, [&](const Entry& entry) {
      return entry.id.traits().is_header && !processes_[entry.process].has_tracks;
    });
    entries = std::move(staying);
    return left_out_;
  }

 private:
  /// What holds for all of a process's tracks.
  struct OfProcess {
    bool is_hidden = false;
    bool passes = false;
    bool has_tracks = false;
  };

  [[nodiscard]] bool is_wanted(const Entry& entry) const {
    return is_switched_on(snapshot_, choices_, entry.id) && !choices_.hidden.contains(entry.key) &&
           is_in_context(snapshot_, choices_.context, entry.id);
  }

  /// A thread's name stands for all of its tracks.
  [[nodiscard]] bool matches(const Entry& entry) const {
    return entry.id.kind == DisplayKind::cpu_share || choices_.filter.matches(entry.key.name) ||
           (entry.role != ThreadRole::none &&
            choices_.filter.matches(printable(name_of(*snapshot_.tracks[entry.id.track_index()]))));
  }

  bool passes(const Entry& entry) {
    const OfProcess& process = processes_[entry.process];
    return !process.is_hidden && (process.passes || matches(entry)) &&
           (!source_.is_active || source_.is_active(entry.id));
  }

  /// Waiters on a condition or a thread say little, so those locks start folded. Other locks show their holders, unless
  /// those are many: each thread has its own waits too.
  void fold_members(Entry& head) const {
    constexpr size_t kMostHolders = 6;
    const Track& track = *snapshot_.tracks[head.id.track_index()];
    const std::string& kind = source_.dictionary.text(track.unit);
    head.shown_while_folded = track.traits().has_overlap_rows ? kFoldedRows - 1 : 0;
    head.members = head.under.size() > head.shown_while_folded ? static_cast<uint32_t>(head.under.size()) : 0;
    if (track.kind == TrackKind::lock && kind != "condition" && kind != "thread") {
      head.decide_folding(
          choices_, head.under.size() > kMostHolders && choices_.filter.source().empty() && !head.holds_kept(choices_));
    } else {
      head.is_folded = !choices_.toggled.contains(head.key);
    }
    if (track.kind == TrackKind::lock) sort_entries(TrackOrder::name, head.under);
  }

  /// A head also stays for the sake of its members, whose rows do not repeat its name.
  bool stays(Entry& entry) {
    if (!entry.under.empty()) fold_members(entry);
    if (is_wanted(entry) && choices_.is_kept(entry.key)) return true;
    const bool shows_members = entry.shown() != 0;
    const size_t dropped =
        std::erase_if(entry.under, [&](const Entry& member) { return !is_wanted(member) || !passes(member); });
    const bool result = is_wanted(entry) && (passes(entry) || (shows_members && !entry.under.empty()));
    left_out_ += (shows_members ? dropped : 0) + (result ? 0 : 1);
    processes_[entry.process].has_tracks |= result;
    return result;
  }

  const ListSource& source_;
  const Snapshot& snapshot_;
  const TrackChoices& choices_;
  std::map<std::optional<ProcessIndex>, OfProcess> processes_;
  size_t left_out_ = 0;
};

}  // namespace

size_t narrow_entries(const ListSource& source, Entries& entries) {
  return Narrower(source, entries).narrow(entries);
}

}  // namespace kymo::viewer
