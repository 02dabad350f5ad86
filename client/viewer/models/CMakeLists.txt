kymo_layer(models
  SOURCES
    analysis_models.cpp causes.cpp column_choice.cpp event_list.cpp flame.cpp hud.cpp inspector_runner.cpp
    scope_choice.cpp sorted_table.cpp source_view.cpp statistics_window.cpp tree_model.cpp
  USES kymo_settings kymo_inspectors)
