#include "client/record/observe/processes/untraced_programs.hpp"

#include "client/symbols/native/module.hpp"

namespace kymo::record {

void UntracedPrograms::take(const Observation& observation, Observe observe) {
  const Observed kind = observation.kind;
  const bool has_execed =
      (kind == Observed::named || kind == Observed::found) && (observation.code & Observation::kExec) != 0;
  if (has_execed || (kind == Observed::died && observation.thread == observation.pid))
    warn_if_untraced(observation.pid, observe);
  if (has_execed) programs_[observation.pid].name = observation.text;
  const auto found = kind == Observed::mapping ? programs_.find(observation.pid) : programs_.end();
  if (found == programs_.end()) return;
  Program& program = found->second;
  const std::string_view module = name_of_module(observation.text);
  program.has_code = true;
  program.has_loader |= module.starts_with("ld-linux");
  program.has_c_library |= module.starts_with("libc.so");
  program.is_traced |= module == "libkymo-locks.so" || module == "libkymo-memory.so" || module == "libkymo-opengl.so";
}

void UntracedPrograms::finish(Observe observe) {
  while (!programs_.empty()) warn_if_untraced(programs_.begin()->first, observe);
}

void UntracedPrograms::warn_if_untraced(uint32_t pid, Observe observe) {
  constexpr size_t kMostWarnings = 20;
  const auto node = programs_.extract(pid);
  if (node.empty()) return;
  const Program& program = node.mapped();
  const bool is_loaded = program.has_c_library || (program.has_code && !program.has_loader);
  if (!is_loaded || program.is_traced || reported_.size() == kMostWarnings || !reported_.insert(program.name).second)
    return;
  observe_note(observe, Observation::kWarning,
               "the %s of %s are unknown: it is static, has a sanitizer, cannot reach Kymo's "
               "libraries, or was started without LD_PRELOAD",
               traced, program.name.c_str());
}

}  // namespace kymo::record
