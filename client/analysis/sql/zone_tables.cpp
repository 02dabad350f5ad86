// The tables whose rows are the zones of some tracks, and the table of their attributes.
#include "client/analysis/scan/zone_scan.hpp"
#include "client/analysis/sql/schema.hpp"

namespace kymo::analysis {
namespace {

using Role = SqlColumn::Role;

/// Which zones a table has.
struct ZoneChoice {
  enum class Relatives { none, ancestors, stack, descendants, overlapping };

  bool (*has_track)(const Track&, TrackIndex);
  Relatives relatives = Relatives::none;
  bool has_only_outermost = false;
};

class ZoneRowCursor : public RowCursor {
 public:
  ZoneRowCursor(SqlSource& of, ZoneChoice choice)
      : RowCursor(of), choice_(choice), tracks_(of.tracks_where(choice.has_track)), scan_(of.context) {}

  void start(const Constraints& constraints) override {
    using enum ZoneChoice::Relatives;
    wanted = constraints;
    is_scanning_ = false;
    held_ = {};
    name_.reset();
    if (wanted.name && !(name_ = source.context.dictionary().find_name(*wanted.name))) return;
    if (choice_.relatives == overlapping) {
      wanted.start.most = std::min(wanted.start.most, wanted.arguments[1]);
      wanted.end.least = std::max(wanted.end.least, wanted.arguments[0]);
    }
    const bool is_relative = choice_.relatives != none && choice_.relatives != overlapping;
    const std::optional<int64_t> id = is_relative ? wanted.arguments[0] : wanted.id ? wanted.id : wanted.parent;
    if (id) {
      held_ = source.context.zone_with_id(*id);
      if (held_.zone && !std::ranges::binary_search(tracks_, held_.leaf->track)) held_ = {};
      if (choice_.relatives == ancestors && held_.zone) held_.zone = held_.zone.parent();
      if (!held_.zone || (choice_.relatives != descendants && (is_relative || wanted.id))) return;
    }
    start_scan();
  }

  bool next() override {
    if (!is_scanning_) {
      const bool goes_up =
          choice_.relatives == ZoneChoice::Relatives::ancestors || choice_.relatives == ZoneChoice::Relatives::stack;
      zone = std::exchange(held_.zone, held_.zone && goes_up ? held_.zone.parent() : ScannedZone());
      return zone && (goes_up || (source.context.has(zone) && fits()));
    }
    while (scan_.next()) {
      zone = scan_.zone;
      if (fits() && (!held_.zone || is_under_held())) return true;
    }
    return false;
  }

  int64_t row_id() override { return zone.id(); }

  [[nodiscard]] const Track& track() const { return source.context.track(zone.zones->track); }
  [[nodiscard]] Label label() const { return source.context.dictionary().label(zone.part().label); }
  [[nodiscard]] const Site& site() const { return source.context.dictionary().site(label().site); }
  [[nodiscard]] std::string_view name() const { return source.context.dictionary().text(label().name); }

  ScannedZone zone;
  Constraints wanted;

 private:
  void start_scan() {
    is_scanning_ = true;
    // A zone that ends by some time has begun by then, and one that begins after some time ends after it.
    Range range{source.moment(std::max(wanted.start.least, wanted.end.least)),
                source.moment(std::min(wanted.start.most, wanted.end.most))};
    chosen_.clear();
    if (held_.zone) {
      range = {held_.zone.whole().begin, held_.zone.whole().end};
      chosen_.push_back(held_.leaf->track);
    } else {
      std::ranges::copy_if(tracks_, std::back_inserter(chosen_),
                           [&](TrackIndex each) { return source.fits(each, wanted); });
    }
    ScanRequest request{chosen_, range};
    const uint64_t key_bit = wanted.key && *wanted.key != kCategoryKey ? NodeRef::key_bit(*wanted.key) : 0;
    if (name_ || key_bit != 0 || wanted.duration != Bounds{}) {
      request.wants_node = [this, key_bit](const NodeRef& ref, const ZoneNode& node) {
        const auto may_fit = [&](const NameRow& row) {
          const bool has_length =
              row.finished != 0 && row.max >= wanted.duration.least && row.min <= wanted.duration.most;
          return name_.value_or(row.name) == row.name && (wanted.duration == Bounds{} || has_length);
        };
        return (ref.details & key_bit) == key_bit && (!node.has_table || std::ranges::any_of(node.table, may_fit));
      };
    }
    scan_.start(std::move(request));
  }

