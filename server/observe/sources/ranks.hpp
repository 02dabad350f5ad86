// Finds a process's rank in an MPI or Slurm job, from the variables that its launcher has set.
#pragma once

#include <charconv>
#include <string_view>

#include "common/format/records.hpp"

namespace kymo::sources {

/// `lookup` takes a variable's name, and returns its value as a string_view, which is empty if it is not set. Returns
/// kNoRank outside a job.
uint32_t rank_in(const auto& lookup) {
  // Open MPI, MVAPICH, MPICH and Intel MPI, any launcher with PMIx, and Slurm. The last is last because `mpirun` inside
  // an allocation passes it on unchanged to all ranks of a node. A batch script has SLURM_PROCID too, but no step.
  const bool is_slurm_step = !std::string_view(lookup("SLURM_STEP_ID")).empty();
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    if (std::string_view(name) == "SLURM_PROCID" && !is_slurm_step) continue;
    const std::string_view text = lookup(name);
    uint32_t rank = kNoRank;
    if (!text.empty() && std::from_chars(text.begin(), text.end(), rank).ptr == text.end() && rank != kNoRank)
      return rank;
  }
  return kNoRank;
}

}  // namespace kymo::sources
