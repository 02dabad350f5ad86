# The state of the panels, dialogs and settings, without a window.
kymo_test_program(kymo-models-tests
  analysis_models_test.cpp dialogs_test.cpp document_test.cpp event_list_test.cpp inspector_form_test.cpp
  launch_form_test.cpp settings_test.cpp)
target_link_libraries(kymo-models-tests PRIVATE kymo_models)
kymo_suites(kymo-models-tests models settings)
