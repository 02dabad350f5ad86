#include "client/symbols/native/code_frame.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <csetjmp>
#include <cstdlib>

#include "common/format/signature.hpp"

// libiberty's header declares `basename` in a way that C++ rejects.
extern "C" int rust_demangle_callback(const char* symbol, int options, void (*take)(const char*, size_t, void*),
                                      void* context);

namespace kymo::symbols {
namespace {

/// Either of Rust's manglings, without its hashes. Returns false for any other symbol.
bool demangle_rust(const std::string& symbol, std::string& name) {
  struct Output {
    std::string& text;
    std::jmp_buf when_full;
  } output{name};
  // A symbol can refer back to its own parts, and so stand for a name of any length.
  const auto take = [](const char* text, size_t size, void* context) {
    Output& to = *static_cast<Output*>(context);
    if (to.text.size() + size > kLongestSymbol) std::longjmp(to.when_full, 1);
    to.text.append(text, size);
  };
  if (setjmp(output.when_full) != 0) return true;
  return rust_demangle_callback(symbol.c_str(), 0, take, &output) != 0;
}

/// Whether the text ends with `mark` and that many hexadecimal digits.
bool ends_with_hash(std::string_view text, std::string_view mark, size_t digits) {
  return text.size() > digits && text.substr(0, text.size() - digits).ends_with(mark) &&
         text.find_first_not_of("0123456789abcdef", text.size() - digits) == std::string_view::npos;
}

}  // namespace

std::string rust_name_of(std::string_view symbol) {
  if (symbol.size() >= kLongestSymbol) return {};
  std::string mangled(symbol);
  if (ends_with_hash(symbol, "::h", 16)) {
    mangled = "_ZN";
    while (!symbol.empty()) {
      const std::string_view part = symbol.substr(0, symbol.find("::"));
      mangled.append(std::to_string(part.size())).append(part);
      symbol.remove_prefix(std::min(part.size() + 2, symbol.size()));
    }
    mangled += 'E';
  }
  std::string name;
  return demangle_rust(mangled, name) ? name : std::string();
}

void CodeFrame::set_symbol(std::string_view symbol) {
  // Strip symbol versions, and the suffixes of a compiler's clones, such as ".cold" and ".isra.0". The last is Go's.
  name = signature = symbol.substr(0, symbol.find('@'));
  name += '.';
  for (const char* ending :
       {".cold.", ".isra.", ".part.", ".constprop.", ".llvm.", ".lto_priv.", ".localalias.", ".abi0."}) {
    if (const size_t position = name.find(ending); position != std::string::npos) name.resize(position + 1);
  }
  name.pop_back();
  if (name.size() >= kLongestSymbol) return;
  if (std::string rust; demangle_rust(name, rust)) {
    name = signature = rust;
    return;
  }
  // Android's loader puts a prefix before its own symbols.
  if (name.starts_with("__dl__Z")) name.erase(0, name.find("_Z"));
  if (!name.starts_with("_Z")) return;
  // Android's compiler adds a hash to the functions that control-flow integrity checks.
  constexpr size_t kHashDigits = 32;
  const size_t size = name.size() - (ends_with_hash(name, "$", kHashDigits) ? kHashDigits + 1 : 0);
  // A dot starts some other such suffix.
  char* plain = abi::__cxa_demangle(name.substr(0, std::min(size, name.find('.'))).c_str(), nullptr, nullptr, nullptr);
  if (plain == nullptr) return;
  signature = std::string_view(plain).substr(0, kLongestSymbol);
  name = std::string_view(shorten_signature(plain)).substr(0, kLongestSymbol);
  std::free(plain);
}

}  // namespace kymo::symbols
