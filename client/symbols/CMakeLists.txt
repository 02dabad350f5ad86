kymo_layer(symbols
  SOURCES
    native/address_space.cpp native/code_frame.cpp native/debug_downloads.cpp native/debug_info.cpp
    native/disassembly.cpp native/elf_file.cpp native/function_code.cpp native/go_table.cpp native/module.cpp
    native/module_copies.cpp native/packages.cpp native/regular_file.cpp native/unwind_rule.cpp native/unwinder.cpp
    runtimes/jit/jit_dump.cpp runtimes/jit/jit_names.cpp
    runtimes/jvm/code_cache.cpp runtimes/jvm/java_methods.cpp runtimes/jvm/jvm.cpp runtimes/jvm/vm_structs.cpp
    runtimes/python/callers.cpp runtimes/python/layout.cpp runtimes/python/line_table.cpp runtimes/python/objects.cpp
    runtimes/python/python.cpp runtimes/python/thread_states.cpp
    runtimes/remote_memory.cpp runtimes/runtime.cpp
  USES kymo_sources third_party::fmt
  PRIVATE third_party::dw third_party::capstone third_party::zlib third_party::lzma ${KYMO_IBERTY} ${CMAKE_DL_LIBS})
target_include_directories(kymo_symbols SYSTEM PRIVATE ${KYMO_DEBUGINFOD_INCLUDE} ${KYMO_UTFCPP_INCLUDE})
