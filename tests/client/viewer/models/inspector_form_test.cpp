// The form of the dialog that writes inspectors.
#include "client/viewer/models/dialogs/inspector_form.hpp"

#include <doctest/doctest.h>

#include "client/analysis/inspectors/inspector.hpp"
#include "tests/support/namespaces.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("settings");

TEST_CASE("the inspectors' dialog writes transitions that mean what was typed") {
  InspectorForm form;
  form.add_transition();
  CHECK_FALSE(form.validation_error.empty());
  CHECK(form.text.empty());

  const std::string name = R"(load "a" # b\c)";
  form.from = "at rest";
  form.to = "busy";
  form.subject = name;
  form.add_transition();
  form.to = "late";
  form.trigger = InspectorForm::kTriggers.size() - 1;
  form.subject = "5ms";
  form.add_transition();
  REQUIRE(form.validation_error == "");
  const Inspector inspector = parse_inspectors(form.text)->at(0);
  CHECK(inspector.states == std::vector<std::string>{"at rest", "busy", "late"});
  CHECK(inspector.triggers.at(0).name == name);
  CHECK(inspector.transitions.at(1).from == 1);
  CHECK(inspector.transitions.at(1).after == 5 * kMillisecond);

  form.add_example();
  CHECK(parse_inspectors(form.text)->size() == 2);
}
