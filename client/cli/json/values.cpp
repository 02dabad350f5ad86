#include "client/cli/json/values.hpp"

#include <fmt/core.h>
#include <cmath>
#include "client/capture/model/fractions.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::cli {

std::string text_of(const Json& json, int indent) {
  const std::string plain = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  std::string text;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view before = rest;
    const char32_t letter = take_character(rest);
    text += letter >= 0x7f && is_control(letter) ? fmt::format("\\u{:04x}", static_cast<uint32_t>(letter))
                                                 : before.substr(0, before.size() - rest.size());
  }
  return text;
}

void print(const Json& json) {
  std::puts(text_of(json, 2).c_str());
}

std::string name_in(const Query& query, NameId name) {
  return name == CallerRow::kRoot ? "(root)" : valid_utf8(query.capture->dictionary.text(name));
}

Json weight_in(const Query& query, int64_t weight) {
  const Metric metric = first_metric(*query.snapshot, query.scope);
  const int64_t parts = metric.event != 0 ? parts_in(query.capture->dictionary.text(metric.unit)) : 1;
  return weight % parts == 0 ? Json(weight / parts) : Json(static_cast<double>(weight) / static_cast<double>(parts));
}

Json json_of(const Distribution& lengths) {
  Json json{{"count", lengths.count}, {"min_ns", lengths.min}, {"mean_ns", lengths.mean}, {"max_ns", lengths.max}};
  for (size_t index = 0; index < lengths.percentiles.size(); ++index)
    json["percentiles_ns"][fmt::format("{:g}", static_cast<double>(Distribution::kPercentiles[index]) / 10)] =
        lengths.percentiles[index];
  json["histogram"] = Json::array();
  for (const Distribution::Bar& bar : lengths.histogram)
    json["histogram"].push_back({{"from_ns", bar.from}, {"to_ns", bar.to}, {"count", bar.count}});
  return json;
}

Json json_of_totals(const NameRow& row) {
  return {{"count", row.count()},
          {"unfinished", row.unfinished},
          {"inclusive_ns", row.inclusive},
          {"self_ns", row.self},
          {"min_ns", row.finished != 0 ? row.min : 0},
          {"mean_ns", mean_of(row)},
          {"max_ns", row.max},
          {"deviation_ns", deviation_of(row)}};
}

std::string percentile_key(size_t index) {
  return fmt::format("p{:g}", kTablePercentiles[index]);
}

void add_percentiles(Json& json, std::span<const double> percentiles) {
  for (size_t index = 0; index < kTablePercentiles.size(); ++index)
    json[percentile_key(index) + "_ns"] = index < percentiles.size() ? Json(std::llround(percentiles[index])) : Json();
}

void add_verdicts(Json& json, const Verdicts& verdicts) {
  const auto number = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  json["outcome"] = verdicts.words_for(verdicts.outcome());
  if (!verdicts.is_budget) json["method"] = verdicts.method;
  Json& list = json["checks"] = Json::array();
  for (const Verdict& row : verdicts.rows) {
    Json& check = list.emplace_back(Json{{"kind", row.kind},
                                         {"name", valid_utf8(row.name)},
                                         {"statistic", valid_utf8(row.statistic)},
                                         {"unit", valid_utf8(row.unit)},
                                         {"outcome", verdicts.words_for(row.outcome)},
                                         {"limit", row.limit}});
    if (verdicts.is_budget) check["value"] = number(row.after);
    if (row.change) {
      check.update({{"old", number(row.before)},
                    {"new", number(row.after)},
                    {"change", row.change->estimate},
                    {"change_low", row.change->low},
                    {"change_high", row.change->high}});
    }
    if (!row.reason.empty()) check["reason"] = row.reason;
  }
}

Json time_json(std::optional<Nanos> time) {
  return time ? Json(*time) : Json();
}

void add_ids(Json& json, const ThreadIds& ids) {
  json["pid"] = ids.pid ? Json(*ids.pid) : Json();
  json["tid"] = ids.tid ? Json(*ids.tid) : Json();
  if (!ids.machine.empty()) json["machine"] = valid_utf8(ids.machine);
}

std::string telling_label_of(const Snapshot& snapshot, const Track& track) {
  const bool has_detail = !with_process_detail({}, snapshot, track.process).empty();
  return has_detail ? valid_utf8(label_of(snapshot, track.process)) : "";
}

void add_thread(Json& json, const Query& query, TrackIndex track_index) {
  const Track& track = *query.snapshot->tracks[track_index];
  json["thread"] = valid_utf8(name_of(track));
  add_ids(json, ids_of(*query.snapshot, track));
  if (const std::string label = telling_label_of(*query.snapshot, track); !label.empty()) json["process"] = label;
}

void add_command(Json& json, const Process& process) {
  json["command"] = Json::array();
  for (const std::string_view argument : arguments_of(process)) json["command"].push_back(valid_utf8(argument));
  json["title"] = !process.title.empty() ? Json(valid_utf8(process.title)) : Json();
}

Json json_of(const std::vector<Difference>& rows) {
  Json list = Json::array();
  for (const Difference& row : rows) {
    list.push_back({{"name", valid_utf8(row.name)},
                    {"old_count", row.before.count},
                    {"new_count", row.after.count},
                    {"old_ns", std::llround(row.before.value)},
                    {"new_ns", std::llround(row.after.value)},
                    {"change_ns", std::llround(row.change())},
                    {"spread_ns", std::llround(std::hypot(row.before.error, row.after.error))}});
    if (row.before.is_partly_unknown || row.after.is_partly_unknown) list.back()["partly_unknown"] = true;
  }
  return list;
}

Json id_json(uint32_t id) {
  return id < kFirstMadeUpId ? Json(id) : Json();
}

}  // namespace kymo::cli
