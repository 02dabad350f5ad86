kymo_layer(ui
  SOURCES analysis_commands.cpp analysis_widgets.cpp bookmarks_panel.cpp bottom_panel.cpp callers_panel.cpp canvas.cpp
          capture_panel.cpp causes_panels.cpp code_panel.cpp columns_menu.cpp command_use.cpp commands.cpp
          compare_panel.cpp desktop_dialog.cpp details_panel.cpp dialogs.cpp document.cpp events_panel.cpp
          export_dialog.cpp export_form.cpp file_chooser.cpp file_dialog.cpp find_bar.cpp fonts.cpp frame_times.cpp
          frames_panel.cpp hud_panel.cpp input.cpp inspector_dialog.cpp inspector_form.cpp launch_dialog.cpp
          launch_form.cpp layout_prompts.cpp lettering.cpp look.cpp menus.cpp names_panel.cpp overview_panel.cpp
          portal.cpp print_dialog.cpp prompt.cpp recents.cpp render_command.cpp report.cpp ruler_panel.cpp scope_bar.cpp
          screen.cpp source_commands.cpp source_panel.cpp start_page.cpp statistics_panel.cpp statistics_windows.cpp
          status_bar.cpp surroundings.cpp table_widget.cpp text_dialogs.cpp timeline_panel.cpp toolbar.cpp
          tree_panel.cpp view_bar.cpp views.cpp widgets.cpp window.cpp workspace.cpp workspace_files.cpp
          workspace_output.cpp
  USES kymo_render kymo_print kymo_inquiry kymo_arguments third_party::imgui third_party::glfw
  PRIVATE third_party::fontconfig third_party::gio ${CMAKE_DL_LIBS})
target_compile_definitions(kymo_ui PUBLIC GLFW_INCLUDE_NONE)
target_compile_options(kymo_ui PRIVATE -O2)

add_executable(kymo-viewer main.cpp)
target_link_libraries(kymo-viewer PRIVATE kymo_ui)
