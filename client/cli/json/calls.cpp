// The JSON of the commands about functions: their statistics, trees, callers, source and changes.
#include <fmt/core.h>
#include "client/analysis/waits/idle_threads.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/json/values.hpp"

namespace kymo::cli {
namespace {

/// The value of "kind" for a row of samples. Null for the program's own code, and for zones.
const char* kind_in(const Query& query, NameId name) {
  constexpr const char* kKinds[] = {nullptr, "kernel", "unsampled", "runnable", "blocked"};
  if (query.scope.event == 0 || name == CallerRow::kRoot) return nullptr;
  const Dictionary& dictionary = query.capture->dictionary;
  if (name == idle_name_of(dictionary, query.scope)) return "idle";
  return kKinds[static_cast<size_t>(kind_of_name(dictionary, name))];
}

void add_kind(Json& json, const Query& query, NameId name) {
  if (const char* kind = kind_in(query, name)) json["kind"] = kind;
}

}  // namespace

void print_stats_json(const Query& query, const FlatTable& flat, const Coverage& coverage, const Warnings& warnings) {
  Json list = Json::array();
  for (const FlatRow& row : flat.rows) {
    list.push_back({{"name", name_in(query, row.name)}});
    list.back().update(json_of_totals(row));
    if (flat.has_percentiles) add_percentiles(list.back(), row.percentiles);
    if (query.scope.event != 0) {
      list.back()["count"] = row.samples().inclusive;
      list.back().update({{"min_ns", 0},
                          {"self_samples", row.samples().self},
                          {"inclusive_samples", row.samples().inclusive},
                          {"self_weight", weight_in(query, row.self)},
                          {"inclusive_weight", weight_in(query, row.inclusive)}});
    }
    if (flat.has_unknown) list.back().update({{"unknown_ns", row.unknown}, {"unknown_count", row.unmeasured}});
    for (const char* key : {"min_ns", "mean_ns", "max_ns", "deviation_ns"}) {
      if (row.finished == 0 && row.unmeasured != 0) list.back()[key] = nullptr;
    }
    add_kind(list.back(), query, row.name);
    if (row.name == flat.idle_name) list.back()["threads"] = flat.idle_threads;
    if (row.track) add_thread(list.back(), query, *row.track);
    for (size_t metric = 1; metric < flat.metrics.size(); ++metric) {
      const MetricValues& values = row.amounts[metric - 1];
      list.back()["metrics"][name_in(query, flat.metrics[metric].name)] = {{"inclusive", values.inclusive},
                                                                           {"self", values.self}};
    }
  }
  Json json{{"rows", list}, {"total_ns", flat.totals[0]}, {"warnings", warnings}};
  if (flat.has_unknown || query.scope.event != 0) json["unknown_ns"] = coverage.unknown;
  if (query.scope.event != 0) {
    json["event"] = name_in(query, flat.rows.empty() ? 0 : query.scope.event);
    json["total_weight"] = weight_in(query, flat.totals[0]);
  }
  print(json);
}

void print_function_json(const Query& query, NameId name, const FunctionDetails& details, const Warnings& warnings) {
  Json json{{"name", name_in(query, name)}};
  json.update(json_of(details.lengths));
  const NameRow& periods = details.periods;
  json["period"] = {{"count", periods.finished},
                    {"min_ns", periods.finished != 0 ? periods.min : 0},
                    {"mean_ns", mean_of(periods)},
                    {"max_ns", periods.max}};
  json["slowest"] = Json::array();
  for (const Call& call : details.slowest) {
    Json& row = json["slowest"].emplace_back();
    add_thread(row, query, call.track);
    row.update(
        {{"start_ns", call.zone.begin - query.snapshot->begin}, {"duration_ns", call.zone.end - call.zone.begin}});
  }
  json["warnings"] = warnings;
  print(json);
}

// The tree is printed node by node, since its JSON can be too large to hold and too deep for recursion.
void print_tree_json(const Query& query, const CallTree& tree, const std::vector<TreeMetric>& others,
                     const std::vector<uint32_t>& order, const Warnings& warnings) {
  const char* unit = tree.metric.name == Metric::kTime ? "_ns" : "";
  std::fputs(R"({"roots": [)", stdout);
  uint32_t depth = 0;
  const auto close_to = [&](uint32_t outer) {
    for (; depth > outer; --depth) std::fputs("]}", stdout);
  };
  for (const uint32_t index : order) {
    const TreeNode& node = tree.nodes[index];
    const bool follows_sibling = depth >= node.depth;
    close_to(node.depth - 1);
    depth = node.depth;
    const Track* track =
        (node.key & kThreadKey) != 0 ? query.snapshot->tracks[TrackIndex(node.key & ~kThreadKey)].get() : nullptr;
    const std::string name = text_of(track != nullptr ? valid_utf8(name_of(*track)) : name_in(query, node.key));
    std::string more =
        query.scope.event == 0
            ? ""
            : fmt::format(R"("inclusive_samples": {}, "self_samples": {}, "inclusive_weight": {}, "self_weight": {}, )",
                          node.count, node.own_count, weight_in(query, node.total).dump(),
                          weight_in(query, node.self).dump());
    if (track != nullptr) {
      Json ids;
      add_ids(ids, ids_of(*query.snapshot, *track));
      more += fmt::format(R"("pid": {}, "tid": {}, )", ids["pid"].dump(), ids["tid"].dump());
      if (ids.contains("machine")) more += R"("machine": )" + text_of(ids["machine"]) + ", ";
      if (const std::string label = telling_label_of(*query.snapshot, *track); !label.empty())
        more += R"("process": )" + text_of(label) + ", ";
    } else if (const char* kind = kind_in(query, node.key)) {
      more += fmt::format(R"("kind": "{}", )", kind);
    }
    if (tree.has_unknown) more += fmt::format(R"("unknown_ns": {}, )", node.unknown);
    Json metrics;
    for (const auto& [metric, values] : others)
      metrics[name_in(query, metric.name)] = {{"inclusive", values[index].inclusive}, {"self", values[index].self}};
    if (!others.empty()) more += R"("metrics": )" + text_of(metrics) + ", ";
    std::fputs(
        fmt::format("{}\n{{\"name\": {}, \"count\": {}, \"inclusive{}\": {}, \"self{}\": {}, {}{}\"children\": [",
                    follows_sibling ? "," : "", name, node.count, unit, node.total, unit, node.self, more,
                    node.is_cut ? R"("cut": true, )" : "")
            .c_str(),
        stdout);
  }
  close_to(0);
  std::puts(("],\n\"warnings\": " + text_of(warnings) + "}").c_str());
}

void print_annotation_json(const Query& query, NameId function, const SourceView& view, const Warnings& warnings) {
  const auto weights = [&](const MetricValues& values) {
    return Json{{"self_weight", weight_in(query, values.self)},
                {"inclusive_weight", weight_in(query, values.inclusive)}};
  };
  const bool is_sampled = query.scope.event != 0;
  Json json{{"name", name_in(query, function)},     {"file", valid_utf8(view.recorded)},
            {"is_embedded", view.file.is_embedded}, {"lines", Json::array()},
            {"instructions", Json::array()},        {"warnings", warnings}};
  if (is_sampled) json["total_weight"] = weight_in(query, view.samples.total);
  for (uint32_t line = view.first_line; line != 0 && line <= view.last_line; ++line) {
    Json& row = json["lines"].emplace_back(Json{{"line", line}, {"text", view.file.lines[line - 1].text}});
    if (is_sampled)
      row.update(weights(view.samples.lines.contains(line) ? view.samples.lines.at(line) : MetricValues()));
    if (const auto zones = view.times.find(line); zones != view.times.end())
      row.update({{"count", zones->second.count()},
                  {"self_ns", zones->second.self},
                  {"inclusive_ns", zones->second.inclusive}});
  }
  for (const CodeListing::Row& each : view.code.rows) {
    const Instruction& instruction = each.instruction;
    Json& row = json["instructions"].emplace_back(Json{{"address", instruction.address},
                                                       {"line", each.line != 0 ? Json(each.line) : Json()},
                                                       {"mnemonic", instruction.mnemonic},
                                                       {"operands", instruction.operands},
                                                       {"target", valid_utf8(instruction.target)}});
    if (is_sampled) row.update(weights(each.values));
  }
  print(json);
}

void print_callers_json(const Query& query, const Callers& callers, const Warnings& warnings) {
  const CallerRow& function = callers.function;
  Json json{{"name", name_in(query, function.name)},
            {"count", function.count},
            {"inclusive_ns", function.own[0].inclusive},
            {"self_ns", function.own[0].self}};
  add_kind(json, query, function.name);
  if (callers.has_unknown) json["unknown_ns"] = function.unknown;
  const bool is_sampled = query.scope.event != 0 && callers.metrics.size() > 1;
  if (is_sampled)
    json.update({{"self_samples", function.own[1].self},
                 {"inclusive_samples", function.own[1].inclusive},
                 {"self_weight", weight_in(query, function.own[0].self)},
                 {"inclusive_weight", weight_in(query, function.own[0].inclusive)}});
  for (size_t metric = 1; metric < callers.metrics.size(); ++metric)
    json["metrics"][name_in(query, callers.metrics[metric].name)] = {{"inclusive", function.own[metric].inclusive},
                                                                     {"self", function.own[metric].self}};
  for (const auto& [key, caller_rows] : {std::pair{"callers", &callers.callers}, {"callees", &callers.callees}}) {
    Json list = Json::array();
    for (const CallerRow& caller_row : *caller_rows) {
      list.push_back({{"name", name_in(query, caller_row.name)},
                      {"count", caller_row.count},
                      {"attributed_ns", caller_row.attributed[0]}});
      add_kind(list.back(), query, caller_row.name);
      if (callers.has_unknown) list.back()["unknown_ns"] = caller_row.unknown;
      if (is_sampled)
        list.back().update({{"attributed_samples", caller_row.count},
                            {"attributed_weight", weight_in(query, caller_row.attributed[0])}});
      for (size_t metric = 1; metric < callers.metrics.size(); ++metric)
        list.back()["metrics"][name_in(query, callers.metrics[metric].name)]["attributed"] =
            caller_row.attributed[metric];
    }
    json[key] = list;
  }
  json["warnings"] = warnings;
  print(json);
}

void print_compare_json(const Comparison& comparison, const std::vector<Difference>& regressions,
                        const std::optional<Verdicts>& verdicts, const Warnings& warnings) {
  Json json{{"rows", json_of(comparison.rows)},
            {"total", json_of(std::vector{comparison.total})[0]},
            {"regressions", json_of(regressions)},
            {"metric", comparison.metric.empty() ? "time" : valid_utf8(comparison.metric)},
            {"unit", valid_utf8(comparison.unit)},
            {"old_unknown_ns", comparison.old_coverage.unknown},
            {"new_unknown_ns", comparison.new_coverage.unknown}};
  if (verdicts) add_verdicts(json, *verdicts);
  json["warnings"] = warnings;
  print(json);
}

void print_verdicts_json(const Verdicts& verdicts, const Warnings& warnings) {
  Json json;
  add_verdicts(json, verdicts);
  json["warnings"] = warnings;
  print(json);
}

}  // namespace kymo::cli
