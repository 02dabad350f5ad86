#include "common/base/result.hpp"

#include <system_error>

namespace kymo {

Error system_error(const std::string& what, int code) {
  return {what + ": " + std::generic_category().message(code)};
}

}  // namespace kymo
