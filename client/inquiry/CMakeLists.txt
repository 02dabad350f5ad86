kymo_layer(inquiry SOURCES event_list.cpp flame.cpp inquiry.cpp scope_choice.cpp sorted_table.cpp tree_model.cpp USES kymo_settings)
