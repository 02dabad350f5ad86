kymo_layer(ui
  SOURCES bookmarks_panel.cpp canvas.cpp capture_panel.cpp command_use.cpp commands.cpp details_panel.cpp dialogs.cpp
          document.cpp event_list.cpp events_panel.cpp file_chooser.cpp file_dialog.cpp find_bar.cpp fonts.cpp input.cpp
          layout_prompts.cpp lettering.cpp look.cpp menus.cpp names_panel.cpp overview_panel.cpp print_dialog.cpp
          prompt.cpp recents.cpp render_command.cpp report.cpp ruler_panel.cpp screen.cpp start_page.cpp
          statistics_panel.cpp statistics_table.cpp status_bar.cpp text_dialogs.cpp timeline_panel.cpp toolbar.cpp
          view_bar.cpp views.cpp widgets.cpp window.cpp workspace.cpp
  USES kymo_render kymo_print kymo_settings kymo_arguments third_party::imgui third_party::glfw
  PRIVATE third_party::fontconfig ${CMAKE_DL_LIBS})
target_compile_definitions(kymo_ui PUBLIC GLFW_INCLUDE_NONE)
target_compile_options(kymo_ui PRIVATE -O2)

add_executable(kymo-viewer main.cpp)
target_link_libraries(kymo-viewer PRIVATE kymo_ui)
