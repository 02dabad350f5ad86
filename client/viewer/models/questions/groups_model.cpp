#include "client/viewer/models/questions/groups_model.hpp"

#include "client/analysis/attributes/attribute_reports.hpp"
#include "client/analysis/scan/zone_scan.hpp"

namespace kymo::viewer {
namespace {

std::optional<ZoneQuery> query_for_group(const GroupRow& row, const GroupRequest& request, const Scope& scope,
                                         const Dictionary& dictionary) {
  if (row.is_rest) return std::nullopt;
  ZoneQuery query;
  if (scope.event == 0)
    query.conditions.push_back(Condition::equal_to({analysis::Key::Kind::name}, dictionary.text(row.name)));
  for (size_t index = 0; index < request.keys.size(); ++index) {
    if (std::holds_alternative<std::monostate>(row.values[index])) return std::nullopt;
    query.conditions.push_back(Condition::equal_to(request.keys[index], row.values[index]));
  }
  return query;
}

/// Moves to the front the key that has the fewest values among the first zones, but several.
void lead_with_narrowest(Capture& capture, const Snapshot& snapshot, std::span<const TrackIndex> tracks,
                         std::vector<std::string>& keys) {
  constexpr int kZones = 2000;
  std::map<std::string, std::set<std::string>> values;
  ScanContext context(capture, snapshot, Scope::everything(snapshot));
  ZoneScan scan(context);
  scan.start({tracks, {}, [](const NodeRef& ref, const ZoneNode&) { return ref.details != 0; }});
  for (int zone = 0; zone < kZones && scan.next(); ++zone)
    scan.zone.visit_attributes(
        [&](const Attribute& each) { values[std::string(each.key)].insert(capture::spelling_of(each.value)); });
  const auto narrowest = std::ranges::min_element(
      keys, {}, [&](const std::string& key) { return values[key].size() > 1 ? values[key].size() : SIZE_MAX; });
  if (narrowest != keys.end()) std::rotate(keys.begin(), narrowest, narrowest + 1);
}

}  // namespace

void GroupsModel::update(QueryTracker& tracker, Scope scope) {
  const auto list_keys = [](Reader& reader, const Snapshot& snapshot, const OnProgress&) {
    std::vector<TrackIndex> all;
    for (const TrackIndex index : snapshot.tracks.indices()) {
      if (snapshot.tracks[index]->traits().has_call_stacks) all.push_back(index);
    }
    std::vector<std::string> keys = sample_keys(reader, snapshot, all);
    lead_with_narrowest(reader.capture(), snapshot, all, keys);
    return std::optional(keys);
  };
  if (const std::optional<std::vector<std::string>> found = tracker.ask(keys_query_, {}, list_keys)) {
    using Kind = analysis::Key::Kind;
    known_keys_.clear();
    for (const std::string& key : *found) known_keys_.push_back({Kind::attribute, key});
    for (const Kind kind : {Kind::thread, Kind::process, Kind::site}) known_keys_.push_back({kind});
    known_keys_.push_back({Kind::machine});
    if (!has_own_keys_ && request_.keys != std::vector{known_keys_[0]}) request_.keys = {known_keys_[0]}, ++changes_;
  }
  if (known_keys_.empty()) return;

  if (chosen_) std::erase(scope.where, *chosen_);
  GroupRequest request = request_;
  if (scope.event != 0) request.measured.reset();
  const auto work = [scope, request](Reader& reader, const Snapshot& snapshot,
                                     const OnProgress& on_progress) -> std::optional<Answer> {
    const std::optional<GroupTable> groups = group_table(reader, snapshot, scope, request, on_progress);
    if (!groups) return std::nullopt;
    Answer answer{
        table_of(*groups, request, snapshot, scope, reader.dictionary()), {}, warnings_about(*groups, request)};
    for (const GroupRow& row : groups->rows)
      answer.queries.push_back(query_for_group(row, request, scope, reader.dictionary()));
    return answer;
  };
  if (std::optional<Answer> answer = tracker.ask(query_, {scope, changes_}, work)) {
    table.set(std::move(answer->table));
    queries_ = std::move(answer->queries);
    warnings_ = std::move(answer->warnings);
    const auto row = chosen_ ? std::ranges::find(queries_, chosen_) : queries_.end();
    chosen_row_ = row != queries_.end() ? std::optional<size_t>(row - queries_.begin()) : std::nullopt;
  }
}

void GroupsModel::choose_key(const analysis::Key& key, bool adds) {
  has_own_keys_ = true;
  if (!adds) request_.keys.clear();
  if (std::erase(request_.keys, key) == 0 || request_.keys.empty()) request_.keys.push_back(key);
  ++changes_;
}

void GroupsModel::measure(std::optional<std::string> attribute) {
  request_.measured = std::move(attribute);
  ++changes_;
}

void GroupsModel::choose(size_t row, std::vector<ZoneQuery>& where) {
  const bool undoes = chosen_row(where) == row;
  if (chosen_) std::erase(where, *chosen_);
  chosen_ = undoes ? std::nullopt : queries_[row];
  chosen_row_ = row;
  if (chosen_) where.push_back(*chosen_);
}

std::optional<size_t> GroupsModel::chosen_row(const std::vector<ZoneQuery>& where) const {
  return chosen_ && std::ranges::count(where, *chosen_) != 0 ? chosen_row_ : std::nullopt;
}

}  // namespace kymo::viewer
