#include "client/formats/perf_script/functions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "client/formats/builder/untimed.hpp"

namespace kymo::formats {
namespace {

/// Further functions of one name share the last of these rows.
constexpr size_t kMostFunctionsOfName = 1024;

/// Whether the symbol stands for any code, and so is one name in every module.
bool is_placeholder(std::string_view symbol) {
  return symbol == "[unknown]" || symbol == kNoStackName;
}

/// A runtime compiles one function again and again, to other addresses, and names these files after its pid.
bool is_generated_code(std::string_view module) {
  const std::string_view name = module.substr(module.rfind('/') + 1);
  return (name.starts_with("perf-") && name.ends_with(".map")) || name.starts_with("jitted-");
}

/// Whether other files' functions can have lines of this file inlined.
bool is_inlined_elsewhere(std::string_view file) {
  const std::string_view name = file.substr(file.rfind('/') + 1);
  const size_t dot = name.rfind('.');
  constexpr std::string_view kEndings[] = {".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".tcc", ".rs", ".go"};
  return dot == std::string_view::npos || std::ranges::count(kEndings, name.substr(dot)) != 0;
}

/// Whether the address is in the range where each process loads its modules at randomized addresses.
bool is_randomized(uint64_t address) {
  return address >= uint64_t{1} << 32U && address < uint64_t{1} << 63U;
}

std::optional<uint64_t> start_of(const PerfFrame& frame) {
  // An inlined frame has the offset of the function that contains it.
  if (!frame.offset || frame.is_inlined || is_generated_code(frame.module) || is_placeholder(frame.symbol))
    return std::nullopt;
  return frame.address - *frame.offset;
}

std::string_view module_of(const PerfFrame& frame) {
  constexpr std::string_view kDeleted = " (deleted)";
  const std::string_view module = frame.module;
  if (is_generated_code(module) || is_placeholder(frame.symbol)) return {};
  return module.substr(0, module.size() - (module.ends_with(kDeleted) ? kDeleted.size() : 0));
}

}  // namespace

bool PerfFunctions::is_function_of(const Function& function, const PerfFrame& frame, std::string_view module,
                                   size_t process_hash) {
  constexpr uint64_t kPageBytes = 4096;
  const std::optional<uint64_t> start = start_of(frame);
  if (function.start.has_value() != start.has_value() || function.is_inlined != frame.is_inlined) return false;
  if (!start) {
    const bool is_file_in_doubt =
        !frame.is_inlined && (is_inlined_elsewhere(function.file) || is_inlined_elsewhere(frame.file));
    return function.module == module && (function.file == frame.file || is_file_in_doubt);
  }
  const bool overlaps =
      *start == *function.start || (*start <= function.last_address && *function.start <= frame.address);
  // A module is loaded at a multiple of the page size, and perf prints some addresses relative to that.
  const bool has_other_base = is_randomized(*start) != is_randomized(*function.start) ||
                              (is_randomized(*start) && process_hash != function.process_hash);
  return (overlaps || (has_other_base && (*start - *function.start) % kPageBytes == 0)) && function.module == module;
}

uint32_t PerfFunctions::add(const PerfFrame& frame, std::string_view process, bool is_innermost) {
  const bool is_full = frame_count_ > Builder::kMostNames || text_bytes_ > Builder::kMostNameBytes;
  const auto refuse = [&] {
    builder_.report("a name past the limit of 1,000,000 names, or of 256 MiB for all, is shown as (no name)");
    return 0U;
  };
  if (is_full && !symbols_.contains(frame.symbol)) return refuse();
  Functions& functions = symbols_[frame.symbol];
  const std::string_view module = module_of(frame);
  const size_t process_hash = std::hash<std::string_view>()(process);
  auto function = std::find_if(functions.begin(), functions.end(),
                               [&](const Function& each) { return is_function_of(each, frame, module, process_hash); });
  if (function == functions.end() && functions.size() == kMostFunctionsOfName) {
    builder_.report("a function past the limit of 1,024 of one name shares the row of another");
    --function;
  } else if (function == functions.end()) {
    if (is_full) return refuse();
    function = functions.insert(function, {.module = std::string(module),
                                           .start = start_of(frame),
                                           .process_hash = process_hash,
                                           .is_inlined = frame.is_inlined});
    text_bytes_ += frame.symbol.size() + module.size();
  }

  function->has_own_samples |= is_innermost;
  if (function->start == start_of(frame)) function->last_address = std::max(function->last_address, frame.address);
  const uint64_t offset = frame.offset.value_or(0);
  if (!frame.file.empty() &&
      (function->file.empty() || std::pair(is_inlined_elsewhere(frame.file), offset) <
                                     std::pair(is_inlined_elsewhere(function->file), function->file_offset))) {
    function->file = frame.file;
    function->file_offset = offset;
  }
  const std::pair source(frame.file, frame.line);
  if (const auto known = function->frames.find(source); known != function->frames.end()) return known->second;
  if (is_full) return function->frames.begin()->second;
  text_bytes_ += frame.file.size();
  return function->frames[source] = frame_count_++;
}

void PerfFunctions::join_incomplete(Functions& functions) {
  for (Function& part : functions) {
    if (part.start) continue;
    const auto can_be = [&](const Function& whole) {
      const bool is_better_known = whole.start || (part.is_inlined && !whole.is_inlined);
      return is_better_known && (part.module.empty() || part.module == whole.module) &&
             (part.file.empty() || whole.file.empty() || part.file == whole.file);
    };
    if (std::ranges::count_if(functions, can_be) != 1) continue;
    const Function& whole = *std::ranges::find_if(functions, can_be);
    part.module = whole.module;
    part.file = whole.file;
  }
}

void PerfFunctions::name_frames(const std::string& symbol, Functions& functions, std::vector<Builder::Name>& names) {
  join_incomplete(functions);
  std::ranges::stable_sort(functions, {}, &Function::start);
  const auto has_own_samples = [](const Function& each) { return each.has_own_samples; };
  const auto is_in_other_module = [&](const Function& each) { return each.module != functions[0].module; };
  // Every program has a `main`. If only one function of a name has samples of its own, it keeps the bare name.
  const bool has_leader =
      std::ranges::count_if(functions, has_own_samples) == 1 && std::ranges::any_of(functions, is_in_other_module);
  for (const Function& function : functions) {
    // Functions that only their addresses tell apart are numbered, since addresses change with each build.
    const auto is_alike = [&](const Function& each) {
      return each.start && each.module == function.module && each.file == function.file;
    };
    const bool is_numbered = function.start && std::ranges::count_if(functions, is_alike) > 1;
    const std::string number =
        is_numbered ? fmt::format("{:04}", std::count_if(&std::as_const(functions)[0], &function, is_alike) + 1) : "";
    for (const auto& [source, frame] : function.frames) {
      const auto& [file, line] = source;
      names[frame] = is_placeholder(symbol)
                         ? builder_.name(symbol)
                         : builder_.function({.name = symbol,
                                              .file = function.file,
                                              .line = file == function.file ? line : 0,
                                              .module = function.module,
                                              .discriminator = number,
                                              .is_line_of_sample = true,
                                              .keeps_bare_name = has_leader && function.has_own_samples});
    }
  }
}

std::vector<Builder::Name> PerfFunctions::names() {
  std::vector<Builder::Name> names(frame_count_);
  for (auto& [symbol, functions] : symbols_) name_frames(symbol, functions, names);
  return names;
}

}  // namespace kymo::formats
