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
constexpr auto kPanelNames = [] {
  std::array<const char*, kPanelCount> names{};
  for (const PanelTraits& row : kPanelTraits) names[static_cast<size_t>(row.kind)] = row.stored_name;
  return names;
}();
constexpr std::array kNodeNames{"group", "timeline", "row", "column"};
constexpr std::array kModeNames{"automatic", "preset", "own"};
constexpr std::array kSelectionNames{"none", "zone", "interval", "point"};
constexpr float kLongestSide = 32'000;

using Layouts = std::map<std::string, PanelLayout>;

/// None for a name that this version does not know.
std::optional<PanelKind> panel_named(const std::string& name) {
  const auto* found = std::find(kPanelNames.begin(), kPanelNames.end(), name);
  if (found == kPanelNames.end()) return std::nullopt;
  return static_cast<PanelKind>(found - kPanelNames.begin());
}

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

void fields(auto& visit, SavedSelection& selection) {
  visit.word("kind", selection.kind, kSelectionNames);
  visit.word("track_kind", selection.shown_in.kind, kKindNames);
  visit.number("track", selection.shown_in.index, 0U, UINT32_MAX);
  visit.number("source", selection.source, 0U, UINT32_MAX);
  visit.number("depth", selection.depth, 0U, UINT32_MAX);
  visit("span", selection.span);
  visit("in_view", selection.was_in_view);
}

void fields(auto& visit, SavedCursor& cursor) {
  bool has_caret = cursor.caret.has_value();
  Nanos caret = cursor.caret.value_or(0);
  visit("caret", has_caret);
  visit.number("caret_ns", caret, kStartOfTime, kEndOfTime);
  if (has_caret) cursor.caret = caret;
  visit("selection", cursor.selection);
}

void fields(auto& visit, SavedViews& saved) {
  visit("cursors", saved.cursors);
  visit("views", saved.views);
  visit.number("current", saved.current, size_t{0}, std::max<size_t>(saved.views.size(), 1) - 1);
}

/// A panel's name, which is ignored if it is unknown.
void panel_field(auto& visit, const char* key, auto& panel) {
  const std::optional<PanelKind> before = panel;
  std::string name = before ? panel_traits(*before).stored_name : "";
  visit(key, name);
  if (const std::optional<PanelKind> named = panel_named(name)) panel = *named;
}

void fields(auto& visit, PanelNode& node) {
  visit.word("kind", node.kind, kNodeNames);
  visit.number("size", node.size, 1.0F, PanelNode::kGreatestSize);
  if (node.is_split()) visit("parts", node.parts);
  if (node.kind != PanelNode::Kind::group) return;
  std::vector<std::string> names;
  for (const PanelKind panel : std::exchange(node.tabs, {})) names.emplace_back(panel_traits(panel).stored_name);
  visit("tabs", names);
  for (const std::string& name : names) {
    if (const std::optional<PanelKind> panel = panel_named(name)) node.tabs.push_back(*panel);
  }
  panel_field(visit, "current", node.current);
}

void fields(auto& visit, PanelWindow& window) {
  constexpr int kFarthest = static_cast<int>(kLongestSide) * 4;
  visit("panels", window.root);
  visit("placed", window.box.has_position);
  visit.number("left", window.box.left, -kFarthest, kFarthest);
  visit.number("top", window.box.top, -kFarthest, kFarthest);
  visit.number("width", window.box.width, 0, static_cast<int>(kLongestSide));
  visit.number("height", window.box.height, 0, static_cast<int>(kLongestSide));
  panel_field(visit, "home", window.home);
}

void fields(auto& visit, Arrangement& it) {
  visit.word("mode", it.mode, kModeNames);
  visit.word("preset", it.preset, kPresetNames);
  panel_field(visit, "active", it.active);
  visit("own", it.own);
  if (it.mode == Arrangement::Mode::own && !it.has_own()) it.mode = Arrangement::Mode::automatic;
  visit("saved", it.saved);
  std::erase_if(it.saved, [](const auto& each) { return each.second.windows.empty(); });
  // A preset that is as it is built in is stored without windows, so that it follows later versions.
  const Arrangement built_in;
  Layouts presets;
  for (size_t index = 0; index < kPresetNames.size(); ++index)
    presets[kPresetNames[index]] = it.presets[index] != built_in.presets[index] ? it.presets[index] : PanelLayout();
  visit("presets", presets);
  for (size_t index = 0; index < kPresetNames.size(); ++index) {
    const PanelLayout& stored = presets[kPresetNames[index]];
    it.presets[index] = stored.windows.empty() ? built_in.presets[index] : stored;
  }
}

/// Release 0.1.0 had one tab and two sizes. Those that the user had changed go into every preset.
void migrate_panels(auto& visit, Arrangement& it) {
  constexpr float kOldWidth = 300;
  constexpr float kOldHeight = 270;
  PanelKind tab = PanelKind::statistics;
  float width = kOldWidth;
  float height = kOldHeight;
  visit.word("tab", tab, kPanelNames);
  visit.number("side_panel_width", width, 1.0F, kLongestSide);
  visit.number("bottom_panel_height", height, 1.0F, kLongestSide);
  it.active = tab;
  for (size_t index = 0; index < it.presets.size(); ++index) {
    it.presets[index] =
        preset_layout(static_cast<Preset>(index), width, height != kOldHeight ? std::optional(height) : std::nullopt);
    if (tab != PanelKind::statistics) it.presets[index].show(tab);
  }
}

void fields(auto& visit, Preferences& it) {
  visit("light", it.is_light);
  visit.number("scale", it.scale, Preferences::kLeastScale, Preferences::kGreatestScale);
  visit.number("window_width", it.window_width, 0, static_cast<int>(kLongestSide));
  visit.number("window_height", it.window_height, 0, static_cast<int>(kLongestSide));
  visit("maximized", it.is_maximized);
  visit("side_panel", it.shows_details);
  visit("bottom_panel", it.shows_tables);
  visit("overview", it.shows_overview);
  visit.number("overview_height", it.overview_height, Preferences::kLeastOverviewHeight, kLongestSide);
  visit.number("names_width", it.names_width, Preferences::kLeastNamesWidth, kLongestSide);
  if (visit.kIsReading) migrate_panels(visit, it.arrangement);
  visit("workspace", it.arrangement);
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
  static constexpr bool kIsReading = false;

  Json json = Json::object();

  template <typename T>
  static Json of(T value) {
    if constexpr (Plain<T> || std::is_same_v<T, Texts>) {
      return value;
    } else if constexpr (std::is_same_v<T, Pattern>) {
      return value.source();
    } else if constexpr (std::is_same_v<T, std::optional<Range>>) {
      return value ? of(*value) : Json();
    } else if constexpr (std::is_same_v<T, PanelLayout>) {
      // As a list, a layout is replaced as a whole when two windows' changes are merged.
      return of(value.windows);
    } else if constexpr (std::is_same_v<T, Layouts>) {
      Json object = Json::object();
      for (const auto& [name, layout] : value) object[name] = of(layout);
      return object;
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
  static constexpr bool kIsReading = true;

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

  static void read(const Json& from, const std::string& key, PanelLayout& layout) {
    layout.windows.clear();
    read(from, key, layout.windows);
    if (!layout.windows.empty()) layout.repair();
  }

  static void read(const Json& from, const std::string& key, Layouts& layouts) {
    require(from.is_object(), key, "an object");
    for (auto each = from.begin(); each != from.end(); ++each)
      read(*each, '"' + each.key() + "\" in " + key, layouts[each.key()]);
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
  constexpr int kDeepest = 64;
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
