// The JSON values that several commands print, and how JSON becomes text.
#pragma once

#include <nlohmann/json.hpp>

#include "client/cli/json.hpp"

namespace kymo::cli {

using Json = nlohmann::ordered_json;

/// Serializes the JSON. The library escapes only the first 32 control characters, but a terminal may act on the others
/// too, so those are escaped here.
std::string text_of(const Json& json, int indent = -1);
void print(const Json& json);
std::string name_in(const Query& query, NameId name);
/// A weight of the query's samples, as the number that the imported file had. A time is unchanged.
Json weight_in(const Query& query, int64_t weight);
Json json_of(const Distribution& lengths);
/// The count and the times of a row of statistics.
Json json_of_totals(const NameRow& row);
/// "p50" for the first of kTablePercentiles.
std::string percentile_key(size_t index);
/// Adds those percentiles of lengths, which are null if `percentiles` is empty.
void add_percentiles(Json& json, std::span<const double> percentiles);
/// Adds a gate's "outcome", "method" and "checks".
void add_verdicts(Json& json, const Verdicts& verdicts);
Json time_json(std::optional<Nanos> time);
/// Adds a thread's "pid" and "tid", which are null if unknown.
void add_ids(Json& json, const ThreadIds& ids);
/// The label of the track's process, if that tells more than the process's name. Otherwise empty.
std::string telling_label_of(const Snapshot& snapshot, const Track& track);
void add_thread(Json& json, const Query& query, TrackIndex track_index);
void add_command(Json& json, const Process& process);
Json json_of(const std::vector<Difference>& rows);
/// A pid or tid, or null if it was made up because an imported trace had a word or nothing in its place.
Json id_json(uint32_t id);

}  // namespace kymo::cli
