// Adds a plot to the timeline as a track, and removes it. The track's definition is kept with the capture's inspectors.
#pragma once

#include "client/analysis/inspectors/plot_definition.hpp"
#include "client/analysis/trends/plot_source.hpp"
#include "client/viewer/models/queries/scope_choice.hpp"

namespace kymo::viewer {

/// The track for a plot of `subject`. It keeps the choice's threads and clock, and covers the whole capture.
PlotDefinition definition_of_plot(const PlotSubject& subject, NameId event, const ScopeChoice& choice,
                                  const Snapshot& snapshot, const Dictionary& dictionary);

/// The title of the track in `inspectors` that has this definition, apart from the length of its intervals.
std::optional<std::string> find_plot_track(std::string_view inspectors, PlotDefinition definition);

/// Adds the track, and keeps it on top so that it shows at once.
Status add_plot_track(Timeline& timeline, const PlotDefinition& definition);
void remove_plot_track(Timeline& timeline, const std::string& title);

/// The title of a track that shows a plot, and none for any other.
std::optional<std::string> plot_in_track(const Snapshot& snapshot, const Dictionary& dictionary, TrackId track);

}  // namespace kymo::viewer
