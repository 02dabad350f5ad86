/* Tracy's GPU contexts, each on a kymo_track, and the C functions for them. Include <tracy/TracyC.h>, not this.
 *
 * A zone has two queries, which the program numbers. The zone is recorded once both have their timestamps.
 */
#ifndef KYMO_COMPAT_GPU_H
#define KYMO_COMPAT_GPU_H

#include "zones.h"

/* NOLINTBEGIN: the names are Tracy's, and the code is C. */

#define KYMO_TRACY_GPU_DEPTH_ 64U

typedef struct kymo_tracy_query_ {
  kymo_site* site; /* of a begin; null for an end */
  uint64_t submission;
  uint64_t ticks;
  uint16_t partner;
  uint8_t level;
  uint8_t has_partner;
  uint8_t has_ticks;
} kymo_tracy_query_;

typedef struct kymo_tracy_gpu_ {
  kymo_track track; /* created for the first zone, since the name comes after the context */
  uint32_t stage;   /* 0, 1 while the track is being created, and then 2 */
  char name[192];
  double tick;
  uint32_t bits;
  uint64_t first_ticks; /* a calibration point for the track */
  int64_t before;
  int64_t after;
  kymo_tracy_query_ queries[UINT16_MAX + 1];
} kymo_tracy_gpu_;

/* A thread's open zones. */
typedef struct kymo_tracy_gpu_stack_ {
  uint32_t depth;
  uint16_t queries[KYMO_TRACY_GPU_DEPTH_];
  kymo_tracy_gpu_* contexts[KYMO_TRACY_GPU_DEPTH_];
} kymo_tracy_gpu_stack_;

#ifdef __cplusplus
extern "C" {
#endif

KYMO_TRACY_SHARED_(kymo_tracy_gpu_* kymo_tracy_gpus_[256]); /* those of the C functions, by their numbers */
extern __thread kymo_tracy_gpu_stack_ kymo_tracy_open_;
__attribute__((weak, visibility("default"))) __thread kymo_tracy_gpu_stack_ kymo_tracy_open_;

struct ___tracy_gpu_time_data {
  int64_t gpuTime;
  uint16_t queryId;
  uint8_t context;
};
struct ___tracy_gpu_zone_begin_data {
  uint64_t srcloc;
  uint16_t queryId;
  uint8_t context;
};
struct ___tracy_gpu_zone_begin_callstack_data {
  uint64_t srcloc;
  int32_t depth;
  uint16_t queryId;
  uint8_t context;
};
struct ___tracy_gpu_zone_end_data {
  uint16_t queryId;
  uint8_t context;
};
struct ___tracy_gpu_new_context_data {
  int64_t gpuTime;
  float period;
  uint8_t context;
  uint8_t flags;
  uint8_t type;
};
struct ___tracy_gpu_context_name_data {
  uint8_t context;
  const char* name;
  uint16_t len;
};
struct ___tracy_gpu_calibration_data {
  int64_t gpuTime;
  int64_t cpuDelta;
  uint8_t context;
};
struct ___tracy_gpu_time_sync_data {
  int64_t gpuTime;
  uint8_t context;
};

#ifdef __cplusplus
}
#endif

