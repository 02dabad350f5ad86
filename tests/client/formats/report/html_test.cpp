// Tests the HTML report in a real browser, which has no network access.
#include "tests/client/formats/every_kind.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

/// Runs `script` as the body of a function, in which `page` is the report. Returns the lines that it passes to `say`.
std::string browse(const Folder& folder, const std::string& script) {
  write_file(
      folder / "probe.html",
      "<!DOCTYPE html><meta charset=utf-8><pre></pre><script>function probe(page) {\n"
      "const say = (...words) => document.querySelector('pre').append(encodeURI(words.join(' ') + '\\n'));\n"
      "const all = selector => [...page.querySelectorAll(selector)];\n"
      "const shown = selector => all(selector).filter(each => each.offsetParent).map(each => each.textContent);\n"
      "try {" +
          script +
          "} catch (error) { say(error) }}</script>"
          "<iframe src=report.html width=1200 height=800 onload=probe(this.contentDocument)></iframe>");
  const std::string page =
      must_succeed(run({"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                        "--no-first-run", "--disable-background-networking", "--disable-component-update",
                        "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
                        "--user-data-dir=" + folder / "profile", "--dump-dom", "file://" + folder / "probe.html"},
                       {"HOME=" + folder.path()}));
  std::string output;
  for (size_t position = page.find("<pre>") + 5; position < page.find("</pre>"); ++position) {
    const bool is_escape = page[position] == '%';
    output += is_escape ? static_cast<char>(std::stoi(page.substr(position + 1, 2), nullptr, 16)) : page[position];
    position += is_escape ? 2 : page.compare(position, 5, "&amp;") == 0 ? 4 : 0;
  }
  return output;
}

}  // namespace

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
