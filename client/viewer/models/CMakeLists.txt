kymo_layer(models
  SOURCES
    analysis_models.cpp causes.cpp column_choice.cpp comparison_model.cpp event_list.cpp flame.cpp frames_model.cpp
    hud.cpp inspector_runner.cpp scope_choice.cpp sorted_table.cpp source_model.cpp source_view.cpp
    statistics_window.cpp tree_model.cpp
    desktop/desktop_dialog.cpp desktop/portal.cpp
    dialogs/dialogs.cpp dialogs/export_form.cpp dialogs/file_chooser.cpp dialogs/inspector_form.cpp
    dialogs/launch_form.cpp dialogs/layout_prompts.cpp dialogs/prompt.cpp
    document/document.cpp document/views.cpp
    workspace/document_host.cpp workspace/document_saver.cpp workspace/document_switcher.cpp workspace/exporter.cpp
    workspace/frame_times.cpp workspace/notices.cpp workspace/preferences_saver.cpp workspace/recents.cpp
    workspace/start_page_model.cpp workspace/view_printer.cpp
  USES kymo_settings kymo_inspectors kymo_print kymo_arguments
  PRIVATE third_party::gio)
