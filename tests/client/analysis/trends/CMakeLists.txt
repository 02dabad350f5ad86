# Plots over time: the queries against their twins, plots as tracks, and the panel's model.
kymo_test_program(kymo-trends-tests
  ../accounting/invented_capture.cpp ../../derive/random_program.cpp model_test.cpp plots_test.cpp tracks_test.cpp)
target_link_libraries(kymo-trends-tests PRIVATE kymo_models)
kymo_suites(kymo-trends-tests plots plot_tracks plot_model)
