// The form of the dialog that launches a program.
#include "client/viewer/models/dialogs/launch_form.hpp"

#include <doctest/doctest.h>

#include "tests/support/namespaces.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("settings");

using Texts = std::vector<std::string>;

TEST_CASE("the launch dialog splits words as a shell does, and gives them back unchanged") {
  LaunchForm form{.program = "my game", .arguments = R"(a  'b c' "d\"e" f\ g '' $HOME)", .environment = "X='1 2'"};
  form.mode = LaunchForm::Mode::sampling;
  const Target target = *form.read();
  CHECK(target.command == Texts{"my game", "a", "b c", "d\"e", "f g", "", "$HOME"});
  CHECK(target.variables == Texts{"X=1 2", "KYMO_MODE=off"});

  LaunchForm again;
  again.fill_in(target);
  CHECK(again.mode == form.mode);
  CHECK(again.read()->command == target.command);
  CHECK(again.read()->variables == target.variables);
}

TEST_CASE("the launch dialog has a box for --frame-images, which counts only with the GPU") {
  LaunchForm form;
  form.fill_in({.command = {"game"}, .variables = {"X=1", "KYMO_FRAME_IMAGES=1"}, .traces_gpu = true});
  CHECK(form.takes_frame_images);
  CHECK(form.environment == "X=1");
  CHECK(form.read()->variables == Texts{"X=1", "KYMO_FRAME_IMAGES=1"});
  form.preloading.traces_gpu = false;
  CHECK(form.read()->variables == Texts{"X=1"});
}

TEST_CASE("the launch dialog names the field that is wrong") {
  const auto validation_error = [](const LaunchForm& form) { return form.read().error().message; };
  CHECK(validation_error({}) == "it needs a program");
  CHECK(validation_error({.program = "a", .arguments = "'"}) == "a quote in the arguments is never closed");
  CHECK(validation_error({.program = "a", .environment = "X"}) == "'X' in the environment is not NAME=value");
  CHECK(validation_error({.program = "a", .rate = "1k"}) == "the rate must be from 1 to 20000");
}
