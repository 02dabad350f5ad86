#include "client/viewer/settings/json.hpp"

#include <nlohmann/json.hpp>

#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

using Json = nlohmann::json;

constexpr auto kKindNames = [] {
  std::array<const char*, std::size(kDisplayTraits)> names{};
  for (const DisplayTraits& row : kDisplayTraits) names[static_cast<size_t>(row.kind)] = row.stored_name;
  return names;
}();
constexpr std::array kOrderNames{"automatic", "activity", "name", "start"};
constexpr std::array kContextNames{"all", "task", "core", "unknown"};
constexpr std::array kTabNames{"statistics", "tree",   "callers", "flame",  "source",    "frames",  "compare",  "locks",
                               "memory",     "states", "path",    "events", "bookmarks", "capture", "processes"};
constexpr float kLongestSide = 32'000;

// Each structure's keys are listed once, for both a Writer and a Parser.

void fields(auto& visit, TrackKey& key) {
  visit.word("kind", key.kind, kKindNames);
  visit("name", key.name);
  visit.number("nth", key.nth, 0U, UINT32_MAX);
}

void fields(auto& visit, TrackChoices::Move& move) {
  visit("track", move.track);
  visit("beside", move.beside);
  visit("after", move.goes_after);
}

void fields(auto& visit, Context& context) {
  visit.word("kind", context.kind, kContextNames);
  visit("task", context.task);
  visit.number("core", context.core, 0U, kMaxCores - 1);
}

void fields(auto& visit, TrackChoices& tracks) {
  visit("filter", tracks.filter);
  visit("code", tracks.shows_code);
  visit("data", tracks.shows_data);
  visit("auxiliary", tracks.shows_auxiliary);
  visit("hide_idle", tracks.hides_idle);
  visit("xray", tracks.xray);
  visit("switches", tracks.shows_switches);
  visit("arrows", tracks.shows_arrows);
  visit("context", tracks.context);
  visit.number("row_height", tracks.row_height, TrackChoices::kLeastRow, TrackChoices::kGreatestRow);
  visit.number("bin_ns", tracks.bin, Nanos{0}, TrackChoices::kGreatestBin);
  visit("collapse_threads", tracks.collapses_threads);
  visit("expand_threads", tracks.expands_threads);
  visit("frames_on_top", tracks.keeps_frames_on_top);
  visit.word("order", tracks.order, kOrderNames);
  visit("toggled", tracks.toggled);
  visit("opened", tracks.opened);
  visit("stacked", tracks.stacked);
  visit("shared_charts", tracks.charts);
  visit("hidden", tracks.hidden);
  visit("enlarged", tracks.enlarged);
  visit("on_top", tracks.kept);
  visit("functions", tracks.functions);
  visit("moves", tracks.moves);
  visit("inspectors", tracks.inspectors);
}

void fields(auto& visit, Range& range) {
  visit.number("from_ns", range.from, kStartOfTime, kEndOfTime);
  visit.number("to_ns", range.to, range.from, kEndOfTime);
}

void fields(auto& visit, ViewState& view) {
  visit("name", view.name);
  visit("tracks", view.tracks);
  visit("range", view.range);
  visit.number("scroll", view.scroll, 0, INT32_MAX);
}

void fields(auto& visit, SavedViews& saved) {
  visit("views", saved.views);
  visit.number("current", saved.current, size_t{0}, std::max<size_t>(saved.views.size(), 1) - 1);
}

