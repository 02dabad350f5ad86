// Which dialog is open, the question about unsaved data, and the clipboard, without a window.
#include "client/viewer/models/dialogs/dialogs.hpp"

#include <doctest/doctest.h>

#include "client/viewer/models/workspace/clipboard.hpp"
#include "client/viewer/models/workspace/document_switcher.hpp"
#include "tests/support/namespaces.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("settings");

TEST_CASE("a dialog replaces the one before it, whose form keeps its fields") {
  Dialogs dialogs;
  CHECK(!dialogs.is_any_open());
  dialogs.open_launch_form();
  dialogs.launch_form.program = "game";
  dialogs.open<CommandPalette>();
  CHECK(!dialogs.is<LaunchDialog>());
  dialogs.get<CommandPalette>()->text = "zoom";

  dialogs.open_launch_form();
  CHECK(dialogs.get<CommandPalette>() == nullptr);
  CHECK(dialogs.launch_form.program == "game");
  dialogs.open<CommandPalette>();
  CHECK(dialogs.get<CommandPalette>()->text.empty());
}

TEST_CASE("no dialog replaces the question about unsaved data") {
  Dialogs dialogs;
  dialogs.open<UnsavedQuestion>();
  dialogs.open<HelpDialog>();
  dialogs.close_unless_asking();
  CHECK(dialogs.is<UnsavedQuestion>());
  dialogs.close();
  CHECK(!dialogs.is_any_open());
}

TEST_CASE("a file that is browsed for answers the prompt that was left") {
  Dialogs dialogs;
  dialogs.ask({.apply = [](const Prompt& prompt) { return "not " + prompt.text; }});
  dialogs.browse(nullptr);
  REQUIRE(dialogs.is<FileChooser>());
  CHECK(dialogs.get<FileChooser>()->purpose == FileChooser::Purpose::source);
  CHECK(dialogs.answer_browsed("main.c") == "not main.c");
}

TEST_CASE("a request to quit waits for the file chooser, and can be cancelled") {
  const Preferences preferences;
  Dialogs dialogs;
  Notices notices;
  DocumentHost host(preferences, dialogs, notices, [] {});
  DocumentSaver saver(host, dialogs, notices, [] {});
  DocumentSwitcher switcher(host, saver, dialogs, notices, [] {});

  switcher.quit();
  switcher.answer(DocumentSwitcher::Answer::cancel);
  CHECK(!switcher.run_request());

  switcher.quit();
  dialogs.choose_file(FileChooser::Purpose::save, nullptr);
  CHECK(!switcher.run_request());
  CHECK(!switcher.has_quit());
  dialogs.close();
  CHECK(switcher.run_request());
  CHECK(switcher.has_quit());
}

TEST_CASE("copied text is handed over once, and its notice expires") {
  Notices notices;
  Clipboard clipboard(notices);
  const Nanos before = now();
  clipboard.copy("a\nb\n");
  CHECK(clipboard.take().value_or("") == "a\nb\n");
  CHECK(!clipboard.take().has_value());
  CHECK(!notices.update(before));
  CHECK(notices.notice() == "Copied 2 lines");
  CHECK(notices.update(now() + 10 * kSecond));
  CHECK(notices.notice().empty());
}
