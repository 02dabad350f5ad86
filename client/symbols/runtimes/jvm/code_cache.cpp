#include "client/symbols/runtimes/jvm/code_cache.hpp"

#include <algorithm>

namespace kymo::symbols::jvm {

CodeCache::CodeCache(const VmStructs& structs, RemoteMemory& memory, bool avoids_zero)
    : memory_(memory),
      avoids_zero_(avoids_zero),
      heap_list_(structs.field({"CodeCache::_heaps"})),
      list_length_(structs.field({"GrowableArrayBase::_len", "GenericGrowableArray::_len"})),
      list_data_(structs.field({"GrowableArray<int>::_data"})),
      heap_memory_(structs.field({"CodeHeap::_memory"})),
      heap_segment_map_(structs.field({"CodeHeap::_segmap"})),
      heap_shift_(structs.field({"CodeHeap::_log2_segment_size"})),
      space_start_(structs.field({"VirtualSpace::_low_boundary"})),
      space_end_(structs.field({"VirtualSpace::_high_boundary"})),
      block_used_(structs.field({"HeapBlock::Header::_used"})),
      name_(structs.field({"CodeBlob::_name"})),
      size_(structs.field({"CodeBlob::_size"})),
      frame_size_(structs.field({"CodeBlob::_frame_size"})),
      frame_complete_(structs.field({"CodeBlob::_frame_complete_offset"})),
      code_begin_(structs.field({"CodeBlob::_code_begin"})),
      code_offset_(structs.field({"CodeBlob::_code_offset"})),
      data_offset_(structs.field({"CodeBlob::_data_offset"})),
      method_(structs.field({"nmethod::_method", "CompiledMethod::_method"})),
      compilation_(structs.field({"nmethod::_compile_id"})),
      positions_offset_(structs.field({"nmethod::_scopes_pcs_offset"})),
      dependencies_offset_(structs.field({"nmethod::_dependencies_offset"})),
      scopes_begin_(structs.field({"CompiledMethod::_scopes_data_begin"})),
      scopes_offset_(structs.field({"nmethod::_scopes_data_offset"})),
      metadata_offset_(structs.field({"nmethod::_metadata_offset"})),
      immutable_data_(structs.field({"nmethod::_immutable_data"})),
      mutable_data_(structs.field({"CodeBlob::_mutable_data"})),
      relocation_size_(structs.field({"CodeBlob::_relocation_size"})),
      position_offset_(structs.field({"PcDesc::_pc_offset"})),
      position_scope_(structs.field({"PcDesc::_scope_decode_offset"})),
      block_size_(structs.size_of("HeapBlock")),
      position_size_(structs.size_of("PcDesc")) {}

bool CodeCache::has_fields() const {
  return heap_list_ && list_length_ && list_data_ && heap_memory_ && heap_segment_map_ && heap_shift_ && space_start_ &&
         space_end_ && block_used_ && name_ && size_ && frame_size_ && (code_begin_ || code_offset_) && method_ &&
         block_size_ != 0 && position_size_ != 0;
}

const CodeCache::Heap* CodeCache::heap_of(uint64_t address, uint64_t epoch) {
  constexpr uint64_t kMostHeaps = 8;
  const auto find = [&]() -> const Heap* {
    const auto found =
        std::ranges::find_if(heaps_, [&](const Heap& heap) { return address >= heap.start && address < heap.end; });
    return found != heaps_.end() ? &*found : nullptr;
  };
  if (find() != nullptr || (std::exchange(heaps_epoch_, epoch) == epoch && !heaps_.empty())) return find();
  const uint64_t list = value(heap_list_);
  std::vector<Heap> heaps;
  for (uint64_t index = 0; index < std::min(value(list_length_, list), kMostHeaps); ++index) {
    const uint64_t heap = memory_.word(value(list_data_, list) + 8 * index);
    heaps.push_back({value(space_start_, heap + heap_memory_.offset), value(space_end_, heap + heap_memory_.offset),
                     value(space_start_, heap + heap_segment_map_.offset), value(heap_shift_, heap) & 31U});
  }
  if (!heaps.empty()) heaps_ = std::move(heaps);
  return find();
}

bool CodeCache::contains(uint64_t address, uint64_t epoch) {
  return heap_of(address, epoch) != nullptr;
}

/// The map has a byte for each segment of the heap: how many segments to go back towards the start of its block.
uint64_t CodeCache::start_of_blob(const Heap& heap, uint64_t address) {
  constexpr uint8_t kFree = 0xff;
  constexpr size_t kMostSteps = 4096;
  uint64_t segment = (address - heap.start) >> heap.segment_shift;
  for (size_t steps = 0; steps < kMostSteps; ++steps) {
    const auto back = memory_.get<uint8_t>(heap.segment_map + segment);
    if (back == kFree || back > segment) return 0;
    if (back == 0) {
      const uint64_t block = heap.start + (segment << heap.segment_shift);
      return value(block_used_, block) != 0 ? block + block_size_ : 0;
    }
    segment -= back;
  }
  return 0;
}

const CodeBlob* CodeCache::find(uint64_t address, uint64_t epoch) {
  constexpr size_t kLongestName = 100;
  constexpr uint64_t kLargestFrame = 65536;
  CodeBlob* known = nullptr;
  if (const auto after = blobs_.upper_bound(address);
      after != blobs_.begin() && address - std::prev(after)->first < std::prev(after)->second.size)
    known = &std::prev(after)->second;
  // Once the process has ended, what was known of it is all there is.
  if (known != nullptr && (known->epoch == epoch || value(heap_list_) == 0)) return known;
  const Heap* heap = heap_of(address, epoch);
  const uint64_t start = heap != nullptr ? start_of_blob(*heap, address) : 0;
  if (known != nullptr) blobs_.erase(known->address);
  CodeBlob blob{start, value(size_, start)};
  if (start == 0 || address - start >= blob.size || blob.size > heap->end - start) return nullptr;
  blob.name = memory_.text(value(name_, start), kLongestName);
  blob.code = code_begin_ ? value(code_begin_, start) : start + value(code_offset_, start);
  const uint64_t frame_words = value(frame_size_, start);
  blob.frame_bytes = frame_words < kLargestFrame / 8 ? 8 * frame_words : 0;
  blob.frame_complete = value(frame_complete_, start);
  if (blob.name.ends_with("nmethod")) {
    blob.method = value(method_, start);
    blob.compilation = value(compilation_, start);
  }
  blob.epoch = epoch;
  blobs_.erase(blobs_.lower_bound(start), blobs_.lower_bound(start + blob.size));
  return &(blobs_[start] = std::move(blob));
}

/// JDK 23 moved the records out of the blob, and JDK 25 the list of methods too.
CodeCache::DebugRecords CodeCache::records_of(uint64_t blob) {
  if (!immutable_data_) {
    return {blob + value(positions_offset_, blob), blob + value(dependencies_offset_, blob),
            scopes_begin_ ? value(scopes_begin_, blob) : blob + value(scopes_offset_, blob),
            blob + value(metadata_offset_, blob)};
  }
  const uint64_t data = value(immutable_data_, blob);
  const uint64_t scopes = data + value(scopes_offset_, blob);
  return {data + value(positions_offset_, blob), scopes, scopes,
          mutable_data_ ? value(mutable_data_, blob) + value(relocation_size_, blob)
                        : blob + value(data_offset_, blob) + value(metadata_offset_, blob)};
}

std::vector<Scope> CodeCache::scopes_at(const CodeBlob& blob, uint64_t address) {
  constexpr size_t kDeepest = 128;
  const DebugRecords records = records_of(blob.address);
  if (records.positions_end <= records.positions) return {};
  // The positions are sorted, and each describes the instructions that end at it.
  const auto offset = static_cast<int64_t>(address - blob.code);
  const uint64_t count = (records.positions_end - records.positions) / position_size_;
  uint64_t low = 0;
  for (uint64_t high = count; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    const bool is_before =
        static_cast<int32_t>(value(position_offset_, records.positions + middle * position_size_)) <= offset;
    (is_before ? low : high) = is_before ? middle + 1 : middle;
  }
  std::vector<Scope> scopes;
  for (uint64_t next = low < count ? value(position_scope_, records.positions + low * position_size_) : 0;
       next != 0 && scopes.size() < kDeepest;) {
    std::array<uint8_t, 15> bytes{};
    memory_.read(records.scopes + next, bytes);
    CompressedStream in(bytes, avoids_zero_);
    next = in.number();
    const uint64_t method = memory_.word(records.methods + 8 * (uint64_t{in.number()} - 1));
    // The index before the first bytecode stands for the method's entry.
    scopes.push_back({method, std::max(in.number(), 1U) - 1});
  }
  if (!scopes.empty() && scopes.back().method != blob.method) scopes.clear();
  return scopes;
}

}  // namespace kymo::symbols::jvm
