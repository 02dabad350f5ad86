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
    // A title without the machine, as the header shows it; and with it, which tells equal pids apart.
    const bool has_filter = !choices_.filter.source().empty();
    for (const ProcessIndex index : snapshot_.processes.indices()) {
      owners_[{index, kNoMachine}].passes =
          !has_filter ||
          choices_.filter.matches(track_title(snapshot_, source.dictionary, {DisplayKind::process, index})) ||
          choices_.filter.matches(title_of(snapshot_, index));
    }
    for (const Entry& entry : entries) {
      if (!entry.id.traits().is_header) continue;
      owner_of(entry).is_hidden = choices_.hidden.contains(entry.key);
      if (entry.id.kind == DisplayKind::machine) owner_of(entry).passes = choices_.filter.matches(entry.key.name);
    }
  }

  size_t narrow(Entries& entries) {
    Entries staying;
    staying.reserve(entries.size());
    for (Entry& entry : entries) {
      if (entry.id.traits().is_header || entry.id.kind == DisplayKind::machine_legend || stays(entry)) {
        staying.push_back(std::move(entry));
      } else if (std::ranges::count(choices_.moves, entry.key, &TrackChoices::Move::beside) != 0) {
        staying.push_back({{entry.id, entry.key, entry.process}, entry.is_foreign, entry.rank, true});
        staying.back().machine = entry.machine;
      }
    }
    std::erase_if(staying, [&](const Entry& entry) {
      if (entry.id.kind == DisplayKind::machine_legend) return !machine_owning(entry).has_tracks;
      return entry.id.traits().is_header && !owner_of(entry).has_tracks;
    });
    entries = std::move(staying);
    return left_out_;
  }

 private:
  /// What holds for all the tracks of a process, a system or a machine.
  struct Owner {
    bool is_hidden = false;
    bool passes = false;
    bool has_tracks = false;
  };

  /// The entry's process or system; for a machine's header, the machine.
  Owner& owner_of(const Entry& entry) {
    return owners_[{entry.process, entry.process.value_or(kNoProcess) == kNoProcess ? entry.machine : kNoMachine}];
  }
  Owner& machine_owning(const Entry& entry) { return owners_[{std::nullopt, entry.machine}]; }

  [[nodiscard]] bool is_wanted(const Entry& entry) const {
    return is_switched_on(snapshot_, choices_, entry.id) && !choices_.hidden.contains(entry.key) &&
           is_in_context(snapshot_, choices_.context, entry.id);
  }

  /// A thread's name stands for all of its tracks.
  [[nodiscard]] bool matches(const Entry& entry) const {
    return entry.id.kind == DisplayKind::cpu_share || choices_.filter.matches(entry.key.name) ||
           (entry.process == kNoProcess && !entry.label.empty() && choices_.filter.matches(entry.label)) ||
           (entry.role != ThreadRole::none &&
            choices_.filter.matches(printable(name_of(*snapshot_.tracks[entry.id.track_index()]))));
  }

  bool passes(const Entry& entry) {
    const Owner& process = owner_of(entry);
    const Owner& machine = machine_owning(entry);
    return !process.is_hidden && !machine.is_hidden && (process.passes || machine.passes || matches(entry)) &&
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
    owner_of(entry).has_tracks |= result;
    machine_owning(entry).has_tracks |= result;
    return result;
  }

  const ListSource& source_;
  const Snapshot& snapshot_;
  const TrackChoices& choices_;
  std::map<std::pair<std::optional<ProcessIndex>, MachineIndex>, Owner> owners_;
  size_t left_out_ = 0;
};

}  // namespace

size_t narrow_entries(const ListSource& source, Entries& entries) {
  return Narrower(source, entries).narrow(entries);
}

}  // namespace kymo::viewer
