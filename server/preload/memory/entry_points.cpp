#include "server/preload/memory/entry_points.hpp"

namespace kymo::hooks {
namespace {

constexpr uint8_t kNone = EntryPoint::kNone;

constexpr EntryPoint allocates(const char* name, uint8_t size, uint8_t count = kNone) {
  return {name, Operation::allocate, kNone, size, count};
}

constexpr EntryPoint allocates_through(const char* name) {
  return {name, Operation::allocate_through, 0, 2};
}

constexpr EntryPoint copies(const char* name) {
  return {name, Operation::copy_string};
}

constexpr EntryPoint frees(const char* name, const char* plain_free = nullptr) {
  return {name, Operation::free, 0, kNone, kNone, false, plain_free};
}

constexpr EntryPoint resizes(const char* name, uint8_t block, uint8_t size, uint8_t count = kNone) {
  return {name, Operation::resize, block, size, count};
}

constexpr EntryPoint as_new(EntryPoint entry) {
  entry.is_new = true;
  return entry;
}

constexpr EntryPoint news(const char* name) {
  return as_new(allocates(name, 0));
}

// A further name of one of these functions, such as `__libc_malloc`, needs no row: it is found by its address.
constexpr EntryPoint kEntryPoints[] = {
    // C
    allocates("malloc", 0),
    allocates("valloc", 0),
    allocates("pvalloc", 0),
    allocates("calloc", 1, 0),
    allocates("memalign", 1),
    allocates_through("posix_memalign"),
    resizes("realloc", 0, 1),
    frees("free"),
    frees("cfree"),
    allocates("aligned_alloc", 1),
    resizes("reallocarray", 0, 2, 1),
    frees("free_sized", "free"),
    frees("free_aligned_sized", "free"),
    {"reallocf", Operation::resize_or_free, 0, 1},
    {"reallocarr", Operation::resize_through, 0, 2, 1},

    // operator new and new[]: plain, nothrow, aligned, and both
    news("_Znwm"),
    news("_ZnwmRKSt9nothrow_t"),
    news("_ZnwmSt11align_val_t"),
    news("_ZnwmSt11align_val_tRKSt9nothrow_t"),
    news("_Znam"),
    news("_ZnamRKSt9nothrow_t"),
    news("_ZnamSt11align_val_t"),
    news("_ZnamSt11align_val_tRKSt9nothrow_t"),

    // operator delete and delete[]: the same, and sized
    frees("_ZdlPv"),
    frees("_ZdlPvRKSt9nothrow_t", "_ZdlPv"),
    frees("_ZdlPvSt11align_val_t", "_ZdlPv"),
    frees("_ZdlPvSt11align_val_tRKSt9nothrow_t", "_ZdlPv"),
    frees("_ZdlPvm", "_ZdlPv"),
    frees("_ZdlPvmSt11align_val_t", "_ZdlPv"),
    frees("_ZdaPv"),
    frees("_ZdaPvRKSt9nothrow_t", "_ZdaPv"),
    frees("_ZdaPvSt11align_val_t", "_ZdaPv"),
    frees("_ZdaPvSt11align_val_tRKSt9nothrow_t", "_ZdaPv"),
    frees("_ZdaPvm", "_ZdaPv"),
    frees("_ZdaPvmSt11align_val_t", "_ZdaPv"),

    // jemalloc
    allocates("mallocx", 0),
    {"rallocx", Operation::expand, 0, 1},
    {"xallocx", Operation::expand_up_to, 0, 1},
    frees("dallocx", "free"),
    frees("sdallocx", "free"),

    // tcmalloc
    allocates("tc_malloc", 0),
    allocates("tc_valloc", 0),
    allocates("tc_pvalloc", 0),
    allocates("tc_calloc", 1, 0),
    allocates("tc_memalign", 1),
    allocates_through("tc_posix_memalign"),
    resizes("tc_realloc", 0, 1),
    frees("tc_free"),
    frees("tc_cfree"),
    allocates("tc_malloc_skip_new_handler", 0),
    frees("tc_free_sized", "tc_free"),
    news("tc_new"),
    news("tc_new_nothrow"),
    news("tc_new_aligned"),
    news("tc_new_aligned_nothrow"),
    news("tc_newarray"),
    news("tc_newarray_nothrow"),
    news("tc_newarray_aligned"),
    news("tc_newarray_aligned_nothrow"),
    frees("tc_delete"),
    frees("tc_delete_nothrow", "tc_delete"),
    frees("tc_delete_aligned", "tc_delete"),
    frees("tc_delete_aligned_nothrow", "tc_delete"),
    frees("tc_delete_sized", "tc_delete"),
    frees("tc_delete_sized_aligned", "tc_delete"),
    frees("tc_deletearray"),
    frees("tc_deletearray_nothrow", "tc_deletearray"),
    frees("tc_deletearray_aligned", "tc_deletearray"),
    frees("tc_deletearray_aligned_nothrow", "tc_deletearray"),
    frees("tc_deletearray_sized", "tc_deletearray"),
    frees("tc_deletearray_sized_aligned", "tc_deletearray"),

    // mimalloc
    allocates("mi_malloc", 0),
    allocates("mi_valloc", 0),
    allocates("mi_pvalloc", 0),
    allocates("mi_calloc", 1, 0),
    allocates("mi_memalign", 1),
    allocates_through("mi_posix_memalign"),
    resizes("mi_realloc", 0, 1),
    frees("mi_free"),
    frees("mi_cfree"),
    allocates("mi_aligned_alloc", 1),
    frees("mi_free_size", "mi_free"),
    frees("mi_free_aligned", "mi_free"),
    frees("mi_free_size_aligned", "mi_free"),
    allocates("mi_zalloc_small", 0),
    allocates("mi_malloc_small", 0),
    allocates("mi_malloc_aligned", 0),
    allocates("mi_malloc_aligned_at", 0),
    allocates("mi_zalloc", 0),
    allocates("mi_zalloc_aligned", 0),
    allocates("mi_zalloc_aligned_at", 0),
    allocates("mi_mallocn", 1, 0),
    allocates("mi_calloc_aligned", 1, 0),
    allocates("mi_calloc_aligned_at", 1, 0),
    copies("mi_strdup"),
    copies("mi_strndup"),
    resizes("mi_realloc_aligned", 0, 1),
    resizes("mi_realloc_aligned_at", 0, 1),
    resizes("mi_rezalloc", 0, 1),
    resizes("mi_rezalloc_aligned", 0, 1),
    resizes("mi_rezalloc_aligned_at", 0, 1),
    resizes("mi_reallocn", 0, 2, 1),
    resizes("mi_recalloc", 0, 2, 1),
    resizes("mi_recalloc_aligned", 0, 2, 1),
    resizes("mi_recalloc_aligned_at", 0, 2, 1),
    {"mi_reallocf", Operation::resize_or_free, 0, 1},
    copies("mi_mbsdup"),
    resizes("mi_reallocarray", 0, 2, 1),
    resizes("mi_aligned_recalloc", 0, 2, 1),
    resizes("mi_aligned_offset_recalloc", 0, 2, 1),
    {"mi_reallocarr", Operation::resize_through, 0, 2, 1},
    {"mi_expand", Operation::expand, 0, 1},
    {"mi__expand", Operation::expand, 0, 1},
    news("mi_new"),
    news("mi_new_nothrow"),
    news("mi_new_aligned"),
    news("mi_new_aligned_nothrow"),
    as_new(allocates("mi_new_n", 1, 0)),
    as_new(resizes("mi_new_realloc", 0, 1)),
    as_new(resizes("mi_new_reallocn", 0, 2, 1)),

    // mimalloc, with a heap as the first argument
    allocates("mi_heap_malloc", 1),
    allocates("mi_heap_malloc_small", 1),
    allocates("mi_heap_malloc_aligned", 1),
    allocates("mi_heap_malloc_aligned_at", 1),
    allocates("mi_heap_zalloc", 1),
    allocates("mi_heap_zalloc_aligned", 1),
    allocates("mi_heap_zalloc_aligned_at", 1),
    allocates("mi_heap_calloc", 2, 1),
    allocates("mi_heap_mallocn", 2, 1),
    allocates("mi_heap_calloc_aligned", 2, 1),
    allocates("mi_heap_calloc_aligned_at", 2, 1),
    copies("mi_heap_strdup"),
    copies("mi_heap_strndup"),
    resizes("mi_heap_realloc", 1, 2),
    resizes("mi_heap_realloc_aligned", 1, 2),
    resizes("mi_heap_realloc_aligned_at", 1, 2),
    resizes("mi_heap_rezalloc", 1, 2),
    resizes("mi_heap_rezalloc_aligned", 1, 2),
    resizes("mi_heap_rezalloc_aligned_at", 1, 2),
    resizes("mi_heap_reallocn", 1, 3, 2),
    resizes("mi_heap_recalloc", 1, 3, 2),
    resizes("mi_heap_recalloc_aligned", 1, 3, 2),
    resizes("mi_heap_recalloc_aligned_at", 1, 3, 2),
    {"mi_heap_reallocf", Operation::resize_or_free, 1, 2},
    as_new(allocates("mi_heap_alloc_new", 1)),
    as_new(allocates("mi_heap_alloc_new_n", 2, 1)),
    {"mi_heap_new", Operation::internal},
    {"mi_heap_new_in_arena", Operation::internal},
    {"mi_heap_destroy", Operation::destroy_heap},
};

}  // namespace

std::span<const EntryPoint> entry_points() {
  return kEntryPoints;
}

}  // namespace kymo::hooks
