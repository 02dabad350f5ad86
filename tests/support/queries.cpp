// Runs the command line's queries, and parses their JSON.
#include "tests/support/queries.hpp"

#include <nlohmann/json.hpp>

#include "client/derive/track_deriver.hpp"

namespace kymo::test {
namespace {

nlohmann::json run_json_command(Words arguments, const Words& options) {
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.emplace_back("--json");
  const Outcome outcome = kymo(arguments);
  if (outcome.status != 0) throw std::runtime_error("kymo " + arguments[0] + " failed: " + outcome.errors);
  return nlohmann::json::parse(outcome.output);
}

}  // namespace

Info info(const std::string& path, const Words& options) {
  const nlohmann::json json = run_json_command({"info", path}, options);
  Info result{json.at("duration_ns"),      json.at("complete"),    json.at("zones"),
              json.at("unfinished_zones"), json.at("instants"),    json.at("counter_points"),
              json.at("events"),           json.at("lost_events"), json.at("processes").size()};
  for (const auto& warning : json.at("warnings")) result.warnings += warning.get<std::string>() + "\n";
  for (const auto& thread : json.at("threads")) result.threads[thread.at("name")] += thread.at("zones").get<int64_t>();
  result.samples = json.at("samples");
  if (json.at("scheduling").is_string()) result.scheduling = json.at("scheduling");
  for (const auto& thread : json.at("threads")) {
    const auto number = [&](const char* key) { return thread.value(key, int64_t{0}); };
    Scheduled& scheduled = result.scheduled[thread.at("name")];
    scheduled = {number("context_switches"), number("preemptions"),  number("migrations"),
                 number("running_ns"),       number("preempted_ns"), number("blocked_ns")};
    for (const auto& core : thread.at("core_ns").items()) scheduled.cores[std::stoi(core.key())] = core.value();
  }
  return result;
}

std::map<std::string, SampleRow> samples(const std::string& path, const Words& options) {
  const nlohmann::json json = run_json_command({"stats", "--samples", path}, options);
  std::map<std::string, SampleRow> rows;
  for (const auto& row : json.at("rows"))
    rows[row.at("name")] = {row.at("self_samples"), row.at("inclusive_samples"), row.at("inclusive_weight")};
  return rows;
}

std::map<std::string, Row> stats(const std::string& path, const Words& options) {
  const nlohmann::json json = run_json_command({"stats", path}, options);
  std::map<std::string, Row> rows;
  for (const auto& row : json.at("rows")) {
    const auto length = [&](const char* key) { return row.at(key).is_null() ? -1 : row.at(key).get<Nanos>(); };
    rows[row.at("name")] = {row.at("count"),   row.at("unfinished"), row.at("inclusive_ns"),
                            row.at("self_ns"), length("min_ns"),     length("max_ns")};
  }
  return rows;
}

std::string sql_rows(const std::string& path, const std::string& query) {
  std::string text = must_succeed(kymo({"sql", path, query, "--csv"}));
  std::erase(text, '\r');
  return text.substr(text.find('\n') + 1);
}

std::string json_at(const std::string& pointer, const Words& arguments) {
  return run_json_command(arguments, {}).at(nlohmann::json::json_pointer(pointer)).dump();
}

std::map<int, Listing> list() {
  const nlohmann::json json = run_json_command({"list", "--tokens"}, {});
  std::map<int, Listing> programs;
  for (const auto& program : json.at("programs"))
    programs[program.at("pid")] = {program.at("address"), program.at("token")};
  return programs;
}

std::shared_ptr<Capture> must_open(const std::string& path, size_t cache_bytes) {
  TrackDeriver deriver;
  Result<std::shared_ptr<Capture>> capture = open_capture(path, {}, cache_bytes, &deriver);
  if (!capture.ok()) throw std::runtime_error(capture.error().message);
  return *capture;
}

const Series& series_named(const Capture& capture, SeriesKind kind, const std::string& name) {
  const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
  for (const auto& series : snapshot->series) {
    if (series->kind == kind && capture.dictionary.text(series->name) == name) return *series;
  }
  throw std::runtime_error("no series is named '" + name + "'");
}

Words Recording::command(Words words) const {
  words.insert(words.begin() + 1, path);
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

std::map<std::string, Numbers> Recording::rows(const Words& words, const std::string& list) const {
  std::map<std::string, Numbers> rows;
  for (const nlohmann::json& row : nlohmann::json::parse(json(words, list))) {
    Numbers& numbers = rows[row.at("name")];
    const nlohmann::json flat = row.flatten();
    for (const auto& item : flat.items()) {
      if (item.value().is_number()) numbers[item.key().substr(1)] += item.value().get<double>();
    }
  }
  return rows;
}

std::string Recording::column(const Words& words, const std::string& key) const {
  std::string text;
  for (const nlohmann::json& row : nlohmann::json::parse(json(words, "/rows")))
    text += (row.at(key).is_string() ? row.at(key).get<std::string>() : row.at(key).dump()) + " ";
  return text;
}

}  // namespace kymo::test
