// Asks the program for the strings, source locations, thread names and stack frames behind the addresses in its items,
// and makes sites of them.
//
// A site's id is known at once, and its text only when the answers have come. Events must wait for that.
#pragma once

#include <deque>
#include <unordered_map>

#include "client/record/tracy/completeness.hpp"
#include "client/record/tracy/omissions.hpp"
#include "client/record/tracy/protocol.hpp"
#include "common/base/buffer.hpp"
#include "common/format/records.hpp"

namespace kymo::record::tracy {

class Names {
 public:
  /// One function at an address in a call stack. Inlining gives an address several.
  struct Frame {
    std::string name;
    std::string signature;
    std::string file;
    std::string module;
    uint32_t line = 0;
    uint32_t site = 0;    // for paths; 0 until it is needed
    uint32_t number = 0;  // for samples; the same
  };
  struct Thread {
    std::optional<std::string> name;
    std::optional<std::string> process;  // from the system, for a thread that was seen on a core
    uint32_t pid = 0;
    bool is_own = false;  // it has had events, and so is the program's
    bool was_seen_on_core = false;
  };

  Names(const Completeness& completeness, Omissions& omissions);

  // These ask for what is not known yet.

  uint32_t site_of_location(uint64_t address) {
    CachedSite& cached = cache_[(address * 0x9E3779B97F4A7C15U) >> 54U];
    if (cached.site == 0 || cached.address != address) [[unlikely]] {
      cached = {address, find_location(address)};
    }
    return cached.site;
  }
  uint32_t site_of_lock(uint64_t location);
  /// A site whose name is the string at `address`. `unit` and `function` are constants.
  uint32_t site_of_string(uint64_t address, std::string_view unit = {}, uint32_t color = 0,
                          std::string_view function = {});
  void ask_for_string(uint64_t address);
  void ask_for_frames(uint64_t address);
  void ask_for_thread(uint32_t id);
  void ask_for_thread_on_core(uint32_t id);

  /// Finds or adds a site that needs no answer.
  uint32_t site_of(const SiteRecord& record);
  /// Returns an address that stands for a frame of a script.
  uint64_t address_of(const Frame& frame);

  /// Takes an item that answers a query. `text` and `second_text` are the latest of those items.
  void take_answer(Item item, Fields in, std::string_view data, std::string_view text, std::string_view second_text);
  /// Writes the sites whose answers have come. With `gives_up`, the others get names that say so.
  void settle(bool gives_up);
  /// No event that has come after this time was complete needs a name that is missing. kEndOfTime if none is missing.
  [[nodiscard]] Nanos settled_until() const { return needs_.empty() ? kEndOfTime : needs_.front().since; }
  [[nodiscard]] bool is_settled() const { return needs_.empty(); }
  [[nodiscard]] uint64_t asked() const { return settled_ + needs_.size(); }
  [[nodiscard]] uint64_t settled() const { return settled_; }

  [[nodiscard]] std::string_view string_at(uint64_t address) const;
  /// Innermost first, and never empty.
  std::vector<Frame>& frames_at(uint64_t address);
  /// `addresses` has 64-bit addresses, innermost first. Appends them as a `path` of format.hpp.
  void put_path(Bytes addresses, Buffer& out);
  [[nodiscard]] const Thread& thread(uint32_t id) const;

  void ask(Query query, uint64_t argument);

  Buffer queries;  // to be sent to the program
  Buffer sites;    // records that have yet to go into a `sites` chunk

 private:
  struct Location {
    uint64_t name = 0;
    uint64_t function = 0;
    uint64_t file = 0;
    uint32_t line = 0;
    uint32_t color = 0;
  };
  struct Need {
    enum class Kind : uint8_t { location, lock, string, frames, thread, thread_on_core };

    Kind kind;
    uint64_t key;
    uint32_t site = 0;
    std::string_view unit;
    uint32_t color = 0;
    std::string_view function;
    Nanos since = 0;
  };
  struct CachedSite {
    uint64_t address = 0;
    uint32_t site = 0;
  };

  /// Takes memory for one more entry from the budget. Returns false past the limit.
  bool admit(size_t bytes = 0);
  std::string keep(std::string_view text);
  uint32_t find_location(uint64_t address);
  uint32_t site_for(Need need, std::string key);
  void add_need(Need need);
  void query_string(uint64_t address);
  void take_location(Fields in);
  void take_frame(uint32_t line, std::string_view function, std::string_view file);
  [[nodiscard]] bool has_string(uint64_t address) const;
  [[nodiscard]] bool is_met(const Need& need) const;
  void write_site(const Need& need);

  const Completeness& completeness_;
  Omissions& omissions_;
  size_t bytes_ = 0;
  bool is_full_ = false;
  uint32_t site_count_ = 1;
  uint64_t settled_ = 0;
  std::deque<Need> needs_;
  std::array<CachedSite, 1024> cache_{};
  std::unordered_map<std::string, uint32_t> sites_;
  std::unordered_map<uint64_t, std::optional<std::string>> strings_;
  std::unordered_map<uint64_t, std::optional<Location>> locations_;
  std::deque<uint64_t> asked_locations_;  // their answers come in this order, and do not repeat the address
  std::unordered_map<uint64_t, std::vector<Frame>> frames_;
  std::unordered_map<std::string, uint64_t> script_addresses_;
  std::unordered_map<uint32_t, Thread> threads_;
  std::vector<Frame> unknown_frames_{{"[unknown]"}};
  // The answer about an address that is arriving.
  uint64_t frame_address_ = 0;
  size_t frames_left_ = 0;
  std::string frame_module_;
  std::vector<Frame> arriving_frames_;
};

}  // namespace kymo::record::tracy
