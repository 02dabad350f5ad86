#include "client/cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "client/capture/model/text.hpp"

namespace kymo::cli {

std::optional<size_t> output_width() {
  if (const char* variable = std::getenv("COLUMNS")) {
    const std::string_view text = variable;
    uint16_t width = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), width).ptr == text.data() + text.size() && width != 0)
      return width;
  }
  winsize terminal{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) != 0 || terminal.ws_col == 0) return std::nullopt;
  return terminal.ws_col;
}

size_t terminal_cells(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text.size();
  // The output is UTF-8 in any locale. A system that lacks this one gives each character one cell.
  static locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before = uselocale(utf8);
  size_t cells = 0;
  while (!text.empty()) {
    const int width = wcwidth(static_cast<wchar_t>(take_character(text)));
    cells += width < 0 ? 1 : static_cast<size_t>(width);
  }
  uselocale(before);
  return cells;
}

}  // namespace kymo::cli
