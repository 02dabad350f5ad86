kymo_layer(ui
  SOURCES bookmarks_panel.cpp canvas.cpp capture_panel.cpp commands.cpp details_panel.cpp dialogs.cpp document.cpp
          file_chooser.cpp file_dialog.cpp fonts.cpp input.cpp look.cpp marks_painter.cpp
          names_panel.cpp overview_panel.cpp picture.cpp
          preferences.cpp prompt.cpp recents.cpp report.cpp ruler_panel.cpp screen.cpp start_page.cpp
          statistics_panel.cpp statistics_table.cpp status_bar.cpp text_dialogs.cpp timeline_painter.cpp
          timeline_panel.cpp toolbar.cpp widgets.cpp window.cpp workspace.cpp
  USES kymo_render kymo_arguments third_party::imgui third_party::glfw
  PRIVATE third_party::fontconfig ${CMAKE_DL_LIBS})
target_compile_definitions(kymo_ui PUBLIC GLFW_INCLUDE_NONE)
target_compile_options(kymo_ui PRIVATE -O2)

add_executable(kymo-viewer main.cpp)
target_link_libraries(kymo-viewer PRIVATE kymo_ui)
