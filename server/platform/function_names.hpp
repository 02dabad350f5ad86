// Reads the names of functions from the symbol tables in modules' files.
#pragma once

#include <cstdint>

#include "common/base/plain.hpp"

namespace kymo::sources {
class Image;
}  // namespace kymo::sources

namespace kymo::server {

class FunctionNames {
 public:
  /// Calls `visit` once, with the qualified name of the function at `address` within the module at `path`. A function
  /// without a symbol has an empty name. A module is known by the pointer `path`, which must stay valid. Needs
  /// Feature::reading_files.
  void visit_name(const char* path, uint64_t address, Callback<const char*> visit);

 private:
  struct Function {
    const char* path;
    uint64_t address;
    uint64_t name;  // its offset in the file
  };

  void read_symbols(const char* path, const sources::Image& image);

  List<const char*> paths_;  // whose symbols have been read
  List<Function> functions_;
};

}  // namespace kymo::server
