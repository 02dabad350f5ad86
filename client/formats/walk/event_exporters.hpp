// The formats that list a scope's events one by one. docs/event-formats.md says what each holds.
#pragma once

#include "client/formats/streams/output.hpp"

namespace kymo::formats {

Status export_trace_events(const ExportJob& job, Output& output);
Status export_perfetto(const ExportJob& job, Output& output);
Status export_csv(const ExportJob& job, Output& output);
Status export_btf(const ExportJob& job, Output& output);
Status export_mdf(const ExportJob& job, Output& output);
Status export_xml(const ExportJob& job, Output& output);
Status export_text(const ExportJob& job, Output& output);

}  // namespace kymo::formats
