#include "client/analysis/source/embedded.hpp"

#include <algorithm>

#include "client/analysis/units.hpp"

namespace kymo::analysis {

std::optional<SourceFile> embedded_source(const Store& store, std::span<const Attachment> attachments,
                                          const std::string& path) {
  const auto found = std::ranges::find_if(
      attachments, [&](const Attachment& each) { return each.kind == Attachment::Kind::source && each.name == path; });
  const std::optional<std::vector<uint8_t>> contents =
      found != attachments.end() ? found->contents(store) : std::nullopt;
  if (!contents) return std::nullopt;
  Result<SourceFile> file = parse_source(path, std::string(as_text(*contents)));
  if (!file.ok()) return std::nullopt;
  file->is_embedded = true;
  return std::move(*file);
}

Result<FunctionCode> CodeFinder::find(const std::string& module, uint64_t address) const {
  const auto found = std::ranges::find_if(attachments, [&](const Attachment& each) {
    return each.kind == Attachment::Kind::code && address - each.address < each.size && each.name == module;
  });
  const std::optional<std::vector<uint8_t>> contents =
      found != attachments.end() ? found->contents(*store) : std::nullopt;
  std::optional<FunctionCode> embedded = contents ? FunctionCode::read(*contents) : std::nullopt;
  const auto has_line = [&](const CodeFrame& frame) { return frame.line != 0; };
  if (embedded && std::ranges::any_of(embedded->frames_at(address), has_line)) return std::move(*embedded);
  Module& local = modules.find(module);
  local.load_lines();
  Result<FunctionCode> code = read_function(local, path_of_module(module), address);
  return code.ok() || !embedded ? std::move(code) : std::move(*embedded);
}

std::string describe_attachments(std::span<const Attachment> attachments) {
  uint64_t files = 0;
  uint64_t bytes = 0;
  for (const Attachment& each : attachments) {
    files += each.kind == Attachment::Kind::source ? 1 : 0;
    bytes += each.extent.size;
  }
  std::string text = files != 0 ? count_of(files, "source file") : "";
  if (files != attachments.size())
    text += (files != 0 ? " and the machine code of " : "the machine code of ") +
            count_of(attachments.size() - files, "function");
  return text.empty() ? text : text + ", " + format_bytes(to_double(bytes));
}

}  // namespace kymo::analysis
