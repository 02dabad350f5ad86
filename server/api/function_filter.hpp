#pragma once

#include <regex.h>

#include "server/api/settings.hpp"
#include "server/observe/sources/module.hpp"

namespace kymo::server {

/// Tries functions' names against KYMO_INCLUDE and KYMO_EXCLUDE, so that those left out cost next to nothing.
class FunctionFilter {
 public:
  explicit FunctionFilter(const Settings& settings);

  /// Whether to record the function at `address` within the module at `path`. A function without a symbol has an empty
  /// name.
  bool wants(const char* path, uint64_t address);

 private:
  struct Expression {
    regex_t compiled{};
    bool is_given = false;

    Expression(const char* variable, const char* source);
    [[nodiscard]] bool matches(const char* name) const;
  };
  struct Function {
    const char* path;
    uint64_t address;
    uint64_t name;  // its offset in the file
  };

  void read_symbols(const char* path, const sources::Image& image);

  Expression include_;
  Expression exclude_;
  List<const char*> paths_;  // whose symbols have been read
  List<Function> functions_;
};

}  // namespace kymo::server
