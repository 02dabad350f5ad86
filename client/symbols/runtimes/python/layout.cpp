#include "client/symbols/runtimes/python/layout.hpp"

namespace kymo::symbols::python {
namespace {

constexpr Layout kPython310{.minor = 10,
                            .first_interpreter = 32,
                            .first_thread = 8,
                            .gil = 352,
                            .c_frame = 48,
                            .current_frame = 24,
                            .outer_c_frame = 8,
                            .frame_code = 32,
                            .outer_frame = 24,
                            .instruction = 96,
                            .locals = 352,
                            .first_line = 40,
                            .file = 104,
                            .name = 112,
                            .line_table = 120,
                            .bytecode = 48,
                            .shared_keys = 872};

constexpr Layout kPython311{.minor = 11,
                            .first_interpreter = 40,
                            .first_thread = 16,
                            .gil = 360,
                            .c_frame = 56,
                            .current_frame = 8,
                            .outer_c_frame = 16,
                            .frame_code = 32,
                            .outer_frame = 48,
                            .instruction = 56,
                            .owner = 68,
                            .locals = 72,
                            .first_line = 72,
                            .file = 112,
                            .name = 128,
                            .line_table = 136,
                            .bytecode = 184,
                            .shared_keys = 872};

constexpr Layout kPython312{.minor = 12,
                            .first_interpreter = 40,
                            .first_thread = 72,
                            .gil = 384,
                            .c_frame = 56,
                            .current_frame = 0,
                            .outer_c_frame = 8,
                            .frame_code = 0,
                            .outer_frame = 8,
                            .instruction = 56,
                            .owner = 70,
                            .locals = 72,
                            .first_line = 68,
                            .file = 112,
                            .name = 128,
                            .line_table = 136,
                            .bytecode = 192,
                            .shared_keys = 880};

/// From 3.13 on.
Layout published_layout(uint32_t minor, RemoteMemory& memory, uint64_t runtime) {
  Layout layout = kPython312;
  layout.minor = minor;
  layout.is_free_threaded = memory.word(runtime + 16) != 0;
  layout.first_interpreter = memory.word(runtime + 40);
  layout.next_interpreter = memory.word(runtime + 64);
  layout.first_thread = memory.word(runtime + 72);
  layout.gil = memory.word(runtime + (minor == 13 ? 112 : 120));
  layout.c_frame = 0;
  layout.current_frame = 72;
  layout.bytecode = minor == 13 ? 200 : 208;
  if (minor >= 14) {
    layout.owner = layout.is_free_threaded ? 78 : 74;
    layout.locals = 80;
  }
  if (minor >= 15) layout.shared_keys += 8;
  if (layout.is_free_threaded) {
    layout.header = 16;
    for (uint32_t* field :
         {&layout.first_line, &layout.file, &layout.name, &layout.line_table, &layout.bytecode, &layout.shared_keys})
      *field += layout.header;
    if (minor >= 14) layout.bytecode += 8;
  }
  return layout;
}

}  // namespace

std::optional<Layout> Layout::of(uint32_t minor, RemoteMemory& memory, uint64_t runtime) {
  if (minor < kOldestMinor || minor > kNewestMinor) return std::nullopt;
  if (minor <= 12) return minor == 10 ? kPython310 : minor == 11 ? kPython311 : kPython312;
  return memory.text(runtime, 8) == "xdebugpy" ? std::optional(published_layout(minor, memory, runtime)) : std::nullopt;
}

}  // namespace kymo::symbols::python
