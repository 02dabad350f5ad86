#include "client/derive/samples/unnamed_code.hpp"

#include <fmt/core.h>

#include "client/symbols/native/module.hpp"
#include "client/symbols/native/packages.hpp"

namespace kymo::derive {

void UnnamedCode::take(const Observation& observation) {
  if (observation.kind != Observed::mapping) return;
  const std::string_view name = name_of_module(observation.text);
  has_node_ |= name == "node" || name == "nodejs" || name.starts_with("libnode.so");
}

void UnnamedCode::count(const std::string* module, bool has_name) {
  constexpr uint64_t kSamplesPerReport = 4096;
  if (!has_name) ++unnamed_[module].samples;
  if (++samples_ % kSamplesPerReport == 0) report();
}

void UnnamedCode::report() {
  constexpr uint64_t kLeastSamples = 50;
  for (auto& [module, count] : unnamed_) {
    if (module != nullptr && name_of_module(*module).starts_with('[')) continue;
    if (count.samples < kLeastSamples || count.samples * 10 < samples_ || std::exchange(count.is_reported, true))
      continue;
    // No debug file would help, and the symbol table has said why.
    if (module != nullptr && is_windows_module(std::string(path_of_module(*module)))) continue;
    const std::string advice =
        module != nullptr ? advice_on_symbols(std::string(path_of_module(*module)))
        : has_node_       ? "let Kymo launch node, or start it with --perf-basic-prof --interpreted-frames-native-stack"
                          : "have its just-in-time compiler write a perf map or a jitdump file";
    writer_.remark(
        {fmt::format("{} % of the samples are in {} without names; to name it, {}", 100 * count.samples / samples_,
                     module != nullptr ? fmt::format("code of {}", name_of_module(*module)) : "generated code", advice),
         true});
  }
}

}  // namespace kymo::derive
