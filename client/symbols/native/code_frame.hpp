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

/// The name of a Rust function from its symbol, also one that a demangler for C++ has half decoded, as in
/// `Vec$LT$T$GT$::push::h0123456789abcdef`. Empty for any other text.
std::string rust_name_of(std::string_view symbol);

}  // namespace kymo::symbols
