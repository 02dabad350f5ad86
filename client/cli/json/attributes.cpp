#include "client/cli/json/attributes.hpp"

#include "client/analysis/attributes/attribute_reports.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/json/values.hpp"

namespace kymo::cli {
namespace {

/// JSON has no infinity or NaN, so those are texts.
Json json_of_value(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return *integer;
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  if (const auto* real = std::get_if<double>(&value); real != nullptr && std::isfinite(*real)) return *real;
  return std::holds_alternative<std::monostate>(value) ? Json() : Json(valid_utf8(spelling_of(value)));
}

Json json_of_number(double number) {
  return std::floor(number) == number && std::abs(number) < 0x1p63 ? Json(static_cast<int64_t>(number)) : Json(number);
}

void add_group(Json& json, const GroupRow& row, const GroupRequest& request) {
  if (request.keys.empty()) return;
  Json values = Json::array();
  for (const Value& value : row.values) values.push_back(json_of_value(value));
  json["group"] = row.is_rest ? Json(title_of_group(row)) : values.size() == 1 ? values[0] : values;
  if (row.is_rest) json["is_rest"] = true;
}

}  // namespace

void print_groups_json(const Query& query, const GroupTable& groups, const GroupRequest& request,
                       const Warnings& warnings) {
  Json list = Json::array();
  for (const GroupRow& row : groups.rows) {
    Json& json = list.emplace_back(Json{{"name", name_in(query, row.name)}});
    add_group(json, row, request);
    if (row.track) add_thread(json, query, *row.track);
    if (query.scope.event != 0) {
      json.update({{"count", row.finished},
                   {"inclusive_samples", row.finished},
                   {"inclusive_weight", weight_in(query, row.inclusive)}});
    } else if (request.measured) {
      const GroupRow::Numbers& numbers = row.numbers;
      json.update({{"count", numbers.count},
                   {"sum", json_of_number(static_cast<double>(numbers.sum))},
                   {"min", json_of_number(numbers.min)},
                   {"mean", static_cast<double>(numbers.sum / numbers.count)},
                   {"max", json_of_number(numbers.max)}});
      for (size_t index = 0; index < row.percentiles.size(); ++index)
        json[percentile_key(index)] = json_of_number(row.percentiles[index]);
    } else {
      json.update(json_of_totals(row));
      add_percentiles(json, row.percentiles);
      if (query.scope.state) json.update({{"unknown_ns", row.unknown}, {"unknown_count", row.unmeasured}});
      for (const char* key : {"min_ns", "mean_ns", "max_ns", "deviation_ns"}) {
        if (row.finished == 0) json[key] = nullptr;
      }
    }
  }
  Json keys = Json::array();
  for (const Key& key : request.keys) keys.push_back(valid_utf8(key.spelling()));
  print({{"keys", keys}, {"rows", list}, {"warnings", warnings}});
}

void print_outliers_json(const Query& query, NameId name, const Outliers& outliers, const Warnings& warnings) {
  const auto side_json = [](const Outliers::Side& side) {
    return Json{{"count", side.count}, {"mean_ns", side.count != 0 ? Json(std::llround(side.mean)) : Json()}};
  };
  Json list = Json::array();
  for (const Distinction& each : outliers.distinctions) {
    Json& row =
        list.emplace_back(Json{{"kind", name_of(each.kind)}, {"name", valid_utf8(each.title)}, {"score", each.score}});
    row.update(each.is_of_time()
                   ? Json{{"chosen_ns", std::llround(each.chosen)}, {"others_ns", std::llround(each.others)}}
                   : Json{{"chosen_share", each.chosen}, {"others_share", each.others}});
  }
  print({{"name", name_in(query, name)},
         {"chosen", side_json(outliers.chosen)},
         {"others", side_json(outliers.others)},
         {"shortest_ns", time_json(outliers.shortest)},
         {"rows", list},
         {"warnings", warnings}});
}

std::string json_row(const std::vector<std::string>& columns, std::span<const Cell> cells) {
  Json row = Json::object();
  for (size_t column = 0; column < cells.size(); ++column) {
    const auto owned_value = [](const auto& cell) {
      if constexpr (std::is_same_v<decltype(cell), const std::string_view&>) {
        return Value(std::string(cell));
      } else {
        return Value(cell);
      }
    };
    row[valid_utf8(columns[column])] = json_of_value(std::visit(owned_value, cells[column]));
  }
  return text_of(row);
}

std::string json_list(const std::vector<std::string>& texts) {
  return text_of(Json(texts));
}

}  // namespace kymo::cli
