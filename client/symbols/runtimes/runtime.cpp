#include "client/symbols/runtimes/runtime.hpp"

#include <fmt/format.h>

#include "client/symbols/runtimes/jvm/jvm.hpp"
#include "client/symbols/runtimes/python/python.hpp"

namespace kymo::symbols {

uint64_t RuntimeFrames::address_of(const RuntimeFrame& frame) {
  std::string text;
  for (const std::string_view part : {frame.language, frame.function, frame.signature, frame.file})
    text.append(part.substr(0, std::min(part.find('\0'), size_t{1000}))).push_back('\0');
  std::string key = fmt::format("{}{} {}", text, frame.first_line, frame.line);
  if (const auto known = numbers_.find(key); known != numbers_.end()) return kRuntimeFrames + known->second;
  if (numbers_.size() + 1 == kMaxRuntimeFrames) return kRuntimeFrames;
  const auto number = static_cast<uint32_t>(numbers_.size() + 1);
  numbers_.emplace(std::move(key), number);
  const uint64_t lines[] = {frame.first_line, frame.line};
  observe_({.kind = Observed::runtime_frame, .number = number, .text = text, .addresses = lines});
  return kRuntimeFrames + number;
}

bool has_runtime(const Module& module) {
  return module.binary() != nullptr && (python::is_in(*module.binary()) || jvm::is_in(*module.binary()));
}

std::unique_ptr<Runtime> open_runtime(Module& module, const Mapping& mapping, const RuntimeContext& context) {
  return python::is_in(*module.binary()) ? python::open(module, mapping, context)
                                         : jvm::open(*module.binary(), mapping.bias, context);
}

}  // namespace kymo::symbols
