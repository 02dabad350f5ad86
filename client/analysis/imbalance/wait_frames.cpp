#include "client/analysis/imbalance/wait_frames.hpp"

#include "client/analysis/scope_walk.hpp"
#include "client/capture/model/sample_frames.hpp"

namespace kymo::analysis {
namespace {

bool is_named_as_wait(std::string_view name) {
  static const Pattern waits =
      *Pattern::expression(R"((?i)^(p?mpi[_:]|nccl|shmem_(barrier|sync|wait))|barrier|all_?reduce|^(wait|join|idle)$|)"
                           R"(^_*pthread_(join|clockjoin|cond_(timed|clock)?wait)|^\[blocked in futex)");
  static const Pattern others = *Pattern::expression(R"((?i)^p?mpi_file_|(memory|write|read|pipeline)_?barrier)");
  return waits.matches(name) && !others.matches(name);
}

}  // namespace

WaitFrames::Role WaitFrames::role_of(LabelId label_id) {
  static const Pattern runtime_names = *Pattern::expression("^(GOMP_|gomp_|__kmp)");
  static const Pattern runtime_modules = *Pattern::expression(R"(/lib[gi]?omp5?[-.][^/]*$)");
  static const Pattern helper_modules = *Pattern::expression(R"(/(libc|libpthread|ld-[^/]*)\.so[^/]*$|\[vdso\])");
  const auto [entry, is_new] = roles_.try_emplace(label_id, Role::work);
  if (!is_new) return entry->second;
  const Label& label = dictionary_.label(label_id);
  const Site& site = dictionary_.site(label.site);
  const std::string& name = dictionary_.text(label.name);
  const std::string& module = dictionary_.text(site.module);
  const bool is_chosen = added_.contains(label.name) || (!more_.is_empty() && more_.matches(name));
  if (!is_chosen && (runtime_names.matches(name) || runtime_modules.matches(module))) {
    entry->second = Role::runtime;
  } else if (is_chosen || (module != kKernelModule && is_named_as_wait(name))) {
    entry->second = Role::wait;
  } else if (kind_of_frame(dictionary_, site) != FrameKind::user || helper_modules.matches(module)) {
    entry->second = Role::helper;
  }
  return entry->second;
}

WaitFrames::Times WaitFrames::times_of(const PathTable& table) {
  std::vector<int64_t> times = table.self_times();
  std::vector<bool> is_entry(table.rows.size());
  std::vector<Role> roles(table.rows.size(), Role::work);
  for (size_t index = 1; index < table.rows.size(); ++index) {
    const Role caller = roles[table.rows[index].parent];
    const Role own = role_of(table.rows[index].label);
    roles[index] = caller == Role::wait || own == Role::helper ? caller : own;
    if (roles[index] == Role::work) times[index] = 0;
    is_entry[index] = roles[index] != Role::work && caller == Role::work;
  }
  times[0] = 0;
  return {with_callees(table, std::move(times)), std::move(is_entry)};
}

}  // namespace kymo::analysis
