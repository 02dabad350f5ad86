add_subdirectory(timeline)
add_subdirectory(settings)
add_subdirectory(models)
add_subdirectory(paint)
add_subdirectory(print)
add_subdirectory(render)

kymo_layer(ui
  SOURCES
    app/analysis_commands.cpp app/command_use.cpp app/commands.cpp app/dialog_layout.cpp app/menus.cpp
    app/render_command.cpp app/report.cpp app/reshape_commands.cpp app/screen.cpp app/source_commands.cpp
    app/window.cpp app/workspace.cpp
    dialogs/export_dialog.cpp dialogs/file_dialog.cpp dialogs/inspector_dialog.cpp dialogs/launch_dialog.cpp
    dialogs/connections_dialog.cpp panels/listening_page.cpp dialogs/print_dialog.cpp dialogs/text_dialogs.cpp
    panels/bookmarks_panel.cpp panels/callers_panel.cpp panels/capture_panel.cpp
    panels/code_panel.cpp panels/compare_panel.cpp panels/details_panel.cpp
    panels/events_panel.cpp panels/find_bar.cpp panels/frames_panel.cpp panels/hud_panel.cpp panels/names_panel.cpp
    panels/overview_panel.cpp panels/report_panels.cpp panels/ruler_panel.cpp panels/scope_bar.cpp
    panels/source_panel.cpp panels/start_page.cpp
    panels/statistics_panel.cpp panels/statistics_windows.cpp panels/status_bar.cpp panels/timeline_panel.cpp
    panels/toolbar.cpp panels/tree_panel.cpp panels/view_bar.cpp
    app/windows/desktop_window.cpp app/panel_commands.cpp app/side_panel_room.cpp app/windows/window_set.cpp
    panels/dock/dock.cpp panels/dock/panel_contents.cpp panels/dock/panel_group.cpp
    panels/imbalance_panel.cpp
    panels/findings/findings_panel.cpp panels/questions/attribute_panels.cpp panels/questions/sql_panel.cpp
    panels/plots/chart.cpp panels/plots/plot_panel.cpp panels/plots/points_chart.cpp panels/plots/stack_chart.cpp
    panels/questions/parameters_panel.cpp platform/input.cpp
    widgets/analysis_widgets.cpp widgets/canvas.cpp widgets/columns_menu.cpp widgets/fonts.cpp
    widgets/shaped_text.cpp widgets/table_widget.cpp widgets/widgets.cpp widgets/window_style.cpp
    widgets/breadcrumbs.cpp widgets/image_textures.cpp widgets/table_columns.cpp
  USES kymo_render kymo_print kymo_models kymo_arguments third_party::imgui third_party::glfw
  PRIVATE third_party::fontconfig ${CMAKE_DL_LIBS})
target_compile_definitions(kymo_ui PUBLIC GLFW_INCLUDE_NONE)
target_compile_options(kymo_ui PRIVATE -O2)

add_executable(kymo-viewer app/main.cpp)
target_link_libraries(kymo-viewer PRIVATE kymo_ui)
