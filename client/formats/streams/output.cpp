#include "client/formats/streams/output.hpp"

#include <unistd.h>

#include <cerrno>

namespace kymo::formats {

const Status& Output::flush() {
  for (std::string_view rest = buffer_; !rest.empty() && status_.ok();) {
    const ssize_t size = ::write(file_.descriptor(), rest.data(), rest.size());
    if (size >= 0) rest.remove_prefix(static_cast<size_t>(size));
    if (size < 0 && errno != EINTR) status_ = system_error("cannot write " + file_.name(), errno);
  }
  flushed_ += buffer_.size();
  buffer_.clear();
  return status_;
}

}  // namespace kymo::formats