void fields(auto& visit, Preferences& it) {
  visit("light", it.is_light);
  visit.number("scale", it.scale, Preferences::kLeastScale, Preferences::kGreatestScale);
  visit.number("window_width", it.window_width, 1, static_cast<int>(kLongestSide));
  visit.number("window_height", it.window_height, 1, static_cast<int>(kLongestSide));
  visit("side_panel", it.shows_details);
  visit("bottom_panel", it.shows_tables);
  visit("overview", it.shows_overview);
  visit.number("side_panel_width", it.details_width, Preferences::kLeastDetailsWidth, kLongestSide);
  visit.number("bottom_panel_height", it.tables_height, Preferences::kLeastTablesHeight, kLongestSide);
  visit.number("overview_height", it.overview_height, Preferences::kLeastOverviewHeight, kLongestSide);
  visit.number("names_width", it.names_width, Preferences::kLeastNamesWidth, kLongestSide);
  visit.word("tab", it.tab, kTabNames);
  visit.number("frame_budget_ns", it.frame_budget, Nanos{0}, kEndOfTime);
  visit.number("row_height", it.row_height, TrackChoices::kLeastRow, TrackChoices::kGreatestRow);
  visit("snap_to_matches", it.snaps_to_matches);
  visit("filters", it.filters);
  visit("source_paths", it.substitutions);
  visit("editor", it.editor);
}

template <typename T>
concept Plain = std::is_same_v<T, bool> || std::is_same_v<T, std::string>;
template <typename T>
concept List = requires(T list, typename T::value_type member) {
  list.insert(list.end(), member);
}
&&!Plain<T>;
using Texts = std::map<std::string, std::string>;

struct Writer {
  Json json = Json::object();

  template <typename T>
  static Json of(T value) {
    if constexpr (Plain<T> || std::is_same_v<T, Texts>) {
      return value;
    } else if constexpr (std::is_same_v<T, Pattern>) {
      return value.source();
    } else if constexpr (std::is_same_v<T, std::optional<Range>>) {
      return value ? of(*value) : Json();
    } else if constexpr (List<T>) {
      Json list = Json::array();
      for (const auto& member : value) list.push_back(of(member));
      return list;
    } else {
      Writer writer;
      fields(writer, value);
      return writer.json;
    }
  }

  void operator()(const char* key, const auto& value) { json[key] = of(value); }
  void number(const char* key, auto value, auto, auto) { json[key] = value; }
  void word(const char* key, auto value, const auto& words) { json[key] = words[static_cast<size_t>(value)]; }
};

struct ParseError : std::runtime_error {
  ParseError(const std::string& key, const std::string& what) : runtime_error(key + " " + what) {}
};

struct Parser {
  const Json& json;

  static void require(bool is_right, const std::string& key, const std::string& kind) {
    if (!is_right) throw ParseError(key, "must be " + kind);
  }

  static void read(const Json& from, const std::string& key, Pattern& pattern) {
    require(from.is_string(), key, "a text");
    Result<Pattern> compiled = Pattern::expression(from.get<std::string>());
    if (!compiled.ok()) throw ParseError(key, "is not a regular expression: " + compiled.error().message);
    pattern = *compiled;
  }

  static void read(const Json& from, const std::string& key, Texts& texts) {
    require(from.is_object(), key, "an object");
    for (auto each = from.begin(); each != from.end(); ++each) {
      const std::string name = '"' + each.key() + "\" in " + key;
      read(*each, name, texts[each.key()]);
      if (Pattern pattern; key == quoted("filters")) read(*each, name, pattern);
    }
  }

  template <typename T>
  static void read(const Json& from, const std::string& key, T& value) {
    if constexpr (Plain<T>) {
      constexpr bool kIsFlag = std::is_same_v<T, bool>;
      require(kIsFlag ? from.is_boolean() : from.is_string(), key, kIsFlag ? "true or false" : "a text");
      value = from.get<T>();
    } else if constexpr (std::is_same_v<T, std::optional<Range>>) {
      if (!from.is_null()) read(from, key, value.emplace());
    } else if constexpr (List<T>) {
      require(from.is_array(), key, "a list");
      for (const Json& each : from) {
        typename T::value_type member;
        read(each, "each of " + key, member);
        value.insert(value.end(), std::move(member));
      }
    } else {
      require(from.is_object(), key, "an object");
      Parser parser{from};
      fields(parser, value);
    }
  }

