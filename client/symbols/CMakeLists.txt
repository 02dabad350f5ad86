kymo_layer(symbols
  SOURCES
    native/address_space.cpp native/code_frame.cpp native/debug_info.cpp native/disassembly.cpp native/elf_file.cpp
    native/go_table.cpp native/module.cpp native/module_copies.cpp native/regular_file.cpp
    native/unwind_rule.cpp native/unwinder.cpp
  USES kymo_sources third_party::fmt
  PRIVATE third_party::dw third_party::capstone third_party::zlib third_party::lzma ${KYMO_IBERTY})
# Only the viewer disassembles. In a batch, this would make the command line load Capstone, which takes 2 ms at each start.
set_source_files_properties(native/disassembly.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
