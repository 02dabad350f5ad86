// Chooses which of the functions that the compiler has instrumented are recorded.
#pragma once

#include <regex.h>

#include "server/api/settings.hpp"
#include "server/platform/function_names.hpp"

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

  Expression include_;
  Expression exclude_;
  FunctionNames names_;
};

}  // namespace kymo::server
