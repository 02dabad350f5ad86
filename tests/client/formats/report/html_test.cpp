// Tests the HTML report in a real browser, which has no network access.
#include "tests/client/formats/every_kind.hpp"
#include "tests/support/browser.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_CASE("the report shows its picture, sorts, folds and zooms") {
  const Folder folder;
  must_succeed(test::kymo({"export", save_every_kind(folder / "whole"), "-o", folder / "report.html"}));
  CHECK(browse(folder, R"(
    say('picture', all('#timeline img')[0].naturalWidth > 500, shown('#timeline tbody span'));
    say('elsewhere', all('[src]:not([src^="data:"]), [href]:not([href^="#"])').length);
    say(shown('#statistics tbody span'), shown('#statistics tbody td')[0].trim());
    all('#statistics thead th')[0].click();
    say(shown('#statistics tbody span'));
    say(shown('#tree tbody span'));
    all('#tree tbody th')[0].click();
    say(shown('#tree tbody span'));
    const boxes = () => all('#flame .flame div').map(box => box.textContent + Math.round(parseFloat(box.style.width)));
    say(boxes());
    all('#flame .flame div')[1].click();
    say(boxes());
    say(shown('#sampled-tree tbody span'));)") ==
        "picture true here\nelsewhere 0\nouter,job,inner 900 ns\ninner,job,outer\nouter,inner,job\nouter,job\n"
        "all100,outer60,inner17,job40\nall100,outer100,inner28\nstart,leaf\n");
}

TEST_CASE("names stay text in the report") {
  const Folder folder;
  std::string prefix;
  std::string shown;
  for (const auto& name : kHostileNames) {
    prefix += name.first;
    shown += name.second;
  }
  must_succeed(test::kymo({"export", save_every_kind(folder / "<b>whole", prefix), "-o", folder / "report.html"}));
  CHECK(browse(folder, R"(
    say(all('img').length, all('picture > img').length, all('script').length, all('b').length, all('#timeline img')[0].naturalWidth > 500);
    say(shown('h1'));
    say(shown('#statistics tbody span')[0]);
    say(shown('#flame .flame div')[1]);)") == "2 2 1 0 true\n<b>whole\n" + shown + "outer\n" + shown + "outer\n");
}
