// Drives an HTML report in a real browser, which has no network access.
#pragma once

#include "tests/support/child.hpp"
#include "tests/support/folder.hpp"

namespace kymo::test {

/// Runs `script` as the body of a function, in which `page` is the folder's report.html. Returns the lines that it
/// passes to `say`.
inline std::string browse(const Folder& folder, const std::string& script) {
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

}  // namespace kymo::test
