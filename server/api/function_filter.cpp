#include "server/api/function_filter.hpp"

#include "server/api/warnings.hpp"
#include "server/platform/features.hpp"

namespace kymo::server {

FunctionFilter::Expression::Expression(const char* variable, const char* source) {
  if (source[0] == '\0') return;
  const int error = regcomp(&compiled, source, REG_EXTENDED | REG_NOSUB);
  is_given = error == 0;
  char cause[100] = {};
  if (error != 0) regerror(error, &compiled, cause, sizeof cause);
  if (error != 0) warn("%s is not a regular expression (%s); it is ignored", variable, cause);
}

bool FunctionFilter::Expression::matches(const char* name) const {
  return regexec(&compiled, name, 0, nullptr, 0) == 0;
}

FunctionFilter::FunctionFilter(const Settings& settings)
    : include_("KYMO_INCLUDE", settings.include.data()), exclude_("KYMO_EXCLUDE", settings.exclude.data()) {}

bool FunctionFilter::wants(const char* path, uint64_t address) {
  if ((!include_.is_given && !exclude_.is_given) || !may_use(Feature::reading_files)) return true;
  bool is_wanted = false;
  names_.visit_name(path, address, [&](const char* name) {
    is_wanted = (!include_.is_given || include_.matches(name)) && !(exclude_.is_given && exclude_.matches(name));
  });
  return is_wanted;
}

}  // namespace kymo::server
