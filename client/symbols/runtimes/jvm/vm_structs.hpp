// The tables in which HotSpot describes its own structures for debuggers: `gHotSpotVMStructs` and `gHotSpotVMTypes`.
// They make the offsets of fields independent of the JVM's version and build.
#pragma once

#include <map>

#include "client/symbols/runtimes/remote_memory.hpp"

namespace kymo::symbols::jvm {

/// A field of a structure.
struct Field {
  uint64_t offset = 0;  // of a static field, its address
  uint64_t size = 0;    // 0 if this JVM has no such field

  explicit operator bool() const { return size != 0; }
  /// The value of a number or a pointer, without sign. A static field needs no object.
  uint64_t of(RemoteMemory& memory, uint64_t object = 0) const;
};

class VmStructs {
 public:
  /// `address_of` gives the address of one of the JVM's exported variables.
  VmStructs(RemoteMemory& memory, const std::function<uint64_t(const std::string&)>& address_of);

  /// The first of these that exists. A name is as "Method::_constMethod".
  [[nodiscard]] Field field(std::initializer_list<const char*> names) const;
  /// 0 for an unknown type.
  [[nodiscard]] uint64_t size_of(const std::string& type) const;

 private:
  std::map<std::string, Field> fields_;
  std::map<std::string, uint64_t> sizes_;
};

/// Reads the numbers of HotSpot's compressed streams, which have the UNSIGNED5 coding. After the end, all are 0.
class CompressedStream {
 public:
  /// From JDK 20 on, no byte of a number is 0.
  CompressedStream(Bytes bytes, bool avoids_zero) : bytes_(bytes), avoids_zero_(avoids_zero) {}

  uint8_t byte();
  uint32_t number();
  int32_t signed_number();

 private:
  Bytes bytes_;
  bool avoids_zero_;
};

}  // namespace kymo::symbols::jvm
