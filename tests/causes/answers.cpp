#include "tests/causes/answers.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

namespace kymo::test {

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

Recording launched(const Folder& folder, const Words& program) {
  Words command{"record", "-o", folder / "launched", "--"};
  command.insert(command.end(), program.begin(), program.end());
  const Outcome outcome = kymo(command);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  return {folder / "launched"};
}

Recording joined(const Folder& folder, const Words& program, const Words& variables) {
  Child child(program, variables);
  child.read_line();
  const Outcome outcome = kymo({"record", "-o", folder / "joined", "--pid", std::to_string(child.pid())});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  CHECK(child.wait().status == 0);
  return {folder / "joined"};
}

Words subject(const std::string& scenario) {
  return {built("kymo-causes-subject"), scenario};
}

void in_every_way(const std::string& scenario, const std::function<void(const Recording&)>& check, bool has_children) {
  const Folder folder;
  const Recording first = launched(folder, subject(scenario));
  // Without its footer, a file's whole index is made anew.
  const std::string contents = read_file(first.path);
  write_file(folder / "indexed again", std::string_view(contents).substr(0, contents.size() - 32));
  const Folder no_symbols;
  std::vector<Recording> all{first, {folder / "indexed again"}, {first.path, {"--symbols", no_symbols.path()}}};
  if (!has_children) {
    CHECK(run(subject(scenario), {"KYMO_OUTPUT=" + folder / "output"}).status == 0);
    all.push_back({folder / "output"});
    Words lingering = subject(scenario);
    lingering.emplace_back("linger");
    all.push_back(joined(folder, lingering));
  }
  for (const Recording& recording : all) {
    CAPTURE(recording.path);
    CAPTURE(recording.options.size());
    check(recording);
  }
}

}  // namespace kymo::test
