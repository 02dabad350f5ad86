#include "client/viewer/models/workspace/notices.hpp"

#include "client/capture/model/text.hpp"
#include "client/cli/console.hpp"

namespace kymo::viewer {

void Notices::fail(const Error& failure) {
  error = printable(failure.message);
  print_error(failure.message);
}

void Notices::announce(std::string news) {
  constexpr Nanos kShownFor = 6 * kSecond;
  news_ = std::move(news);
  news_until_ = now() + kShownFor;
}

bool Notices::update(Nanos time) {
  if (news_.empty() || time < news_until_) return false;
  news_.clear();
  return true;
}

}  // namespace kymo::viewer
