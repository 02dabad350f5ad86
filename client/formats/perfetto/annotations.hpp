// Turns what a track event says of itself into attributes.
#pragma once

#include "client/formats/perfetto/sequence.hpp"

namespace kymo::formats::perfetto {

/// Appends a debug annotation to an attribute list. The entries of a nested one have keys such as "data.sizes[2]".
void add_annotation(const Message& annotation, const Sequence& sequence, Builder& builder, std::string& list);
/// The JSON text of a debug annotation with that key. Empty for any other annotation.
std::string_view json_of(const Message& annotation, std::string_view key, const Sequence& sequence);
/// Appends a SourceLocation, whose keys start with `prefix`.
void add_source_location(const Message& location, std::string_view prefix, std::string& list);

}  // namespace kymo::formats::perfetto
