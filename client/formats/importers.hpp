// One pair of functions for each format that Kymo reads. `head` is the start of the input: all of it, or 64 KiB at
// least. An importer's error says where and why; the caller adds the file's name.
#pragma once

#include "client/formats/builder/builder.hpp"
#include "client/formats/streams/input.hpp"

namespace kymo::formats {

bool looks_like_perf_data(std::string_view head);
Status import_perf_data(Input& input, Builder& builder);

bool looks_like_ninja_log(std::string_view head);
Status import_ninja_log(Input& input, Builder& builder);

bool looks_like_speedscope(std::string_view head);
Status import_speedscope(Input& input, Builder& builder);

bool looks_like_firefox(std::string_view head);
Status import_firefox(Input& input, Builder& builder);

bool looks_like_perfetto(std::string_view head);
Status import_perfetto(Input& input, Builder& builder);

bool looks_like_trace_events(std::string_view head);
Status import_trace_events(Input& input, Builder& builder);

bool looks_like_csv(std::string_view head);
Status import_csv(Input& input, Builder& builder);

bool looks_like_btf(std::string_view head);
Status import_btf(Input& input, Builder& builder);

bool looks_like_pprof(std::string_view head);
Status import_pprof(Input& input, Builder& builder);

bool looks_like_counted_stacks(std::string_view head);
Status import_counted_stacks(Input& input, Builder& builder);

bool looks_like_perf_script(std::string_view head);
Status import_perf_script(Input& input, Builder& builder);

bool looks_like_folded(std::string_view head);
Status import_folded(Input& input, Builder& builder);

}  // namespace kymo::formats
