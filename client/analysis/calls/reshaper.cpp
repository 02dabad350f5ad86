#include "client/analysis/calls/reshaper.hpp"

#include "client/analysis/calls/group_titles.hpp"
#include "client/analysis/waits/idle_threads.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

/// Where a row of one table goes in the next.
struct RowMove {
  uint32_t row = 0;        // gets the row's self values; with 0 they are dropped
  uint32_t base = 0;       // the row's callees go under this one
  bool is_call = false;    // the row's zones still count as calls
  bool drops_all = false;  // so are the callees
};

/// Says where a row goes, given where its parent went. It adds the rows that it needs to `out`.
using PlaceRow = std::function<RowMove(LabelId label, const RowMove& parent, PathTable& out)>;

RowMove as_call_under(uint32_t parent, LabelId label, PathTable& out) {
  const uint32_t row = out.child(parent, label);
  return {row, row, true};
}

/// In a table of samples, a row's count is its own samples, and so moves like a self value.
PathTable with_rows_moved(const PathTable& table, bool is_sampled, const PlaceRow& place) {
  PathTable out;
  std::vector<RowMove> moves(table.rows.size());
  for (size_t index = 1; index < moves.size(); ++index)
    moves[index] = place(table.rows[index].label, moves[table.rows[index].parent], out);

  const std::vector<int64_t> self = table.self_times();
  const std::vector<int64_t> self_unknown = self_unknown_times(table);
  std::vector<int64_t> times(out.rows.size());
  std::vector<int64_t> unknown(out.rows.size());
  for (size_t index = 1; index < moves.size(); ++index) {
    const uint32_t row = moves[index].row;
    if (row == 0) continue;
    add_to(times[row], self[index]);
    add_to(unknown[row], self_unknown[index]);
    if (moves[index].is_call || is_sampled) out.rows[row].merge(table.rows[index]);
  }
  times = with_callees(out, std::move(times));
  unknown = with_callees(out, std::move(unknown));
  for (size_t row = 1; row < out.rows.size(); ++row) {
    out.rows[row].inclusive = times[row];
    out.rows[row].unknown = unknown[row];
  }
  for (const PathAmount& amount : table.amounts) {
    if (moves[amount.path].row != 0) out.add_amount(moves[amount.path].row, amount.metric, amount.value);
  }
  return out;
}

/// Rows keep their labels through all steps. A frame's name follows from its label and the number of steps taken.
class Reshaper {
 public:
  Reshaper(const Dictionary& dictionary, const Reshaping& reshaping, bool is_sampled)
      : dictionary_(dictionary), reshaping_(reshaping), is_sampled_(is_sampled) {}

  PathTable apply(PathTable table) {
    for (uint32_t step = 0; step < reshaping_.steps.size(); ++step) {
      table = with_rows_moved(table, is_sampled_, [&](LabelId label, const RowMove& parent, PathTable& out) {
        return place(step, label, parent, out);
      });
    }
    return table;
  }

  /// For a table that all steps have been applied to.
  std::vector<NameId> names_of(const PathTable& table) {
    const bool renames = std::ranges::any_of(reshaping_.steps, &ReshapeStep::renames);
    std::vector<NameId> names;
    names.reserve(table.rows.size());
    for (const PathRow& row : table.rows) {
      names.push_back(renames ? naming_after(static_cast<uint32_t>(reshaping_.steps.size()), row.label).name
                              : dictionary_.label(row.label).name);
    }
    return names;
  }

 private:
  using Kind = ReshapeStep::Kind;

  struct Naming {
    NameId name = 0;
    bool is_library = false;  // later steps do not rename it
    bool is_new = false;      // the last step gave it the name
  };

  RowMove place(uint32_t step_index, LabelId label, const RowMove& parent, PathTable& out) {
    const ReshapeStep& step = reshaping_.steps[step_index];
    const Naming own = naming_after(step_index + 1, label);
    const auto has_own_name = [&](uint32_t row) {
      return naming_after(step_index + 1, out.rows[row].label).name == own.name;
    };
    switch (step.kind) {
      case Kind::merge:
        if (own.name != step.name) break;
        return parent.base != 0 ? RowMove{parent.base, parent.base} : RowMove{out.child(0, label), 0, true};
      case Kind::focus:
        if (own.name == step.name || parent.base != 0) break;
        return {};
      case Kind::drop:
        if (own.name != step.name && !parent.drops_all) break;
        return {.drops_all = true};
      case Kind::fold_recursion:
        if (own.name != step.name && step.name != kNoName) break;
        for (uint32_t row = parent.base; row != 0; row = out.rows[row].parent) {
          if (has_own_name(row)) return {row, row, true};
        }
        break;
      case Kind::group_by_site: break;
      case Kind::fold_library:
      case Kind::group_by_file:
      case Kind::group_by_module:
        if (own.is_new && parent.base != 0 && has_own_name(parent.base)) return {parent.base, parent.base};
    }
    return as_call_under(parent.base, label, out);
  }

