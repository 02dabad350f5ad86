/* Preloaded, it lets a program act after realloc has freed the old block, but before Kymo's hook knows the result. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <stddef.h>

void (*after_realloc)(void);

void* realloc(void* old, size_t size) {
  void* block = ((void* (*)(void*, size_t))dlsym(RTLD_NEXT, "realloc"))(old, size);
  if (after_realloc != NULL) after_realloc();
  return block;
}
