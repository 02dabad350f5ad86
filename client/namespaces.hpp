// The client's layers, from the lowest to the highest. Each has a folder and a namespace, and names what the layers
// below it define without a prefix. The build keeps a layer from including the headers of a higher one.
#pragma once

/// Captures: their model, their storage in a file, and the index over their events.
namespace kymo::capture {}

/// Names, source lines and call stacks for addresses in machine code.
namespace kymo::symbols {}

/// Derives tracks from observations, and from events that span threads.
namespace kymo::derive {
using namespace capture;
using namespace symbols;
}  // namespace kymo::derive

/// Records programs: launching, connecting, observing from outside, and recovery.
namespace kymo::record {
using namespace capture;
using namespace derive;
using namespace symbols;
}  // namespace kymo::record

/// Queries on a capture: exact numbers, look-ups, searches and reports.
namespace kymo::analysis {
using namespace capture;
using namespace derive;
using namespace symbols;
}  // namespace kymo::analysis

/// Importers and exporters of other tools' formats.
namespace kymo::formats {
using namespace analysis;
using namespace capture;
using namespace derive;
using namespace symbols;
}  // namespace kymo::formats

/// The command line: its arguments, and one file for each command.
namespace kymo::cli {
using namespace analysis;
using namespace capture;
using namespace formats;
using namespace record;
using namespace symbols;
}  // namespace kymo::cli

/// The viewer: its models, the timeline, and the window.
namespace kymo::viewer {
using namespace analysis;
using namespace capture;
using namespace cli;
using namespace derive;
using namespace formats;
using namespace record;
using namespace symbols;
}  // namespace kymo::viewer
