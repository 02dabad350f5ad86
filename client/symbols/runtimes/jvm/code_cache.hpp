// Finds the pieces of machine code that HotSpot has generated, and the Java methods that are compiled into them.
#pragma once

#include "client/symbols/runtimes/jvm/vm_structs.hpp"

namespace kymo::symbols::jvm {

/// One piece: a compiled method, the interpreter, or some stubs.
struct CodeBlob {
  uint64_t address = 0;
  uint64_t size = 0;
  std::string name;
  uint64_t code = 0;            // the address of its first instruction
  uint64_t frame_bytes = 0;     // with the return address; 0 if that varies
  uint64_t frame_complete = 0;  // the offset in the code at which the frame has been built
  uint64_t method = 0;          // of a compiled method, the address of its `Method`
  uint64_t compilation = 0;     // and the number of that compilation
  uint64_t epoch = 0;           // when it was last checked

  [[nodiscard]] bool is_interpreter() const { return name == "Interpreter"; }
};

/// A place in a method's bytecode.
struct Scope {
  uint64_t method = 0;
  uint64_t index = UINT64_MAX;
};

class CodeCache {
 public:
  CodeCache(const VmStructs& structs, RemoteMemory& memory, bool avoids_zero);

  [[nodiscard]] bool has_fields() const;
  /// Whether the address is in the memory that is set aside for code.
  bool contains(uint64_t address, uint64_t epoch);
  /// Null if there is no code. Code gets freed, so what was read is checked again once `epoch` has changed. The result
  /// lasts until the next call.
  const CodeBlob* find(uint64_t address, uint64_t epoch);
  /// The methods that are inlined at an address of a compiled method, innermost first, and last that method. Empty if
  /// the compiler has left no record.
  std::vector<Scope> scopes_at(const CodeBlob& blob, uint64_t address);

 private:
  struct Heap {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t segment_map = 0;
    uint64_t segment_shift = 0;
  };
  /// Where a compiled method has its records for debugging.
  struct DebugRecords {
    uint64_t positions = 0;
    uint64_t positions_end = 0;
    uint64_t scopes = 0;
    uint64_t methods = 0;
  };

  const Heap* heap_of(uint64_t address, uint64_t epoch);
  uint64_t start_of_blob(const Heap& heap, uint64_t address);
  DebugRecords records_of(uint64_t blob);
  uint64_t value(const Field& field, uint64_t object = 0) { return field.of(memory_, object); }

  RemoteMemory& memory_;
  bool avoids_zero_;
  Field heap_list_, list_length_, list_data_, heap_memory_, heap_segment_map_, heap_shift_, space_start_, space_end_,
      block_used_;
  Field name_, size_, frame_size_, frame_complete_, code_begin_, code_offset_, data_offset_, method_, compilation_;
  Field positions_offset_, dependencies_offset_, scopes_begin_, scopes_offset_, metadata_offset_, immutable_data_,
      mutable_data_, relocation_size_;
  Field position_offset_, position_scope_;
  uint64_t block_size_;
  uint64_t position_size_;
  std::vector<Heap> heaps_;
  uint64_t heaps_epoch_ = 0;
  std::map<uint64_t, CodeBlob> blobs_;  // by address
};

}  // namespace kymo::symbols::jvm
