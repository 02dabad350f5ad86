#include "client/formats/builder/spill_file.hpp"

#include <algorithm>

namespace kymo::formats {

void SpillFile::store() {
  if (!file_.is_open() && status_.ok()) {
    Result<File> file = File::create_spool();
    if (file.ok()) file_ = std::move(*file);
    if (!file.ok()) status_ = file.error();
  }
  if (status_.ok()) status_ = file_.write_at(stored_, as_bytes(tail_));
  stored_ += tail_.size();
  tail_.clear();
}

void SpillFile::overwrite(uint64_t offset, Bytes bytes) {
  if (offset >= stored_) {
    std::memcpy(&tail_[offset - stored_], bytes.data(), bytes.size());
  } else if (status_.ok()) {
    status_ = file_.write_at(offset, bytes);
  }
}

void SpillFile::read(uint64_t offset, std::span<char> bytes) const {
  const size_t old = offset < stored_ ? std::min<uint64_t>(bytes.size(), stored_ - offset) : 0;
  if (old != 0 && status_.ok() && !file_.read_at(offset, {reinterpret_cast<uint8_t*>(bytes.data()), old}))
    status_ = Error{"cannot read " + file_.name()};
  if (!status_.ok()) return std::fill(bytes.begin(), bytes.end(), '\0');
  if (old != bytes.size()) tail_.copy(&bytes[old], bytes.size() - old, offset + old - stored_);
}

void SpillReader::move_to(uint64_t offset, size_t size) {
  start_ = offset;
  window_.resize(std::max<uint64_t>(size, std::min<uint64_t>(window_bytes_, spill_file_->size() - offset)));
  spill_file_->read(offset, window_);
}

}  // namespace kymo::formats
