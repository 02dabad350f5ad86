// A function's name and place in the source, and how symbols become names.
#pragma once

#include <cstdint>
#include <string>

namespace kymo::symbols {

constexpr size_t kLongestSymbol = 4096;

/// A function, and its source position at some address. Unknown fields are empty or 0.
struct CodeFrame {
  std::string name;
  std::string signature;
  std::string own_file;  // where the function is declared
  uint32_t own_line = 0;
  std::string file;
  uint32_t line = 0;

  /// Sets the name and the signature from a symbol, which C++ or Rust may have mangled.
  void set_symbol(std::string_view symbol);
};

}  // namespace kymo::symbols
