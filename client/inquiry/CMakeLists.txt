kymo_layer(inquiry
  SOURCES causes.cpp column_choice.cpp event_list.cpp flame.cpp hud.cpp inquiry.cpp inspecting.cpp scope_choice.cpp
          sorted_table.cpp source_view.cpp statistics_window.cpp tree_model.cpp
  USES kymo_settings kymo_inspect)
