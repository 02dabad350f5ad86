// Names the frames of a file that has only their addresses.
#pragma once

#include "client/formats/builder/builder.hpp"

namespace kymo::formats {

/// Two lower-case digits for each byte, as a build id is written.
std::string hexadecimal(std::string_view bytes);

/// Looks addresses up in the modules that this machine has, by their build ids.
class AddressNames {
 public:
  explicit AddressNames(Builder& builder) : builder_(builder), modules_(builder.search_paths) {}

  /// The function at one of the module's own addresses, and then those that are inlined there. Without the module's
  /// symbols it is one frame, such as "libc.so.6+0x1234". `build_id` is in hexadecimal, and may be empty.
  std::vector<Builder::Name> at(std::string_view build_id, std::string_view path, uint64_t address);
  /// The same for an address that counts from the module's first byte in memory.
  std::vector<Builder::Name> at_relative(std::string_view build_id, std::string_view path, uint64_t address);

 private:
  /// Null without a build id, and past the limit on modules.
  Module* find(std::string_view build_id, std::string_view path);

  Builder& builder_;
  Modules modules_;
  std::map<std::string, Module*> found_;
  std::map<Module*, uint64_t> first_addresses_;
};

}  // namespace kymo::formats
