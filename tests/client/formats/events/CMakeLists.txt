# Tests of the formats that hold single events, such as BTF, CSV and MDF.
kymo_format_tests(events btf_test.cpp csv_test.cpp mdf_test.cpp output_test.cpp readers_test.cpp round_trip_test.cpp)
target_compile_definitions(kymo-events-tests PRIVATE KYMO_SCHEMA="${PROJECT_SOURCE_DIR}/docs/kymo.xsd")
