// The entry point of this layer: the indexer's Deriver, and functions that open a capture with it.
//
// Derived tracks, such as schedules, cores and sampled stacks, consist of zones and go into the same index as a
// thread's own. So every query and picture works on them unchanged.
#pragma once

#include "client/capture/index/indexer.hpp"
#include "client/capture/storage/open.hpp"
#include "client/namespaces.hpp"
#include "client/symbols/native/module.hpp"

namespace kymo::derive {

/// Derives tracks from streams' observations and from their events that span threads, and names the functions that a
/// server knows only by address.
class TrackDeriver final : public Deriver {
 public:
  explicit TrackDeriver(SymbolSearchPaths search_paths = {});
  ~TrackDeriver() override;

  void learn(const Chunk& chunk) override;
  /// Learns the `symbols` among the whole chunks that a relay has sent. Returns false once there are too many.
  bool learn_relayed(Bytes chunks);
  bool take(Indexer& indexer, const Chunk& chunk) override;
  [[nodiscard]] bool wants(const Block& block) const override;
  void take_block(Indexer& indexer, TrackIndex track_index, const Block& block,
                  const std::vector<OpenZone>& stack) override;
  void end(Indexer& indexer, uint32_t stream, Nanos time) override;
  [[nodiscard]] bool has_found_symbols() const;
  /// Whether generated code was named only after it had been sampled, so that deriving again would name more.
  [[nodiscard]] bool has_missed_names() const;
  Modules& modules();
  /// See SymbolTable::first_mismatch.
  [[nodiscard]] const std::string& first_mismatch() const;

 private:
  struct Shared;
  class StreamDeriver;

  StreamDeriver& deriver_for(Indexer& indexer, uint32_t stream);
  void link_flows(StreamDeriver& open);
  void link_flows_of_peers(StreamDeriver& open);

  std::unique_ptr<Shared> shared_;
  std::map<uint32_t, std::unique_ptr<StreamDeriver>> stream_derivers_;  // by stream
};

/// Opens a capture with all its derived tracks. With `folders`, the capture is indexed again with the symbols in them.
Result<std::shared_ptr<Capture>> open_with_symbols(const std::string& path, const std::vector<std::string>& folders,
                                                   const OnProgress& on_progress = {});
/// Indexes the file of an open, finished capture again with the symbols in `folders`. Fails if no new symbol is found.
Result<std::shared_ptr<Capture>> load_symbols(const File& file, const std::vector<std::string>& folders,
                                              const OnProgress& on_progress);
/// Indexes the file of a finished recording again, with the names that came too late for the first time.
Result<std::shared_ptr<Capture>> add_late_names(const File& file, const SymbolSearchPaths& search_paths,
                                                const OnProgress& on_progress);
/// Fails unless each path is a folder that can be listed.
Status check_symbol_folders(const std::vector<std::string>& folders);
Result<std::shared_ptr<Capture>> open_with_symbols(const File& file, const std::vector<std::string>& folders,
                                                   const OnProgress& on_progress);

}  // namespace kymo::derive