  static std::string quoted(const char* key) { return '"' + std::string(key) + '"'; }

  void operator()(const char* key, auto& value) const {
    if (json.contains(key)) read(json[key], quoted(key), value);
  }

  template <typename T>
  void number(const char* key, T& value, T least, T most) const {
    if (!json.contains(key)) return;
    const Json& from = json[key];
    const bool is_in_range = from.is_number() && from.get<double>() >= static_cast<double>(least) &&
                             from.get<double>() <= static_cast<double>(most);
    require(is_in_range, quoted(key), "a number from " + Json(least).dump() + " to " + Json(most).dump());
    value = std::clamp(from.get<T>(), least, most);
  }

  template <typename T>
  void word(const char* key, T& value, const auto& words) const {
    if (!json.contains(key)) return;
    const auto found = std::find_if(words.begin(), words.end(), [&](const char* each) { return json[key] == each; });
    require(found != words.end(), quoted(key), std::string("a word such as \"") + words[0] + '"');
    value = static_cast<T>(found - words.begin());
  }
};

Json parse(std::string_view contents) {
  // Copying and writing recurse, so a file must not nest without end.
  constexpr int kDeepest = 32;
  const auto check = [](int depth, Json::parse_event_t, const Json&) {
    Parser::require(depth <= kDeepest, "it", "nested less deeply");
    return true;
  };
  return Json::parse(contents, check, true, true);
}

/// With a `key`, the value is under that, which tells this kind of file from others.
template <typename T>
Result<T> read_as(std::string_view contents, const char* key = nullptr) try {
  Result<std::string> text = decode_text(contents);
  if (!text.ok()) return text.error();
  if (text->empty()) return Error{"it is empty"};
  const Json json = parse(*text);
  if (key != nullptr && !json.contains(key)) return Error{"it has no " + Parser::quoted(key)};
  T value;
  Parser::read(key != nullptr ? json[key] : json, key != nullptr ? Parser::quoted(key) : "it", value);
  return value;
} catch (const Json::exception& error) {
  std::string_view words = error.what();
  words.remove_prefix(words.find("] ") + 2);
  return Error{printable(words.substr(0, words.find("; last read")))};
} catch (const ParseError& error) {
  return Error{printable(error.what())};
}

std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// A merge patch, as in RFC 7386.
Json difference(const Json& before, const Json& after) {
  Json patch = Json::object();
  for (auto old = before.begin(); old != before.end(); ++old) {
    if (!after.contains(old.key())) patch[old.key()] = nullptr;
  }
  for (auto each = after.begin(); each != after.end(); ++each) {
    const Json old = before.value(each.key(), Json());
    if (old != *each) patch[each.key()] = old.is_object() ? difference(old, *each) : *each;
  }
  return patch;
}

}  // namespace

Result<Preferences> read_preferences(std::string_view contents) {
  return read_as<Preferences>(contents);
}

std::string change_preferences(std::string_view contents, const Preferences& before, const Preferences& after) {
  Json json = read_preferences(contents).ok() ? parse(*decode_text(contents)) : Writer::of(before);
  json.merge_patch(difference(Writer::of(before), Writer::of(after)));
  return text_of(json, 2);
}

Result<TrackChoices> read_template(std::string_view contents) {
  return read_as<TrackChoices>(contents, "tracks");
}

std::string template_text(const TrackChoices& tracks) {
  return text_of({{"tracks", Writer::of(tracks)}}, 2);
}

Result<SavedViews> read_views(std::string_view contents) {
  Result<SavedViews> saved = read_as<SavedViews>(contents);
  if (saved.ok() && saved->views.empty()) return Error{"it has no view"};
  return saved;
}

std::string views_text(const SavedViews& saved) {
  return text_of(Writer::of(saved), -1);
}

}  // namespace kymo::viewer
