// Reads the names and line tables of Java methods from HotSpot's `Method` objects.
#pragma once

#include <memory>

#include "client/symbols/runtimes/jvm/vm_structs.hpp"

namespace kymo::symbols::jvm {

struct JavaMethod {
  std::string name;       // as "com.example.Shop.checkout"
  std::string signature;  // the name with the types of the parameters
  std::string file;       // as "com/example/Shop.java"
  uint32_t first_line = 0;
  uint64_t bytecode = 0;  // its address
  uint64_t bytecode_size = 0;
  std::map<uint32_t, uint32_t> lines;  // by the index of the first bytecode
  /// The stack address of the frame at each line that has been asked for.
  mutable std::unordered_map<uint32_t, uint64_t> frames;

  /// 0 if it is not known.
  [[nodiscard]] uint32_t line_at(uint64_t index) const;
};

/// Turns a descriptor such as "(I[Ljava/lang/String;)V" into "(int, String[])".
std::string parameters_of(std::string_view descriptor);

class JavaMethods {
 public:
  JavaMethods(const VmStructs& structs, RemoteMemory& memory, bool avoids_zero);

  [[nodiscard]] bool has_fields() const;
  /// Null unless there is a method at the address. Classes get unloaded, so what was read is checked again once `epoch`
  /// has changed.
  std::shared_ptr<const JavaMethod> find(uint64_t address, uint64_t epoch);

 private:
  /// The addresses of a method's constant part, of its class, and of the symbols of both names.
  using Identity = std::array<uint64_t, 4>;
  struct Known {
    Identity identity{};
    uint64_t epoch = 0;
    std::shared_ptr<const JavaMethod> method;
  };

  Identity identity_of(uint64_t address);
  std::shared_ptr<const JavaMethod> read(const Identity& identity);
  std::string symbol_at(uint64_t address);
  uint64_t constant(uint64_t pool, uint64_t index) { return memory_.word(pool + pool_size_ + 8 * index); }

  RemoteMemory& memory_;
  bool avoids_zero_;
  Field constant_part_, pool_, name_index_, signature_index_, code_size_, flags_, holder_, holders_pool_, class_name_,
      symbol_length_, symbol_body_, file_in_pool_, file_in_class_;
  uint64_t constant_part_size_;
  uint64_t pool_size_;
  std::unordered_map<uint64_t, Known> known_;  // by address
};

}  // namespace kymo::symbols::jvm
