#include "client/viewer/models/workspace/notices.hpp"

#include "client/capture/model/text.hpp"
#include "client/cli/console.hpp"

namespace kymo::viewer {

void Notices::fail(const Error& failure) {
  error = printable(failure.message);
  print_error(failure.message);
}

void Notices::announce(std::string notice) {
  constexpr Nanos kShownFor = 6 * kSecond;
  notice_ = std::move(notice);
  notice_until_ = now() + kShownFor;
  is_warning_ = false;
}

void Notices::warn(std::string notice) {
  announce(std::move(notice));
  is_warning_ = true;
}

bool Notices::update(Nanos time) {
  if (notice_.empty() || time < notice_until_) return false;
  notice_.clear();
  return true;
}

}  // namespace kymo::viewer
