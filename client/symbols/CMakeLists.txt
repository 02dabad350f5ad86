kymo_layer(symbols
           SOURCES address_space.cpp debug_info.cpp disassembly.cpp elf_file.cpp module.cpp module_copies.cpp regular_file.cpp
                   unwind_rule.cpp unwinder.cpp
           USES kymo_sources third_party::fmt
           PRIVATE third_party::dw third_party::capstone third_party::zlib)
