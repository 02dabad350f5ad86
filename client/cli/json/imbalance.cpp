#include "client/cli/json/imbalance.hpp"

#include "client/capture/model/text.hpp"
#include "client/cli/json/values.hpp"

namespace kymo::cli {
namespace {

Json json_of_peer(const Snapshot& snapshot, const Peer& peer, PeerGroup::Kind kind) {
  const Process& process = snapshot.processes[peer.process];
  const bool is_thread = kind == PeerGroup::Kind::threads;
  return {{"name", valid_utf8(peer.title)},
          {"rank", process.rank != kNoRank ? Json(process.rank) : Json()},
          {"machine", valid_utf8(snapshot.machines[process.machine].name)},
          {"pid", id_json(process.pid)},
          {"tid", is_thread ? id_json(subject_of(snapshot, *snapshot.tracks[peer.tracks[0]]).system_id) : Json()}};
}

Json json_of_imbalance(const Query& query, const ImbalanceReport& report, const ImbalanceRow& row) {
  const bool is_time = report.metric.event == 0 || report.dictionary.text(report.metric.unit) == "ns";
  const PeerGroup& group = report.imbalance.group;
  Json json{{"name", name_in(query, row.name)}, {"is_wait", row.is_wait}};
  const auto member = [&](const char* key) -> Json& {
    return json[std::string(key).append(is_time ? "_ns" : "_weight")];
  };
  for (const auto& [key, value] :
       {std::pair{"min", row.least()}, {"mean", row.mean()}, {"max", row.greatest()}, {"lost", row.loss.lost}})
    member(key) = weight_in(query, value);
  json["lost_share"] = report.imbalance.share_of(row.loss.lost);
  json["rounds"] = row.rounds != 0 ? Json(row.rounds) : Json();
  json["slowest"] = row.slowest() ? json_of_peer(*query.snapshot, group.peers[*row.slowest()], group.kind) : Json();
  for (const auto& [key, values] :
       {std::pair{"times", &row.times}, {"waiting", &row.waits}, {"caused", &row.loss.caused}}) {
    Json& list = member(key);
    for (const int64_t value : *values) list.push_back(weight_in(query, value));
  }
  return json;
}

}  // namespace

void print_imbalance_json(const Query& query, const std::vector<ImbalanceReport>& reports,
                          std::optional<NameId> function, size_t most_rows, const Warnings& warnings) {
  constexpr const char* kKinds[] = {"ranks", "processes", "threads"};
  const Snapshot& snapshot = *query.snapshot;
  Json groups = Json::array();
  for (const ImbalanceReport& report : reports) {
    const GroupImbalance& imbalance = report.imbalance;
    const PeerGroup& group = imbalance.group;
    Json peers = Json::array();
    for (const Peer& peer : group.peers) peers.push_back(json_of_peer(snapshot, peer, group.kind));
    Json unknown = Json::array();
    for (const Peer& peer : imbalance.unknown)
      unknown.emplace_back(json_of_peer(snapshot, peer, group.kind))["reason"] = peer.doubt;
    Json rows = Json::array();
    for (const ImbalanceRow& row : imbalance.rows) {
      if (rows.size() < most_rows && (!function || row.name == *function))
        rows.push_back(json_of_imbalance(query, report, row));
    }
    groups.push_back({{"kind", kKinds[static_cast<size_t>(group.kind)]},
                      {"name", valid_utf8(group.name)},
                      {"headline", report.headline()},
                      {"culprit", imbalance.has_culprit ? Json(name_in(query, imbalance.rows[0].name)) : Json()},
                      {"from_ns", std::clamp(imbalance.range.from, snapshot.begin, snapshot.end) - snapshot.begin},
                      {"to_ns", std::clamp(imbalance.range.to, snapshot.begin, snapshot.end) - snapshot.begin},
                      {"peers", peers},
                      {"unknown", unknown},
                      {"rows", rows}});
  }
  print({{"groups", groups}, {"warnings", warnings}});
}

}  // namespace kymo::cli