  /// Leaves out cheaply what SQLite would.
  [[nodiscard]] bool fits() const {
    if ((choice_.has_only_outermost && zone.at.depth != 0) || (name_ && label().name != *name_)) return false;
    const FoundZone whole = zone.whole();
    const Nanos origin = source.context.snapshot.begin;
    if (choice_.relatives == ZoneChoice::Relatives::overlapping &&
        !Range{wanted.arguments[0], wanted.arguments[1]}.overlaps(whole.begin - origin, whole.end - origin))
      return false;
    return wanted.start.contains(whole.begin - origin) && wanted.duration.contains(whole.end - whole.begin);
  }

  [[nodiscard]] bool is_under_held() const {
    const uint32_t depth = held_.zone.at.depth;
    if (zone.at.depth <= depth || (choice_.relatives == ZoneChoice::Relatives::none && zone.at.depth != depth + 1))
      return false;
    const FoundZone around = held_.zone.whole();
    if (zone.part().begin > around.begin && zone.part().begin < around.end) return true;
    ScannedZone ancestor = zone;
    while (ancestor.at.depth != depth) ancestor = ancestor.parent();
    return ancestor.id() == held_.zone.id();
  }

  ZoneChoice choice_;
  std::vector<TrackIndex> tracks_;
  std::vector<TrackIndex> chosen_;
  std::optional<NameId> name_;
  HeldZone held_;  // the next row, or during a scan, the zone whose descendants are wanted
  ZoneScan scan_;
  bool is_scanning_ = false;
};

class AttributeCursor : public ZoneRowCursor {
 public:
  using ZoneRowCursor::ZoneRowCursor;

  void start(const Constraints& constraints) override {
    ZoneRowCursor::start(constraints);
    attributes_.clear();
    next_ = 0;
  }

  bool next() override {
    while (next_ == attributes_.size()) {
      if (!ZoneRowCursor::next()) return false;
      attributes_.clear();
      next_ = 0;
      uint64_t number = 0;
      zone.visit_attributes([&](const Attribute& each) {
        if (++number, !wanted.key || each.key == *wanted.key) attributes_.emplace_back(each, number);
      });
    }
    attribute = attributes_[next_++].first;
    return true;
  }

  int64_t row_id() override {
    return static_cast<int64_t>((static_cast<uint64_t>(zone.id()) << 21U) + attributes_[next_ - 1].second);
  }

  Attribute attribute;

