// Preferences, templates and saved views as JSON, and their files.
#include <doctest/doctest.h>

#include <filesystem>

#include "client/viewer/settings/json.hpp"
#include "client/viewer/settings/store.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("settings");

namespace {

TrackChoices every_choice() {
  const TrackKey worker{DisplayKind::zones, "wörker \"2\" 🎮", 3};
  const TrackKey load{DisplayKind::counter, "load"};
  return {*Pattern::expression("(?i)^a|b"),
          false,
          false,
          false,
          true,
          true,
          true,
          true,
          {Context::Kind::task, "fiber", 3},
          12,
          kMillisecond,
          true,
          true,
          false,
          TrackOrder::start,
          {worker},
          {{DisplayKind::pool, "wörker"}},
          {{DisplayKind::counter_group, "Render"}},
          {{"load", "load, …"}},
          {load, worker},
          {load},
          {worker},
          {"update"},
          {{load, worker, true}},
          "inspector a\nb -> c after 1s\n"};
}

/// Empties the viewer's configuration folder, which is in the tests' sandbox, and returns its path.
std::string config_folder() {
  std::filesystem::remove_all(user_folder("XDG_CONFIG_HOME", ""));
  return user_folder("XDG_CONFIG_HOME", "");
}

}  // namespace

TEST_CASE("templates and views come back as they were") {
  CHECK(*read_template(template_text(every_choice())) == every_choice());
  const Nanos far = 1'700'000'000 * kSecond + 1;
  SavedViews saved = *read_views(views_text({{{"all"}, {"near", every_choice(), Range{far, far + 3}, 40}}, 1}));
  CHECK(saved.current == 1);
  CHECK_FALSE(saved.views.at(0).range);
  CHECK(saved.views.at(1).range == Range{far, far + 3});
  CHECK(saved.views[1].tracks == every_choice());
  CHECK(saved.views[1].scroll == 40);
}

TEST_CASE("a template reads the same however an editor saved it") {
  const std::u16string text = u"// mine\r\n{\"tracks\": {\"filter\": \"é🎮\", \"of a later Kymo\": [1]}}\r\n";
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char16_t unit : text) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8U)};
    big += {static_cast<char>(unit >> 8U), static_cast<char>(unit)};
  }
  for (const std::string& contents : {little, big, std::string("\xef\xbb\xbf{\"tracks\":{\"filter\":\"é🎮\"}}")}) {
    Result<TrackChoices> read = read_template(contents);
    REQUIRE(read.ok());
    CHECK(*read == TrackChoices{*Pattern::expression("é🎮")});
  }
  CHECK(contains(read_template(little.substr(2)).error().message, "byte-order mark"));
}

TEST_CASE("what is wrong with a template is named") {
  for (const auto& [contents, cause] :
       {std::pair<std::string, const char*>{"", "it is empty"},
        {R"({"tracks": {"code": tru)", "line 1"},
        {R"({"name": "some other JSON"})", "no \"tracks\""},
        {R"({"tracks": {"filter": "("}})", "missing )"},
        {R"({"tracks": {"row_height": 0}})", "\"row_height\" must be a number from 4 to 40"},
        {R"({"tracks": {"hidden": [{"kind": 3}]}})", "\"kind\""},
        {std::string(100'000, '['), "nested"}}) {
    const std::string message = read_template(contents).error().message;
    CHECK_MESSAGE(contains(message, cause), message);
  }
}

TEST_CASE("damaged files are set aside, and none is lost") {
  const std::string folder = config_folder();
  for (const char* aside : {"/viewer.json.damaged", "/viewer.json.damaged-2"}) {
    write_file(folder + "/viewer.json", aside);
    CHECK(contains(load_preferences().error().message, "has been set aside"));
    CHECK(read_file(folder + aside) == aside);
    CHECK(*load_preferences() == Preferences());
  }
  REQUIRE(save_template("good", every_choice()).ok());
  write_file(folder + "/templates/bad.json", "{");
  CHECK(template_names() == std::vector<std::string>{"bad", "good"});
  CHECK(contains(load_template("bad").error().message, "bad.json.damaged"));
  CHECK(template_names() == std::vector<std::string>{"good"});
  CHECK(*load_template("good") == every_choice());
  CHECK_FALSE(save_template("../out", {}).ok());
}

TEST_CASE("two windows keep each other's settings") {
  config_folder();
  const Preferences start{.filters = {{"old", "x"}}};
  REQUIRE(save_preferences({}, start).ok());
  REQUIRE(save_preferences(start, {.is_light = true, .filters = {{"first", "a"}}}).ok());
  REQUIRE(save_preferences(start, {.scale = 1.5F, .filters = {{"old", "x"}, {"second", "b"}}}).ok());
  CHECK(*load_preferences() ==
        Preferences{.is_light = true, .scale = 1.5F, .filters = {{"first", "a"}, {"second", "b"}}});
}
