#include "client/formats/firefox/tables.hpp"

namespace kymo::formats {

FirefoxColumn::FirefoxColumn(const JsonValue& array) : end_(array.text.data() + array.text.size()) {
  JsonElements elements(array);
  for (JsonValue value; starts_.size() < kMostRows && elements.next(value);)
    starts_.push_back(value.text.data() - (value.is_string() ? 1 : 0));
}

JsonValue FirefoxColumn::operator[](size_t row) const {
  if (row >= starts_.size()) return {};
  JsonCursor cursor({starts_[row], static_cast<size_t>(end_ - starts_[row])});
  cursor.step_back();
  JsonValue value;
  return cursor.next_element(value) ? value : JsonValue();
}

FirefoxTables::FirefoxTables(Builder& builder, AddressNames& names, const JsonMembers& owner,
                             const FirefoxColumn& strings, const FirefoxColumn& libraries)
    : builder_(builder), address_names_(names), strings_(strings), libraries_(libraries) {
  const auto read = [&](std::string_view table,
                        std::initializer_list<std::pair<FirefoxColumn*, std::string_view>> columns) {
    const JsonMembers members(owner[table]);
    for (const auto& [column, key] : columns) *column = FirefoxColumn(members[key]);
  };
  read("stackTable", {{&stack_frames_, "frame"}, {&prefixes_, "prefix"}, {&prefix_offsets_, "prefixOffset"}});
  read("frameTable", {{&frame_functions_, "func"}, {&frame_addresses_, "address"}, {&frame_libraries_, "lib"}});
  read("funcTable", {{&function_names_, "name"},
                     {&function_resources_, "resource"},
                     {&function_files_, "fileName"},
                     {&function_sources_, "source"},
                     {&function_lines_, "lineNumber"}});
  read("resourceTable", {{&resource_names_, "name"}, {&resource_libraries_, "lib"}});
  read("sources", {{&source_files_, "filename"}});
  // Without a column of callers, every stack would seem to have one frame.
  stacks_.resize(std::min(stack_frames_.size(), std::max(prefixes_.size(), prefix_offsets_.size())));
}

const std::vector<Builder::Name>& FirefoxTables::names_of(size_t frame) {
  std::vector<Builder::Name>& names = frames_[frame];
  if (!names.empty()) return names;
  const JsonValue function = frame_functions_[frame];
  const JsonValue name = strings_[function_names_[function]];
  const JsonValue resource = function_resources_[function];
  const JsonValue library =
      libraries_[frame_libraries_.size() != 0 ? frame_libraries_[frame] : resource_libraries_[resource]];
  // samply leaves the naming to the viewer, and calls each function by its address.
  const std::optional<size_t> address = index_in(frame_addresses_[frame], INT64_MAX);
  if (address && library && name.text.starts_with("0x"))
    return names = address_names_.at_relative(library["codeId"].plain(), library["path"].plain(), *address);
  if (!name) builder_.report("a frame that is not in the tables is called [unknown]");
  const JsonValue file =
      function_sources_.size() != 0 ? source_files_[function_sources_[function]] : function_files_[function];
  const auto line = static_cast<uint32_t>(index_in(function_lines_[function], UINT32_MAX).value_or(0));
  return names = {builder_.function({.name = name ? name.plain() : "[unknown]",
                                     .file = strings_[file].plain(),
                                     .line = line,
                                     .module = library["name"].plain()})};
}

std::optional<size_t> FirefoxTables::callers_of(size_t row) const {
  if (prefix_offsets_.size() == 0) return index_in(prefixes_[row], row);
  const size_t offset = index_in(prefix_offsets_[row], row + 1).value_or(0);
  return offset != 0 ? std::optional(row - offset) : std::nullopt;
}

std::optional<Builder::Stack> FirefoxTables::stack_for(const JsonValue& index) {
  std::optional<size_t> row = index_in(index, stacks_.size());
  if (!row) return std::nullopt;
  std::vector<size_t> unmade;
  for (; row && stacks_[*row] == Builder::Stack::empty; row = callers_of(*row)) unmade.push_back(*row);
  Builder::Stack stack = row ? stacks_[*row] : Builder::Stack::empty;
  for (auto each = unmade.rbegin(); each != unmade.rend() && builder_.status().ok(); ++each) {
    const size_t frame = index_in(stack_frames_[*each], frame_functions_.size()).value_or(frame_functions_.size());
    for (const Builder::Name name : names_of(frame)) stack = builder_.stack(stack, name);
    stacks_[*each] = stack;
  }
  return stack;
}

}  // namespace kymo::formats
