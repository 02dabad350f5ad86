#include "client/formats/streams/whole_input.hpp"

#include <sys/mman.h>

#include <cerrno>

namespace kymo::formats {

WholeInput::WholeInput(Input& input) {
  Result<File> spool = File::create_spool();
  if (!spool.ok()) {
    status_ = spool.error();
    return;
  }
  uint64_t size = 0;
  for (std::string_view bytes; status_.ok() && !(bytes = input.peek()).empty(); input.skip(bytes.size())) {
    status_ = spool->write_at(size, as_bytes(bytes));
    size += bytes.size();
  }
  if (status_.ok()) status_ = input.status();
  if (status_.ok()) status_ = spool->write_at(size, std::array<uint8_t, kPadding>{});
  if (!status_.ok()) return;
  void* memory = mmap(nullptr, size + kPadding, PROT_READ, MAP_SHARED, spool->descriptor(), 0);
  if (memory == MAP_FAILED) {
    status_ = system_error("cannot map a working file", errno);
  } else {
    text_ = {static_cast<const char*>(memory), size};
  }
}

WholeInput::~WholeInput() {
  if (text_.data() != nullptr) munmap(const_cast<char*>(text_.data()), text_.size() + kPadding);
}

void WholeInput::release() const {
  if (text_.data() != nullptr) madvise(const_cast<char*>(text_.data()), text_.size(), MADV_DONTNEED);
}

}  // namespace kymo::formats