 private:
  std::vector<std::pair<Attribute, uint64_t>> attributes_;  // each with its number in its zone
  size_t next_ = 0;
};

using Z = ZoneRowCursor;

Cell core_of_state(Z& row) {
  const ZoneLeaf& leaf = *row.zone.zones->leaf;
  if (leaf.rows.size() < 2) return {};
  const std::vector<Zone>& cores = leaf.rows[1];
  const auto first =
      std::ranges::partition_point(cores, [&](const Zone& each) { return each.parent < row.zone.at.index; });
  const auto last =
      std::partition_point(first, cores.end(), [&](const Zone& each) { return each.parent == row.zone.at.index; });
  const Dictionary& dictionary = row.source.context.dictionary();
  const uint32_t core = last - first == 1 ? dictionary.name(dictionary.label(first->label).name).core : kNoCore;
  return core != kNoCore ? Cell(int64_t{core}) : Cell();
}

/// A lock's zone has its state before the lock's name.
std::pair<std::string_view, std::string_view> split_lock_name(std::string_view name) {
  for (const std::string_view prefix : {kWaitingFor, kHolding, kIdleOn}) {
    if (name.starts_with(prefix)) return {prefix.substr(0, prefix.find(' ')), name.substr(prefix.size())};
  }
  return {{}, name};
}

/// The columns that the tables choose from, by name.
std::vector<SqlColumn> zone_columns(std::initializer_list<std::string_view> names) {
  static const SqlColumn kColumns[] = {
      column_of<Z>(
          "id", kInteger, "Unique among the zones, spans and frames of stacks",
          [](Z& row) -> Cell { return row.zone.id(); }, Role::id),
      column_of<Z>(
          "parent_id", kInteger, "Of the zone around it",
          [](Z& row) { return row.zone.parent() ? Cell(row.zone.parent().id()) : Cell(); }, Role::parent),
      column_of<Z>(
          "track_id", kInteger, "In tracks", [](Z& row) { return cell_of_index(row.zone.zones->track); }, Role::track),
      column_of<Z>(
          "thread_id", kInteger, "In tracks; the same for everything of one thread",
          [](Z& row) { return row.source.thread_id(row.zone.zones->track); }, Role::thread),
      column_of<Z>(
          "name", kTextType, "", [](Z& row) -> Cell { return row.name(); }, Role::name),
      column_of<Z>(
          "start_ns", kInteger, "From the capture's start",
          [](Z& row) { return row.source.time(row.zone.part().begin); }, Role::start),
      column_of<Z>(
          "end_ns", kInteger, "Its end, or when it was last seen",
          [](Z& row) { return row.source.time(row.zone.whole().end); }, Role::end),
      column_of<Z>(
          "duration_ns", kInteger, "NULL if it is unfinished",
          [](Z& row) {
            const FoundZone whole = row.zone.whole();
            return whole.unfinished ? Cell() : Cell(whole.end - whole.begin);
          },
          Role::duration),
      column_of<Z>("self_ns", kInteger, "Without its callees, and without a task's time in queues",
                   [](Z& row) -> Cell { return row.zone.zones->self_time(row.zone.at); }),
      column_of<Z>("depth", kInteger, "0 for an outermost one",
                   [](Z& row) -> Cell { return int64_t{row.zone.at.depth}; }),
      column_of<Z>("file", kTextType, "", [](Z& row) { return row.source.text(row.site().file); }),
      column_of<Z>("line", kInteger, "",
                   [](Z& row) { return row.site().line != 0 ? Cell(int64_t{row.site().line}) : Cell(); }),
      column_of<Z>("module", kTextType, "The program or library, after its build id",
                   [](Z& row) { return row.source.text(row.site().module); }),
      column_of<Z>("variable", kTextType, "", [](Z& row) -> Cell { return std::string_view(row.track().name); }),
      column_of<Z>(
          "value", kTextType, "", [](Z& row) -> Cell { return row.name(); }, Role::name),
      column_of<Z>("core", kInteger, "While it ran on one core", core_of_state),
      column_of<Z>("lock", kTextType, "", [](Z& row) -> Cell { return split_lock_name(row.name()).second; }),
      column_of<Z>("overlap_ns", kInteger, "How much of it is between the two times", [](Z& row) -> Cell {
        const FoundZone whole = row.zone.whole();
        return Range{row.source.moment(row.wanted.arguments[0]), row.source.moment(row.wanted.arguments[1])}.overlap(
            whole.begin, whole.end);
      })};
  std::vector<SqlColumn> columns;
  for (const std::string_view name : names) columns.push_back(*std::ranges::find(kColumns, name, &SqlColumn::name));
  return columns;
}

std::vector<SqlColumn> joined(std::vector<SqlColumn> columns, const std::vector<SqlColumn>& more) {
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

SqlColumn argument_named(const char* name) {
  return column_of<Z>(
      name, kInteger, "", [](Z&) { return Cell(); }, Role::argument);
}

template <typename Cursor = ZoneRowCursor>
auto opener_for(ZoneChoice choice) {
  return [choice](SqlSource& source) { return std::make_unique<Cursor>(source, choice); };
}

bool is_of_threads_or_tasks(const Track& track, TrackIndex /*index*/) {
  return track.traits().has_own_zones && !track.traits().is_gpu;
}

bool is_of_stacks(const Track& track, TrackIndex /*index*/) {
  return track.kind == TrackKind::samples || track.kind == TrackKind::traces || track.kind == TrackKind::zone_traces;
}

bool has_ids(const Track& track, TrackIndex index) {
  return track.traits().has_own_zones || track.kind == TrackKind::spans || is_of_stacks(track, index);
}

}  // namespace

void add_zone_tables(std::vector<SqlTable>& tables) {
  using enum ZoneChoice::Relatives;
  using A = AttributeCursor;
  const std::vector<SqlColumn> of_zones =
      zone_columns({"id", "parent_id", "track_id", "name", "start_ns", "duration_ns", "self_ns", "depth", "end_ns",
                    "thread_id", "file", "line"});
  const std::vector<SqlColumn> of_intervals = zone_columns({"start_ns", "duration_ns", "end_ns"});
  const std::vector<SqlColumn> of_frames =
      zone_columns({"id", "parent_id", "track_id", "name", "depth", "module", "file", "line"});

  tables.push_back({"zones", "The zones of threads and tasks", of_zones, opener_for({is_of_threads_or_tasks})});
  tables.push_back(
      {"args",
       "The attributes of zones, GPU zones and spans, and the labels of imported samples",
       {column_of<A>(
            "zone_id", kInteger, "", [](A& row) -> Cell { return row.zone.id(); }, Role::id),
        column_of<A>(
            "key", kTextType, "", [](A& row) -> Cell { return row.attribute.key; }, Role::key),
        column_of<A>("value", kAnyType, "A boolean is 0 or 1", [](A& row) { return cell_of(row.attribute.value); }),
        column_of<A>("type", kTextType, "integer, real, boolean or text",
                     [](A& row) { return type_of(row.attribute.value); })},
       opener_for<A>({has_ids})});
  tables.push_back({"spans", "Asynchronous spans", joined(zone_columns({"id", "track_id", "name"}), of_intervals),
                    opener_for({[](const Track& track, TrackIndex) { return track.kind == TrackKind::spans; }})});
  tables.push_back({"gpu_zones", "The zones of GPUs and other devices", of_zones,
                    opener_for({[](const Track& track, TrackIndex) { return track.traits().is_gpu; }})});
  const SqlColumn run_state =
      column_of<Z>("state", kTextType, "running, preempted, woken, blocked and so on", [](Z& row) -> Cell {
        const std::string_view name = row.name();
        return name.size() >= 2 && name.starts_with('[') ? name.substr(1, name.size() - 2) : name;
      });
  const auto is_schedule = [](const Track& track, TrackIndex index) {
    // The cores at the edges of zones do not say whether the thread ran.
    return track.kind == TrackKind::task_states ||
           (track.kind == TrackKind::schedule && track.schedule == index && track.precision != Precision::edges);
  };
  tables.push_back({"scheduling", "The states of threads and tasks; time between rows was not observed",
                    joined(joined(zone_columns({"track_id", "thread_id"}), {run_state}),
                           joined(zone_columns({"core"}), of_intervals)),
                    opener_for({is_schedule, none, true})});
  const SqlColumn lock_state = column_of<Z>("state", kTextType, "waiting, holding or idle",
                                            [](Z& row) -> Cell { return split_lock_name(row.name()).first; });
  tables.push_back({"locks", "Threads' waits for locks, and their holds",
                    joined(joined(zone_columns({"track_id", "thread_id", "lock"}), {lock_state}), of_intervals),
                    opener_for({[](const Track& track, TrackIndex) { return track.kind == TrackKind::lock_user; }})});
  tables.push_back({"states", "The values of state variables",
                    joined(zone_columns({"track_id", "variable", "value"}), of_intervals),
                    opener_for({[](const Track& track, TrackIndex) { return track.kind == TrackKind::state; }})});
  tables.push_back(
      {"stack_frames", "The frames of samples' and allocations' stacks", of_frames, opener_for({is_of_stacks})});

  tables.push_back({"ancestors", "The zones around a zone, from the inside out",
                    joined(of_zones, {argument_named("zone_id")}), opener_for({has_ids, ancestors})});
  tables.push_back({"descendants", "The zones inside a zone", joined(of_zones, {argument_named("zone_id")}),
                    opener_for({has_ids, descendants})});
  tables.push_back(
      {"overlapping", "The zones that are open between two times",
       joined(joined(of_zones, zone_columns({"overlap_ns"})), {argument_named("from_ns"), argument_named("to_ns")}),
       opener_for({is_of_threads_or_tasks, overlapping})});
  tables.push_back({"stack", "A frame and its callers, from the inside out",
                    joined(of_frames, {argument_named("frame_id")}), opener_for({is_of_stacks, stack})});
}

}  // namespace kymo::analysis
