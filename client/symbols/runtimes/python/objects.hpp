// Reads Python objects from another process: strings, attributes and code. An object may have been freed, so each is
// checked, and what fails a check reads as missing.
#pragma once

#include <map>
#include <memory>

#include "client/symbols/runtimes/python/layout.hpp"

namespace kymo::symbols::python {

struct Code {
  /// What tells the object from a later one at its address: the pointers to its name, file and lines, and its first
  /// line.
  using Identity = std::array<uint64_t, 4>;

  uint64_t address = 0;
  Identity identity{};
  std::string name;
  std::string file;
  uint32_t first_line = 0;
  std::vector<uint8_t> line_table;
  uint64_t bytecode = 0;
  uint64_t bytecode_size = 0;
  uint64_t frame_bytes = 0;  // on the data stack
  /// The stack address of the frame at each offset that has been asked for.
  mutable std::unordered_map<uint64_t, uint64_t> frames;
};

/// An instruction in a function.
struct Position {
  std::shared_ptr<const Code> code;
  uint64_t offset = 0;
};

class Objects {
 public:
  /// `code_type` is the address of `PyCode_Type`.
  Objects(const Layout& layout, RemoteMemory& memory, uint64_t code_type)
      : layout_(layout), memory_(memory), code_type_(code_type) {}

  /// A `str` as UTF-8, or nothing.
  std::string text(uint64_t object);
  /// The value of an instance's own attribute, or 0.
  uint64_t attribute(uint64_t object, std::string_view name);

  /// Null unless there is a code object at the address.
  std::shared_ptr<const Code> code(uint64_t address);
  /// The offset of an instruction that a frame of the code points to. 0 for a frame that has not started.
  uint64_t offset_in(const Code& code, uint64_t instruction);
  /// The position that a pointer to an instruction stands for, if `code` has been asked for its code object.
  std::optional<Position> position_of(uint64_t instruction);
  /// Looks for the head of a code object before the address, so that `position_of` knows it. Needs 3.11.
  void discover(uint64_t instruction);

 private:
  uint64_t type_of(uint64_t object) { return memory_.word(object + layout_.header + 8); }
  uint64_t flags_of(uint64_t type) { return memory_.word(type + layout_.header + 168); }
  Code::Identity identity_of(uint64_t address);
  std::shared_ptr<const Code> read_code(uint64_t address, const Code::Identity& identity);
  uint64_t look_up(uint64_t keys, uint64_t values, std::string_view name);

  const Layout& layout_;
  RemoteMemory& memory_;
  uint64_t code_type_;
  std::unordered_map<uint64_t, std::shared_ptr<const Code>> codes_;  // by address
  std::map<uint64_t, std::shared_ptr<const Code>> by_bytecode_;      // also by the threads' own copies of it
};

}  // namespace kymo::symbols::python
