// The tables of a Firefox Profiler file that make up stacks. Each is an object with an array for each column. Older
// files have a set for each thread, and newer ones share one.
#pragma once

#include <unordered_map>

#include "client/formats/builder/address_names.hpp"
#include "client/formats/trace_event/json_document.hpp"

namespace kymo::formats {

/// One column, for random access.
class FirefoxColumn {
 public:
  static constexpr size_t kMostRows = Builder::kMostStacks;

  FirefoxColumn() = default;
  explicit FirefoxColumn(const JsonValue& array);

  [[nodiscard]] size_t size() const { return starts_.size(); }
  JsonValue operator[](size_t row) const;
  /// The row whose number is `index`. The value is empty if there is none.
  JsonValue operator[](const JsonValue& index) const { return (*this)[index_in(index, size()).value_or(size())]; }

 private:
  std::vector<const char*> starts_;
  const char* end_ = nullptr;
};

class FirefoxTables {
 public:
  /// `owner` is a thread, or what the threads share. `strings` and `libraries` must outlive the tables.
  FirefoxTables(Builder& builder, AddressNames& names, const JsonMembers& owner, const FirefoxColumn& strings,
                const FirefoxColumn& libraries);

  /// None if the table has no such stack.
  std::optional<Builder::Stack> stack_for(const JsonValue& index);

 private:
  const std::vector<Builder::Name>& names_of(size_t frame);
  /// The row of a stack's callers, which comes before it. None for an outermost frame.
  [[nodiscard]] std::optional<size_t> callers_of(size_t row) const;

  Builder& builder_;
  AddressNames& address_names_;
  const FirefoxColumn& strings_;
  const FirefoxColumn& libraries_;
  FirefoxColumn stack_frames_, prefixes_, prefix_offsets_;
  FirefoxColumn frame_functions_, frame_addresses_, frame_libraries_;
  FirefoxColumn function_names_, function_resources_, function_files_, function_sources_, function_lines_;
  FirefoxColumn resource_names_, resource_libraries_, source_files_;
  std::vector<Builder::Stack> stacks_;  // by row; empty until it is used
  std::unordered_map<size_t, std::vector<Builder::Name>> frames_;
};

}  // namespace kymo::formats