/* Null if there is no memory. The functions below then record nothing. */
KYMO_TRACY_FUNCTION_ kymo_tracy_gpu_* kymo_tracy_new_gpu_(const char* kind, unsigned number, double tick,
                                                          uint32_t bits) {
  kymo_tracy_gpu_* gpu = KYMO_CAST_(kymo_tracy_gpu_*, calloc(1, sizeof(kymo_tracy_gpu_)));
  if (!gpu) return gpu;
  snprintf(gpu->name, sizeof gpu->name, "%s context %u", kind, number);
  gpu->tick = tick;
  gpu->bits = bits;
  return gpu;
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_name_gpu_(kymo_tracy_gpu_* gpu, const char* name, uint16_t size) {
  if (gpu) snprintf(gpu->name, sizeof gpu->name, "%.*s", KYMO_CAST_(int, size), name);
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_calibrate_(kymo_tracy_gpu_* gpu, uint64_t ticks, int64_t before, int64_t after) {
  if (!gpu) return;
  if (__atomic_load_n(&gpu->stage, __ATOMIC_ACQUIRE) == 2) {
    kymo_track_calibrate(&gpu->track, ticks, before, after);
    return;
  }
  gpu->first_ticks = ticks;
  gpu->before = before;
  gpu->after = after;
}

KYMO_TRACY_FUNCTION_ kymo_track* kymo_tracy_track_(kymo_tracy_gpu_* gpu) {
  uint32_t stage = 0;
  if (__atomic_load_n(&gpu->stage, __ATOMIC_ACQUIRE) == 0 &&
      __atomic_compare_exchange_n(&gpu->stage, &stage, 1, 0, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
    kymo_track_create(&gpu->track, gpu->name, KYMO_TRACK_GPU, gpu->tick, gpu->bits);
    if (gpu->after != 0) kymo_track_calibrate(&gpu->track, gpu->first_ticks, gpu->before, gpu->after);
    __atomic_store_n(&gpu->stage, 2, __ATOMIC_RELEASE);
  }
  while (__atomic_load_n(&gpu->stage, __ATOMIC_ACQUIRE) != 2) {
  }
  return &gpu->track;
}

/* The submit is not seen, but is no earlier than the begin of an outermost zone. */
KYMO_TRACY_FUNCTION_ void kymo_tracy_gpu_begin_(kymo_tracy_gpu_* gpu, uint16_t id, kymo_site* site) {
  kymo_tracy_gpu_stack_* open = &kymo_tracy_open_;
  const uint32_t depth = open->depth++;
  const kymo_tracy_query_* parent = KYMO_TRACY_NULL_;
  kymo_tracy_query_ begin = {KYMO_TRACY_NULL_, 0, 0, 0, 1, 0, 0};
  if (depth >= KYMO_TRACY_GPU_DEPTH_) {
    if (gpu) kymo_track_fault(kymo_tracy_track_(gpu), KYMO_FAULT_NOT_TIMED, 0);
    return;
  }
  open->contexts[depth] = gpu;
  open->queries[depth] = id;
  if (!gpu) return;
  if (depth != 0 && open->contexts[depth - 1] == gpu) parent = &gpu->queries[open->queries[depth - 1]];
  begin.site = site;
  begin.submission = parent ? parent->submission : kymo_track_submit(kymo_tracy_track_(gpu));
  if (parent) begin.level = KYMO_CAST_(uint8_t, parent->level + 1);
  gpu->queries[id] = begin;
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_gpu_end_(kymo_tracy_gpu_* gpu, uint16_t id) {
  kymo_tracy_gpu_stack_* open = &kymo_tracy_open_;
  kymo_tracy_query_ end = {KYMO_TRACY_NULL_, 0, 0, 0, 0, 1, 0};
  uint32_t level;
  if (open->depth == 0 || open->depth-- > KYMO_TRACY_GPU_DEPTH_) return;
  /* The zones of different contexts need not nest. */
  for (level = open->depth; level != 0 && open->contexts[level] != gpu;) --level;
  end.partner = open->queries[level];
  if (gpu && open->contexts[level] == gpu) {
    gpu->queries[id] = end;
    gpu->queries[end.partner].partner = id;
    gpu->queries[end.partner].has_partner = 1;
  }
  for (; level < open->depth; ++level) {
    open->contexts[level] = open->contexts[level + 1];
    open->queries[level] = open->queries[level + 1];
  }
}

KYMO_TRACY_FUNCTION_ void kymo_tracy_gpu_time_(kymo_tracy_gpu_* gpu, uint16_t id, uint64_t ticks) {
  kymo_tracy_query_ *query, *begin, *end;
  if (!gpu) return;
  query = &gpu->queries[id];
  query->ticks = ticks;
  query->has_ticks = 1;
  if (!query->has_partner || !gpu->queries[query->partner].has_ticks) return;
  begin = query->site ? query : &gpu->queries[query->partner];
  end = query->site ? &gpu->queries[query->partner] : query;
  begin->has_partner = end->has_partner = 0;
  if (begin->site)
    kymo_track_zone(kymo_tracy_track_(gpu), begin->site, begin->ticks, end->ticks, begin->submission, begin->level, "",
                    0);
}

/* The site for a zone with a run-time name. */
KYMO_TRACY_FUNCTION_ kymo_site* kymo_tracy_renamed_(const kymo_site* site, const char* name) {
  return kymo_tracy_find_(name, site->function, site->file, site->line, site->color);
}

KYMO_TRACY_FUNCTION_ kymo_site* kymo_tracy_named_site_(uint32_t line, const char* file, size_t file_size,
                                                       const char* function, size_t function_size, const char* name,
                                                       size_t name_size) {
  kymo_site* site = kymo_tracy_sized_site_(line, file, file_size, function, function_size, name_size != 0, 0);
  char text[192];
  if (name_size == 0) return site;
  snprintf(text, sizeof text, "%.*s", KYMO_CAST_(int, name_size < sizeof text ? name_size : sizeof text), name);
  return kymo_tracy_renamed_(site, text);
}

/* The program has read the GPU's clock just before it calls. */
KYMO_TRACY_FUNCTION_ void kymo_tracy_synchronize_(uint8_t context, int64_t ticks) {
  const int64_t time = kymo_now();
  kymo_tracy_calibrate_(kymo_tracy_gpus_[context], KYMO_CAST_(uint64_t, ticks), time - 100000, time);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_new_context(const struct ___tracy_gpu_new_context_data data) {
  if (!kymo_tracy_gpus_[data.context])
    kymo_tracy_gpus_[data.context] = kymo_tracy_new_gpu_("GPU", data.context, KYMO_CAST_(double, data.period), 64);
  kymo_tracy_synchronize_(data.context, data.gpuTime);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_context_name(const struct ___tracy_gpu_context_name_data data) {
  kymo_tracy_name_gpu_(kymo_tracy_gpus_[data.context], data.name, data.len);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_calibration(const struct ___tracy_gpu_calibration_data data) {
  kymo_tracy_synchronize_(data.context, data.gpuTime);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_time_sync(const struct ___tracy_gpu_time_sync_data data) {
  kymo_tracy_synchronize_(data.context, data.gpuTime);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_zone_begin(const struct ___tracy_gpu_zone_begin_data data) {
  const struct ___tracy_source_location_data* location =
      KYMO_TRACY_POINTER_(const struct ___tracy_source_location_data, data.srcloc);
  kymo_tracy_gpu_begin_(kymo_tracy_gpus_[data.context], data.queryId, KYMO_TRACY_SITE_OF_(location));
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_zone_begin_alloc(const struct ___tracy_gpu_zone_begin_data data) {
  kymo_tracy_allocated_* location = KYMO_TRACY_POINTER_(kymo_tracy_allocated_, data.srcloc);
  kymo_site* site = location ? location->site : kymo_named_site("(no name)", "");
  if (location && location->name_size != 0) site = kymo_tracy_renamed_(site, KYMO_TRACY_NAME_OF_(data.srcloc));
  kymo_tracy_gpu_begin_(kymo_tracy_gpus_[data.context], data.queryId, site);
  free(location);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_zone_begin_callstack(
    const struct ___tracy_gpu_zone_begin_callstack_data data) {
  const struct ___tracy_gpu_zone_begin_data plain = {data.srcloc, data.queryId, data.context};
  ___tracy_emit_gpu_zone_begin(plain);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_zone_begin_alloc_callstack(
    const struct ___tracy_gpu_zone_begin_callstack_data data) {
  const struct ___tracy_gpu_zone_begin_data plain = {data.srcloc, data.queryId, data.context};
  ___tracy_emit_gpu_zone_begin_alloc(plain);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_zone_end(const struct ___tracy_gpu_zone_end_data data) {
  kymo_tracy_gpu_end_(kymo_tracy_gpus_[data.context], data.queryId);
}

KYMO_TRACY_FUNCTION_ void ___tracy_emit_gpu_time(const struct ___tracy_gpu_time_data data) {
  kymo_tracy_gpu_time_(kymo_tracy_gpus_[data.context], data.queryId, KYMO_CAST_(uint64_t, data.gpuTime));
}

/* Kymo puts all threads' events in order. */
#define ___tracy_emit_gpu_zone_begin_serial ___tracy_emit_gpu_zone_begin
#define ___tracy_emit_gpu_zone_begin_callstack_serial ___tracy_emit_gpu_zone_begin_callstack
#define ___tracy_emit_gpu_zone_begin_alloc_serial ___tracy_emit_gpu_zone_begin_alloc
#define ___tracy_emit_gpu_zone_begin_alloc_callstack_serial ___tracy_emit_gpu_zone_begin_alloc_callstack
#define ___tracy_emit_gpu_zone_end_serial ___tracy_emit_gpu_zone_end
#define ___tracy_emit_gpu_time_serial ___tracy_emit_gpu_time
#define ___tracy_emit_gpu_new_context_serial ___tracy_emit_gpu_new_context
#define ___tracy_emit_gpu_context_name_serial ___tracy_emit_gpu_context_name
#define ___tracy_emit_gpu_calibration_serial ___tracy_emit_gpu_calibration
#define ___tracy_emit_gpu_time_sync_serial ___tracy_emit_gpu_time_sync

/* NOLINTEND */

#endif
