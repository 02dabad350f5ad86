// Groups, Find's matches as the scope, and SQL, in the real window.
#include "tests/client/analysis/questions/requests.hpp"
#include "tests/client/viewer/window/viewer.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

TEST_CASE("the matches of Find narrow the groups and a typed query") {
  const Folder folder;
  const Viewer viewer({save_service(folder / "run.kymo", {.tail = 400 * kMicrosecond})});
  viewer.expect("settled", "true");
  viewer.key("ctrl+F8");
  viewer.expect("groups", "/user;/search;");
  viewer.click("group by");
  viewer.click("key tenant");
  viewer.expect("groups", "globex;acme;");

  viewer.key("ctrl+f");
  viewer.click("where");
  viewer.type_in("tenant=acme");
  viewer.expect("matches", "20");
  viewer.click("Use the matches as the scope");
  viewer.expect("groups", "acme;");
  viewer.key("ctrl+F10");
  viewer.click("query");
  viewer.type_in("SELECT id, start_ns FROM zones WHERE name = 'work'");
  viewer.key("ctrl+Return");
  viewer.expect("sql", "20 rows");
  viewer.click("first result");
  viewer.expect("selected", "work");
}

TEST_SUITE_END();
