#include "server/platform/spare_stack.hpp"

#include <cstdint>

// swapcontext would do, but AddressSanitizer warns of it.
#if defined(__x86_64__)
#define KYMO_SWITCH "push %rbp\n mov %rsp, %rbp\n mov %rdx, %rsp\n call *%rsi\n leave\n ret\n"
#elif defined(__aarch64__)
#define KYMO_SWITCH \
  "stp x29, x30, [sp, -16]!\n mov x29, sp\n mov sp, x2\n blr x1\n mov sp, x29\n ldp x29, x30, [sp], 16\n ret\n"
#endif

#ifdef KYMO_SWITCH

extern "C" [[gnu::visibility("hidden")]] void kymo_call_on_stack(void* argument, void (*function)(void*), void* top);

__asm__(
    ".pushsection .text\n"
    ".balign 16\n"
    ".globl kymo_call_on_stack\n"
    ".hidden kymo_call_on_stack\n"
    ".type kymo_call_on_stack, %function\n"
    "kymo_call_on_stack:\n" KYMO_SWITCH
    ".size kymo_call_on_stack, . - kymo_call_on_stack\n"
    ".popsection");

void kymo::server::on_spare_stack(Callback<> work) {
  constexpr size_t kStackBytes = size_t{256} << 10U;
  static constinit uint8_t* stack = nullptr;
  if (stack == nullptr) stack = static_cast<uint8_t*>(map_memory(kStackBytes));
  if (stack == nullptr) return;
  kymo_call_on_stack(
      &work, [](void* argument) { (*static_cast<Callback<>*>(argument))(); }, stack + kStackBytes);
}

#else

void kymo::server::on_spare_stack(Callback<> work) {
  work();
}

#endif
