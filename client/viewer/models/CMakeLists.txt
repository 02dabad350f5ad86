kymo_layer(models
  SOURCES
    analysis_models.cpp
    calls/flame.cpp calls/hud.cpp calls/selected_path.cpp calls/statistics_window.cpp calls/tree_model.cpp
    desktop/desktop_dialog.cpp desktop/portal.cpp
    dialogs/dialogs.cpp dialogs/export_form.cpp dialogs/file_chooser.cpp dialogs/inspector_form.cpp
    dialogs/launch_form.cpp dialogs/layout_prompts.cpp dialogs/prompt.cpp
    dialogs/connections_form.cpp document/connections.cpp document/document.cpp document/views.cpp
    plots/plot_axes.cpp plots/plot_model.cpp plots/plot_text.cpp plots/plot_tracks.cpp plots/plot_zoom.cpp
    queries/inspector_runner.cpp queries/reshape_choice.cpp queries/scope_choice.cpp
    reports/comparison_model.cpp reports/frames_model.cpp reports/processes_model.cpp reports/reports_model.cpp
    questions/groups_model.cpp questions/outliers_model.cpp questions/sql_model.cpp questions/sql_result.cpp
    reports/findings_model.cpp reports/imbalance_model.cpp reports/parameters_model.cpp
    source/source_model.cpp
    tables/column_choice.cpp tables/event_list.cpp tables/sorted_table.cpp
    workspace/document_host.cpp workspace/document_saver.cpp workspace/document_switcher.cpp workspace/exporter.cpp
    workspace/frame_times.cpp workspace/notices.cpp workspace/preferences_saver.cpp workspace/recents.cpp
    workspace/panel_placement.cpp workspace/preset_chooser.cpp
    workspace/start_page_model.cpp workspace/view_printer.cpp
  USES kymo_settings kymo_inspectors kymo_sql kymo_print kymo_arguments
  PRIVATE third_party::gio)