  Naming naming_after(uint32_t steps, LabelId label) {
    if (steps == 0) return {dictionary_.label(label).name};
    if (const uint32_t number = naming_numbers_.find(steps, label); number != 0) return namings_[number - 1];
    const ReshapeStep& step = reshaping_.steps[steps - 1];
    Naming naming = naming_after(steps - 1, label);
    const std::string title = step.renames() && !naming.is_library ? title_for(step, label) : "";
    naming.is_new = !title.empty();
    if (naming.is_new) {
      naming.name = reshaping_.dictionary->add_name(title);
      naming.is_library = step.kind == Kind::fold_library;
    }
    namings_.push_back(naming);
    naming_numbers_(steps, label) = static_cast<uint32_t>(namings_.size());
    return naming;
  }

  std::string title_for(const ReshapeStep& step, LabelId label) {
    const Site& site = dictionary_.site_of_label(label);
    if (step.kind == Kind::fold_library) {
      const std::string& library = dictionary_.text(step.name);
      return is_in_library(dictionary_, site, library) ? title_of_library(library) : "";
    }
    if (!titles_) titles_.emplace(dictionary_);
    return step.kind == Kind::group_by_site   ? titles_->of_site(label)
           : step.kind == Kind::group_by_file ? titles_->of_file(site)
                                              : titles_->of_module(site);
  }

  const Dictionary& dictionary_;
  const Reshaping& reshaping_;
  bool is_sampled_;
  std::optional<GroupTitles> titles_;
  std::vector<Naming> namings_;
  PairMap naming_numbers_;  // by the number of steps and the label: an index into `namings_`, plus 1
};

/// The zone's label, after those of its callers. Empty if the callers cannot be found.
std::vector<LabelId> labels_down_to(Reader& reader, const Track& track, const FoundZone& zone) {
  // A zone of length 0 may lie at the very end of its caller.
  for (const Nanos time : {zone.begin, zone.begin - 1}) {
    const Stack stack = stack_at(reader, track, time, UINT32_MAX);
    if (stack.zones.size() < zone.depth) continue;
    std::vector<LabelId> labels;
    labels.reserve(zone.depth + 1);
    for (const FoundZone& caller : std::span(stack.zones).first(zone.depth)) labels.push_back(caller.label);
    labels.push_back(zone.label);
    return labels;
  }
  return {};
}

}  // namespace

bool visit_reshaped_paths(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                          const VisitNamedPaths& visit) {
  Reshaper reshaper(reader.dictionary(), scope.reshaping, scope.event != 0);
  if (scope.reshaping.steps.empty()) {
    return visit_paths(reader, snapshot, scope, on_progress, [&](TrackIndex track_index, const PathTable& table) {
      visit(track_index, table, reshaper.names_of(table));
    });
  }
  // Idle threads are folded last, so that the steps see their stacks. A focus asks for a function wherever it is.
  Scope unfolded = scope;
  if (scope.reshaping.has(ReshapeStep::Kind::focus)) unfolded.idle_label = kNoLabel;
  const std::optional<std::set<TrackIndex>> idle = idle_tracks(reader, snapshot, unfolded, part_of(on_progress, 0, 0));
  if (!idle) return false;
  unfolded.idle_label = kNoLabel;
  const auto into_idle_row = [&](LabelId, const RowMove&, PathTable& out) {
    return as_call_under(0, scope.idle_label, out);
  };
  return visit_paths(reader, snapshot, unfolded, on_progress, [&](TrackIndex track_index, const PathTable& table) {
    PathTable reshaped = reshaper.apply(table);
    if (idle->contains(track_index)) reshaped = with_rows_moved(reshaped, true, into_idle_row);
    visit(track_index, reshaped, reshaper.names_of(reshaped));
  });
}

std::vector<NameId> path_of_zone(Reader& reader, const Track& track, const FoundZone& zone, const Scope& scope) {
  const Dictionary& dictionary = reader.dictionary();
  if (scope.call && (zone.begin < scope.call->begin || (zone.end > scope.call->end && !scope.call->unfinished)))
    return {};
  // One stack with a time of 1, which shows where the steps take it.
  PathTable table;
  uint32_t row = 0;
  uint32_t depth = 0;
  for (const LabelId label : labels_down_to(reader, track, zone)) {
    const bool is_root =
        scope.call ? depth++ == scope.call->depth : !scope.function || dictionary.label(label).name == *scope.function;
    if (row == 0 && !is_root) continue;
    row = table.child(row, label);
    table.rows[row].inclusive = 1;
  }
  Reshaper reshaper(dictionary, scope.reshaping, false);
  table = reshaper.apply(std::move(table));
  const std::vector<NameId> names = reshaper.names_of(table);
  std::vector<NameId> path;
  for (size_t index = 1; index < names.size(); ++index) {
    if (table.rows[index].inclusive != 0) path.push_back(names[index]);
  }
  return path;
}

std::string step_title(const ReshapeStep& step, const Dictionary& dictionary) {
  using enum ReshapeStep::Kind;
  const std::string name = printable(dictionary.text(step.name));
  switch (step.kind) {
    case merge: return "Merged: " + name;
    case fold_recursion: return step.name != kNoName ? "Recursion folded: " + name : "All recursion folded";
    case fold_library: return "Folded: " + name;
    case focus: return "Focus: " + name;
    case drop: return "Without: " + name;
    case group_by_site: return "By source site";
    case group_by_file: return "By file";
    default: return "By module";
  }
}

}  // namespace kymo::analysis
