# Findings on invented programs: in the query, on the command line, in the viewer's model and in the report.
kymo_test_program(kymo-findings-tests checks_test.cpp invented_program.cpp outputs_test.cpp
                  ../accounting/invented_capture.cpp)
target_link_libraries(kymo-findings-tests PRIVATE kymo_models)
kymo_suites(kymo-findings-tests findings findings_outputs)
