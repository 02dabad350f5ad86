#include "client/analysis/source/annotation.hpp"

#include <algorithm>
#include <set>

#include "client/capture/model/sample_frames.hpp"

namespace kymo::analysis {
namespace {

template <typename Key>
void add(std::map<Key, MetricValues>& all, std::set<Key>& counted, const Key& key, int64_t weight, bool is_innermost) {
  if (is_innermost) add_to(all[key].self, weight);
  if (counted.insert(key).second) add_to(all[key].inclusive, weight);
}

template <typename Key>
Key hottest_of(const std::map<Key, int64_t>& all) {
  const auto found = std::max_element(all.begin(), all.end(),
                                      [](const auto& left, const auto& right) { return left.second < right.second; });
  return found != all.end() ? found->first : Key();
}

}  // namespace

std::optional<Annotation> annotate(Reader& reader, const Snapshot& snapshot, const Scope& scope, const Site& function,
                                   const OnProgress& on_progress) {
  Annotation result;
  std::map<uint32_t, int64_t> own_lines;
  std::map<std::pair<NameId, uint64_t>, int64_t> own_code;
  // A module's name stands for all its nameless functions, and the outermost of those is on every stack.
  const bool is_module = reader.dictionary().text(function.name).starts_with('[');
  const auto take = [&](std::span<const SiteId> positions, int64_t weight) {
    add_to(result.total, weight);
    std::set<uint32_t> lines;
    std::set<std::pair<NameId, uint64_t>> addresses;
    const Site& last = reader.dictionary().site(positions.back());
    const Site* own = nullptr;
    for (const SiteId& position : positions) {
      const Site& site = reader.dictionary().site(position);
      const bool has_line = site.file == function.file && site.line != 0;
      if (has_line) add(result.lines, lines, site.line, weight, &position == &positions.back());
      // Functions that are inlined into each other are at one address.
      const std::pair location{site.module, site.address};
      if (site.module != 0 && !addresses.contains(location))
        add(result.code, addresses, location, weight, site.module == last.module && site.address == last.address);
      if (site.name != function.name) continue;
      if (has_line) add_to(own_lines[site.line], weight);
      own = &site;
      if (site.module != 0 && !is_module) add_to(own_code[location], weight);
    }
    if (own != nullptr && own->module != 0 && is_module) add_to(own_code[{own->module, own->address}], weight);
  };
  if (!visit_samples(reader, snapshot, scope, on_progress, take)) return std::nullopt;

  // A position has only its function's recorded name. To exclude other functions of that name, read the positions again
  // from the stacks under this function: each of those stacks starts with a position in it.
  if (const NameId shown = reader.dictionary().shown_name(function); shown != function.name) {
    Scope under = scope;
    under.range = scope.extent();
    under.call.reset();
    under.function = shown;
    own_lines.clear();
    own_code.clear();
    const auto take_own = [&](std::span<const SiteId> positions, int64_t weight) {
      const Site& site = reader.dictionary().site(positions.front());
      if (site.file == function.file && site.line != 0) add_to(own_lines[site.line], weight);
      if (site.module != 0) add_to(own_code[{site.module, site.address}], weight);
    };
    if (!visit_samples(reader, snapshot, under, {}, take_own)) return std::nullopt;
  }
  result.hottest_line = hottest_of(own_lines);
  result.last_line = own_lines.empty() ? 0 : own_lines.rbegin()->first;
  result.hottest_code = hottest_of(own_code);
  return result;
}

const char* reason_for_no_code(const Dictionary& dictionary, const Site& function) {
  switch (kind_of_frame(dictionary, function)) {
    case FrameKind::kernel: return "this is the kernel's code, of which Kymo records only the names";
    case FrameKind::unsampled: return "this is running time that no sample could place";
    case FrameKind::runnable: return "this is time in which the thread waited for a core, and ran no code";
    case FrameKind::blocked:
      return "this is a wait, in which the thread ran no code; its caller is the code that waited";
    default: return nullptr;
  }
}

Result<CodeListing> list_code(const CodeFinder& finder, const Dictionary& dictionary, const Site& function,
                              const Annotation& annotation) {
  if (const char* reason = reason_for_no_code(dictionary, function)) return Error{reason};
  const auto [name, address] =
      annotation.hottest_code.first != 0 ? annotation.hottest_code : std::pair(function.module, function.address);
  if (address == 0) {
    return Error{
        function.module != 0 || annotation.total != 0
            ? "no function of this name has samples in this scope"
            : "a zone from a macro has no address; record with --sample HZ, or compile with -finstrument-functions"};
  }
  const std::string& text = dictionary.text(name);
  Result<FunctionCode> code = finder.find(text, address);
  if (!code.ok()) return code.error();
  Result<std::vector<Instruction>> instructions = disassemble(*code);
  if (!instructions.ok()) return instructions.error();
  CodeListing listing{code->name, std::string(name_of_module(text))};
  listing.module_id = name;
  listing.arrows = jump_arrows(*instructions);
  // The C library's functions are recorded without lines.
  listing.file = function.line == 0 && !code->frames_at(address).empty() ? code->frames_at(address)[0].file
                                                                         : dictionary.text(function.file);
  for (Instruction& instruction : *instructions) {
    CodeListing::Row row;
    for (const CodeFrame& frame : code->frames_at(instruction.address)) {
      if (frame.file == listing.file && (row.line == 0 || frame.name == dictionary.text(function.name)))
        row.line = frame.line;
    }
    for (auto each = annotation.code.lower_bound({name, instruction.address});
         each != annotation.code.lower_bound({name, instruction.address + instruction.size}); ++each)
      row.values = {row.values.self + each->second.self, row.values.inclusive + each->second.inclusive};
    if (instruction.address <= address) listing.hottest = listing.rows.size();
    row.instruction = std::move(instruction);
    listing.rows.push_back(std::move(row));
  }
  for (size_t index = 0; index < listing.arrows.size(); ++index) {
    const JumpArrow& arrow = listing.arrows[index];
    for (const size_t source : arrow.sources) listing.rows[source].arrow = index;
    listing.lanes = std::max(listing.lanes, arrow.lane.value_or(0) + 1);
  }
  return listing;
}

std::optional<int64_t> weight_of_code(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                      const CodeListing& listing, const OnProgress& on_progress) {
  int64_t total = 0;
  if (listing.rows.empty()) return total;
  const Instruction& last = listing.rows.back().instruction;
  const auto is_listed = [&](SiteId position) {
    const Site& site = reader.dictionary().site(position);
    return site.module == listing.module_id && site.address >= listing.rows[0].instruction.address &&
           site.address < last.address + last.size;
  };
  const auto take = [&](std::span<const SiteId> positions, int64_t weight) {
    if (std::ranges::any_of(positions, is_listed)) add_to(total, weight);
  };
  return visit_samples(reader, snapshot, scope, on_progress, take) ? std::optional(total) : std::nullopt;
}

}  // namespace kymo::analysis
