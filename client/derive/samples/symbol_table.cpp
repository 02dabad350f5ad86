#include "client/derive/samples/symbol_table.hpp"

#include <fmt/core.h>

#include "client/symbols/native/debug_downloads.hpp"
#include "client/symbols/native/packages.hpp"

namespace kymo::derive {
namespace {

std::vector<CodeFrame> named_by_address(const std::string& text, const Module& module, uint64_t address) {
  const std::string_view name = name_of_module(text);
  const std::optional<ElfSymbol> function =
      module.binary() != nullptr && !name.starts_with('[') ? module.binary()->function_around(address) : std::nullopt;
  if (!function) return {};
  return {{fmt::format("{}+{:#x}", name, function->start)}};
}

}  // namespace

bool SymbolTable::read_symbols(Bytes body, StoredSymbols& symbols, size_t& room) {
  std::vector<uint8_t> contents;
  if (room == 0 || !unpack(body, kMaxStreamChunkBytes, contents)) return room != 0;
  room -= std::min(room, contents.size());
  for (ByteReader in(contents); !in.done();) {
    std::pair<std::string, uint64_t> key{in.get_text(), in.get_uint()};
    std::vector<CodeFrame> frames;
    for (size_t count = in.get_count(); count != 0 && in.ok(); --count) {
      room -= std::min(room, 2 * sizeof(CodeFrame));
      if (room == 0) return false;
      frames.push_back({std::string(in.get_text()), std::string(in.get_text()), std::string(in.get_text()),
                        in.get_uint32(), std::string(in.get_text()), in.get_uint32()});
    }
    if (in.ok() && !frames.empty()) symbols[std::move(key)] = std::move(frames);
  }
  return true;
}

void SymbolTable::learn(Bytes body) {
  size_t room = SIZE_MAX;
  read_symbols(body, stored_symbols_, room);
}

bool SymbolTable::learn_relayed(Bytes body) {
  return read_symbols(body, relayed_symbols_, room_for_relayed_);
}

std::vector<CodeFrame> SymbolTable::frames_at(const std::string& module, uint64_t address, TrackWriter& writer) {
  constexpr size_t kBatchBytes = size_t{1} << 20U;
  const bool is_relayed = writer.stream().source.is_relayed;
  // When a capture is indexed again, a relay's symbols are among the stored ones.
  const StoredSymbols& known = is_relayed && stored_symbols_.empty() ? relayed_symbols_ : stored_symbols_;
  const auto learnt = known.find({std::string(id_of_module(module)), address});
  if (learnt != known.end() && learnt->second.back().line != 0) {
    if (is_relayed) relayed_with_lines_.insert(module);
    return learnt->second;
  }
  Module& found = (is_relayed ? relayed_modules_ : modules_).find(module);
  std::vector<CodeFrame> frames = found.frames_at(address);
  const bool is_learnt = learnt != known.end();
  if (is_learnt && !has_no_name(learnt->second[0]) && (frames.empty() || frames.back().line == 0))
    return learnt->second;
  if (frames.empty()) {
    explain(module, found, writer);
    if (is_learnt) return learnt->second;
    frames = named_by_address(module, found, address);
    if (frames.empty()) return frames;
  } else {
    has_found_any_ = true;
  }
  unwritten_symbols_.put_text(id_of_module(module));
  unwritten_symbols_.put_uint(address);
  unwritten_symbols_.put_uint(frames.size());
  for (const CodeFrame& frame : frames) {
    for (const std::string* text : {&frame.name, &frame.signature, &frame.own_file}) unwritten_symbols_.put_text(*text);
    unwritten_symbols_.put_uint(frame.own_line);
    unwritten_symbols_.put_text(frame.file);
    unwritten_symbols_.put_uint(frame.line);
  }
  if (unwritten_symbols_.size() > kBatchBytes) flush(writer);
  return frames;
}

std::vector<CodeFrame> SymbolTable::stack_at(const std::string& module, uint64_t address, TrackWriter& writer) {
  std::vector<CodeFrame> frames = frames_at(module, address, writer);
  if (frames.empty()) frames.push_back({bracketed(name_of_module(module))});
  return frames;
}

void SymbolTable::note_sample_in(const std::string& module, const TrackWriter& writer) {
  constexpr uint64_t kEnoughSamples = 20;
  if (downloads_ == nullptr || ++samples_[module] != kEnoughSamples || relayed_with_lines_.contains(module)) return;
  if (!(writer.stream().source.is_relayed ? relayed_modules_ : modules_).find(module).has_debug_info())
    downloads_->request(module);
}

void SymbolTable::explain(const std::string& text, const Module& module, TrackWriter& writer) {
  const std::string_view name = name_of_module(text);
  if (name.starts_with('[') || !explained_.insert(text).second) return;
  const bool is_missing = module.binary() == nullptr && !writer.stream().source.is_relayed;
  if (!module.mismatched_file().empty()) {
    const std::string mismatch = fmt::format("{} is not used for [{}]: it has another build id than {}",
                                             module.mismatched_file(), name, id_of_module(text));
    writer.remark({mismatch, !last_folder_.empty() || module.binary() == nullptr});
    if (first_mismatch_.empty() && !last_folder_.empty() && module.mismatched_file().starts_with(last_folder_))
      first_mismatch_ = mismatch;
  } else if (is_missing && is_windows_module(std::string(path_of_module(text)))) {
    writer.remark({fmt::format("[{}] is a Windows (PE) file, whose functions Kymo cannot name", name), true});
  } else if (is_missing) {
    writer.remark(
        {fmt::format("[{}] was not found, or is damaged; --symbols DIR or Load symbols can name its functions", name),
         true});
  } else {
    writer.remark(
        {fmt::format("{} has code without a symbol; --symbols DIR or Load symbols can use a debug file", name)});
  }
}

void SymbolTable::flush(TrackWriter& writer) {
  if (unwritten_symbols_.size() != 0)
    writer.write(ChunkKind::symbols, [&](Buffer& body) { body.put_packed(unwritten_symbols_.written()); });
  unwritten_symbols_ = {};
}

}  // namespace kymo::derive
