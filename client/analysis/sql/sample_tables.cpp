// The tables of samples and of allocations, whose rows are the amounts of stacks.
#include "client/analysis/scan/zone_scan.hpp"
#include "client/analysis/sql/schema.hpp"
#include "client/capture/model/fractions.hpp"

namespace kymo::analysis {
namespace {

class AmountCursor : public RowCursor {
 public:
  AmountCursor(SqlSource& of, bool (*has_track)(const Track&, TrackIndex))
      : RowCursor(of), scan(of.context), tracks_(of.tracks_where(has_track)) {}

  void start(const Constraints& constraints) override {
    chosen_.clear();
    std::ranges::copy_if(tracks_, std::back_inserter(chosen_),
                         [&](TrackIndex each) { return source.fits(each, constraints); });
    scan.start({chosen_, {source.moment(constraints.start.least), source.moment(constraints.start.most)}});
  }
  bool next() override { return scan.next(); }
  int64_t row_id() override { return scan.row_id(); }

  [[nodiscard]] const Track& track() const { return source.context.track(scan.zone.zones->track); }
  [[nodiscard]] std::string_view name_of(ScannedZone frame) const {
    return source.context.dictionary().text(source.context.dictionary().label(frame.part().label).name);
  }

  AmountScan scan;

 private:
  std::vector<TrackIndex> tracks_;
  std::vector<TrackIndex> chosen_;
};

using S = AmountCursor;

Cell stack_text_of(S& row) {
  std::vector<std::string_view> names;
  for (ScannedZone frame = row.scan.zone; frame; frame = frame.parent()) names.push_back(row.name_of(frame));
  row.room.clear();
  for (auto name = names.rbegin(); name != names.rend(); ++name)
    row.room.append(name != names.rbegin() ? ";" : "").append(*name);
  return std::string_view(row.room);
}

Cell weight_of_sample(S& row) {
  const int64_t parts = parts_in(row.source.context.dictionary().text(row.track().unit));
  const int64_t weight = row.scan.values[AmountScan::weight];
  return parts == 1 ? Cell(weight) : Cell(static_cast<double>(weight) / static_cast<double>(parts));
}

template <AmountScan::Slot kSlot>
Cell amount_in(S& row) {
  return row.scan.values[kSlot];
}

std::vector<SqlColumn> stack_columns(std::initializer_list<SqlColumn> own) {
  std::vector<SqlColumn> columns{
      column_of<S>(
          "track_id", kInteger, "In tracks", [](S& row) { return cell_of_index(row.scan.zone.zones->track); },
          SqlColumn::Role::track),
      column_of<S>(
          "thread_id", kInteger, "In tracks", [](S& row) { return row.source.thread_id(row.scan.zone.zones->track); },
          SqlColumn::Role::thread),
      column_of<S>(
          "time_ns", kInteger, "From the capture's start", [](S& row) { return row.source.time(row.scan.time); },
          SqlColumn::Role::start)};
  columns.insert(columns.end(), own);
  columns.insert(
      columns.end(),
      {column_of<S>("function", kTextType, "The innermost frame's name",
                    [](S& row) -> Cell { return row.name_of(row.scan.zone); }),
       column_of<S>("frame_id", kInteger,
                    "The innermost frame, in stack_frames; inherited_arg(frame_id, key) gives a label",
                    [](S& row) -> Cell { return row.scan.zone.id(); }),
       column_of<S>("stack", kTextType, "The names from the outside in, with ; between them", stack_text_of)});
  return columns;
}

}  // namespace

void add_sample_tables(std::vector<SqlTable>& tables) {
  const auto zone_of_sample = [](S& row) {
    const HeldZone around = row.source.context.zone_of_thread(row.scan.zone.zones->track, row.scan.time);
    return around.zone ? Cell(around.zone.id()) : Cell();
  };
  tables.push_back(
      {"samples", "Samples of call stacks",
       stack_columns(
           {column_of<S>("event", kTextType, "What was sampled",
                         [](S& row) { return row.source.text(row.track().event); }),
            column_of<S>("count", kInteger, "How many samples the row stands for", amount_in<AmountScan::samples>),
            column_of<S>("weight", kAnyType, "For a clock, in nanoseconds", weight_of_sample),
            column_of<S>("zone_id", kInteger, "The innermost zone in which it was taken", zone_of_sample)}),
       [](SqlSource& source) {
         return std::make_unique<S>(source,
                                    [](const Track& track, TrackIndex) { return track.kind == TrackKind::samples; });
       }});
  const auto pool_of = [](S& row) -> Cell {
    return std::string_view(row.source.context.track(row.track().parent).name);
  };
  tables.push_back({"allocations", "What each stack allocated at about one time, and what was freed of its blocks",
                    stack_columns({column_of<S>("pool", kTextType, "", pool_of),
                                   column_of<S>("bytes", kInteger, "", amount_in<AmountScan::bytes>),
                                   column_of<S>("blocks", kInteger, "", amount_in<AmountScan::blocks>),
                                   column_of<S>("freed_bytes", kInteger, "", amount_in<AmountScan::freed_bytes>),
                                   column_of<S>("freed_blocks", kInteger, "", amount_in<AmountScan::freed_blocks>)}),
                    [](SqlSource& source) {
                      return std::make_unique<S>(source, [](const Track& track, TrackIndex) {
                        return (track.kind == TrackKind::traces || track.kind == TrackKind::zone_traces) &&
                               track.parent != kNoTrack;
                      });
                    }});
}

}  // namespace kymo::analysis
